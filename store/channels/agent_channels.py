"""The two channels that belong to an agent: its home and its default channel."""

from dataclasses import dataclass

from crewline.core.errors import not_found
from crewline.core.event_kinds import EventKind
from crewline.core.kinds import ChannelAccess, ChannelKind
from crewline.core.names import handle_key
from crewline.store.accounts import accounts, organizations
from crewline.store.accounts.callers import Caller
from crewline.store.channels import channel_setup
from crewline.store.channels.channel_setup import NewChannel
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.fleet import boards
from crewline.store.rows import Account, Channel, read_channel

_DEFAULT_PREFIX = "agent-"


@dataclass(slots=True)
class Workspace:
    id: str
    agent: Account
    home_channel: Channel
    board: boards.BoardView


async def lock_organization_of(db: Db, caller: Caller, handle: str) -> tuple[Account, int]:
    """Locks the organization of an agent that the caller sees, and finds the agent under it."""
    _, organization_id = await accounts.require_agent(db, caller, handle)
    await organizations.lock(db, caller.id, organization_id)
    agent = await accounts.require(db, caller, handle, organization_id=organization_id)
    return agent, organization_id


async def create_home(
    db: Db, caller: Caller, agent: Account, owner_id: int, organization_id: int
) -> None:
    home = NewChannel(
        organization_id=organization_id,
        name=agent.handle,
        kind=ChannelKind.HOME,
        access=ChannelAccess.LISTED,
        member_ids=[agent.id, owner_id],
        anchor_id=agent.id,
        audience_owner_id=owner_id,
        agent_id=agent.id,
        created_by_id=owner_id,
    )
    await channel_setup.insert(db, caller, home)


async def own_home(db: Db, caller: Caller) -> Channel | None:
    return await _find(db, caller, caller.id, ChannelKind.HOME, "takes_part")


async def open_default(db: Db, caller: Caller, handle: str) -> Channel:
    agent, organization_id = await lock_organization_of(db, caller, handle)
    if channel := await _find(db, caller, agent.id, ChannelKind.DEFAULT, "sees_channel"):
        return channel
    if caller.id not in (agent.id, agent.owner_id):
        raise not_found(f"The default channel of @{handle_key(handle)}")
    default = NewChannel(
        organization_id=organization_id,
        name=_DEFAULT_PREFIX + agent.handle,
        display_name=agent.handle,
        kind=ChannelKind.DEFAULT,
        access=ChannelAccess.PUBLIC,
        member_ids=[agent.id, caller.owner_id],
        agent_id=agent.id,
    )
    return await channel_setup.insert(db, caller, default)


async def open_workspace(db: Db, caller: Caller, handle: str) -> Workspace:
    agent = await accounts.find(db, caller, handle)
    home = await _find(db, caller, agent.id, ChannelKind.HOME, "takes_part") if agent else None
    if agent is None or home is None:
        raise not_found(f"The workspace of @{handle_key(handle)}")
    return Workspace(f"workspace-{agent.id}", agent, home, await boards.view(db, caller, agent))


async def follow_handle(db: Db, caller: Caller, agent: Account, old_handle: str) -> None:
    """A name that someone has typed stays."""
    renamed = await db.column(
        """
        UPDATE channels c SET
            name = CASE c.name WHEN prefix || $old THEN prefix || $new ELSE c.name END,
            name_key = CASE c.name WHEN prefix || $old THEN prefix || $key ELSE c.name_key END,
            display_name = CASE c.display_name WHEN $old THEN $new ELSE c.display_name END
        FROM (VALUES ('HOME', ''), ('DEFAULT', $prefix)) usual (kind, prefix)
        WHERE c.agent_id = $agent AND c.kind = usual.kind RETURNING c.id
        """,
        agent=agent.id,
        old=old_handle,
        new=agent.handle,
        key=handle_key(agent.handle),
        prefix=_DEFAULT_PREFIX,
    )
    await emit(db, EventKind.CHANNEL_CHANGED, renamed, actor_id=caller.id)


async def _find(
    db: Db, caller: Caller, agent_id: int, kind: ChannelKind, rule: str
) -> Channel | None:
    record = await db.row(
        f"""
        SELECT row.* FROM channels c JOIN channel_rows row USING (id)
        WHERE c.agent_id = $agent AND c.kind = $kind AND {rule}($caller, c.id)
        """,
        agent=agent_id,
        kind=kind,
        caller=caller.id,
    )
    return None if record is None else read_channel(record)
