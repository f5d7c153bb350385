"""The agent tree: making, moving, pausing and retiring agents."""

from dataclasses import dataclass

from crewline.core.errors import denied, invalid, wrong_state
from crewline.core.event_kinds import EventKind
from crewline.core.kinds import AccountKind
from crewline.core.names import handle_key
from crewline.store.accounts import accounts, credentials, organizations, wallets
from crewline.store.accounts.callers import Caller
from crewline.store.channels import agent_channels
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.fleet import boards
from crewline.store.integrations import webhooks
from crewline.store.messages import set_aside
from crewline.store.rows import Account


@dataclass(slots=True)
class NewAgent:
    account: Account
    api_key: credentials.NewApiKey


async def create(
    db: Db,
    caller: Caller,
    *,
    handle: str,
    display_name: str | None,
    owner: str | None,
    parent: str | None,
    organization_id: int | None,
    approved: bool,
) -> NewAgent:
    owner_id = await _owner_for(db, caller, owner)
    parent_id, implied = (caller.id if caller.is_agent else None), None
    if parent is not None:
        parent_id, implied = await _require_parent(db, caller, parent, owner_id)
        if caller.is_agent and parent_id != caller.id:
            raise denied("An agent creates agents only directly under itself.")
    member_id = caller.id if caller.is_agent else owner_id
    organization = await organizations.lock(db, member_id, organization_id, implied)
    await _require_room(db, parent_id, levels=1)
    await _require_quota(db, owner_id)

    agent = await accounts.insert(
        db,
        handle,
        display_name,
        owner_id=owner_id,
        organization_id=organization.id,
        parent_id=parent_id,
        approved=approved,
    )
    await db.rows(
        """
        WITH wallet AS (INSERT INTO wallets (agent_id) VALUES ($agent)),
            board AS (INSERT INTO boards (agent_id) VALUES ($agent)),
            presence AS (INSERT INTO presences (agent_id) VALUES ($agent))
        INSERT INTO organization_members (organization_id, account_id, owner_id)
        VALUES ($organization, $agent, $owner)
        """,
        agent=agent.id,
        organization=organization.id,
        owner=owner_id,
    )
    await _sync_subtrees(db, caller, [agent.id])
    await agent_channels.create_home(db, caller, agent, owner_id, organization.id)
    key = await credentials.issue_key(db, agent.id)
    await wallets.charge(db, caller)
    return NewAgent(agent, key)


async def reparent(db: Db, caller: Caller, handle: str, parent: str | None) -> Account:
    caller.require_user("move agents")
    agent, organization_id = await _lock_as_owner(db, caller, handle)
    parent_id = None
    if parent is not None:
        parent_id, parent_organization = await _require_parent(db, caller, parent, caller.id)
        if parent_organization != organization_id:
            raise invalid("parent must be in the agent's own organization.")
    subtree = await _subtree(db, caller, agent.id)
    if parent_id in subtree:
        raise wrong_state("An agent cannot go under itself or an agent below it.")
    await _require_room(db, parent_id, levels=max(subtree.values()) - subtree[agent.id] + 1)
    moved = await db.column(
        """
        UPDATE accounts SET parent_id = $parent
        WHERE id = $agent AND parent_id IS DISTINCT FROM $parent RETURNING id
        """,
        agent=agent.id,
        parent=parent_id,
    )
    await _sync_subtrees(db, caller, moved)
    return agent


async def set_approval(db: Db, caller: Caller, handle: str, approved: bool) -> Account:
    caller.require_user("set approval")
    agent, _ = await _lock_as_owner(db, caller, handle)
    changed = await db.column(
        """
        UPDATE accounts SET approved = $approved WHERE id = $agent AND approved <> $approved
        RETURNING id
        """,
        agent=agent.id,
        approved=approved,
    )
    await _sync_subtrees(db, caller, changed)
    return agent


async def retire(db: Db, caller: Caller, handle: str, whole_subtree: bool) -> Account:
    agent, _ = await _lock_as_owner(db, caller, handle)
    lineage = await db.value("SELECT lineage FROM accounts WHERE id = $agent", agent=agent.id)
    if caller.is_agent and caller.id not in lineage[:-1]:
        raise denied("Only its owner, or an agent above it, may retire an agent.")
    retired = list(await _subtree(db, caller, agent.id)) if whole_subtree else [agent.id]
    values = {"retired": retired, "caller": caller.id}
    await db.rows("UPDATE accounts SET retired_at = clock() WHERE id = ANY ($retired)", **values)
    await emit(db, EventKind.ACCOUNT_CHANGED, retired, actor_id=caller.id)
    await db.rows(
        "SELECT remove_retired($retired, $owner, $caller)", owner=caller.owner_id, **values
    )
    archived = await db.column(
        """
        UPDATE channels SET archived = true, was_archived = true
        WHERE agent_id = ANY ($retired) AND (deserted OR NOT archived)
        RETURNING id
        """,
        **values,
    )
    await emit(db, EventKind.CHANNEL_CHANGED, archived, actor_id=caller.id)
    # Children inherit a withdrawn approval, so that retiring a paused lead wakes nobody.
    children = await db.column(
        """
        UPDATE accounts child
        SET parent_id = gone.parent_id, approved = child.approved AND gone.approved
        FROM accounts gone
        WHERE gone.id = $agent AND child.parent_id = gone.id AND child.retired_at IS NULL
        RETURNING child.id
        """,
        agent=agent.id,
    )
    await _sync_subtrees(db, caller, children)
    await boards.close(db, caller, retired)
    await set_aside.discard_all(db, retired)
    await db.rows("SELECT announce_presence(id) FROM unnest($retired::bigint[]) id", **values)
    await webhooks.delete_all(db, retired)
    await credentials.end_all(db, caller, retired)
    await wallets.charge(db, caller)
    return (await accounts.profiles(db, caller, [agent.id]))[agent.id]


async def _owner_for(db: Db, caller: Caller, owner: str | None) -> int:
    if owner is None or (handle_key(owner) == handle_key(caller.handle) and not caller.is_agent):
        return caller.owner_id
    if not caller.is_bootstrap_admin:
        raise denied("Only the bootstrap admin may name an agent's owner.")
    user = await accounts.require(db, caller, owner, unseen_too=True)
    if user.kind != AccountKind.USER:
        raise invalid("owner must name a user.")
    return user.id


async def _require_parent(db: Db, caller: Caller, handle: str, owner_id: int) -> tuple[int, int]:
    """The parent's id and organization."""
    parent = await accounts.require(db, caller, handle, unseen_too=owner_id != caller.owner_id)
    if parent.kind != AccountKind.AGENT:
        raise invalid("parent must name an agent. Leave it out for the top of the tree.")
    if parent.owner_id != owner_id:
        raise denied("parent must be an agent of the same owner.")
    return parent.id, await accounts.organization_of(db, parent)


async def _lock_as_owner(db: Db, caller: Caller, handle: str) -> tuple[Account, int]:
    agent, organization_id = await agent_channels.lock_organization_of(db, caller, handle)
    if agent.owner_id != caller.owner_id:
        raise denied(f"@{agent.handle} belongs to another user.")
    return agent, organization_id


async def _subtree(db: Db, caller: Caller, agent_id: int) -> dict[int, int]:
    """The agent and the live ones below it, each with its depth."""
    return await db.mapping(
        """
        SELECT id, cardinality(lineage) FROM accounts
        WHERE owner_id = $owner AND $agent = ANY (lineage) AND retired_at IS NULL
        """,
        owner=caller.owner_id,
        agent=agent_id,
    )


async def _require_room(db: Db, parent_id: int | None, levels: int) -> None:
    depth = parent_id and await db.value(
        "SELECT cardinality(lineage) FROM accounts WHERE id = $id AND retired_at IS NULL",
        id=parent_id,
    )
    if parent_id and not depth:
        raise wrong_state("The parent has just been retired.")
    if (depth or 0) + levels > (most := db.settings.max_tree_depth):
        raise wrong_state(f"The agent tree may have {most} levels. Choose a higher parent.")


async def _require_quota(db: Db, owner_id: int) -> None:
    """Locks the owner, since the cap spans organizations."""
    await db.rows("SELECT FROM accounts WHERE id = $owner FOR NO KEY UPDATE", owner=owner_id)
    live = await db.value(
        """
        SELECT count(*) FROM accounts
        WHERE owner_id = $owner AND kind = 'AGENT' AND retired_at IS NULL
        """,
        owner=owner_id,
    )
    if live >= (most := db.settings.max_agents_per_owner):
        raise wrong_state(f"An owner may have {most:,} live agents. Retire some first.")


async def _sync_subtrees(db: Db, caller: Caller, tops: list[int]) -> None:
    if tops:
        await db.rows("SELECT sync_subtrees($tops, $caller)", tops=tops, caller=caller.id)
