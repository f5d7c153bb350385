"""Finding and making accounts, whether of users or agents."""

from collections.abc import Iterable

from crewline.core.errors import Refusal, not_found, taken
from crewline.core.kinds import AccountKind
from crewline.core.names import handle_key, handle_keys
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.lookups import Lookup
from crewline.store.paging import Listing
from crewline.store.rows import Account, read_account

# `sees_account` for lists of `accounts a`. IS TRUE has the planner hash the set once, so that a
# page in handle order can stop early.
SEEN_BY_CALLER = """
    (a.id IN (SELECT account_id FROM visible_accounts WHERE viewer_id = $caller)) IS TRUE
"""


lookup = Lookup("profiles", read_account, visible_if="sees_account($caller, id)")


async def profiles(db: Db, caller: Caller, ids: list[int]) -> dict[int, Account]:
    """For the author, actor or owner of something that the caller sees, who always shows."""
    return await lookup.unchecked(db, ids)


async def by_handle(
    db: Db, caller: Caller, keys: list[str], unseen_too: bool = False
) -> dict[str, Account]:
    records = await db.rows(
        """
        SELECT a.handle_key, p.* FROM accounts a JOIN profiles p USING (id)
        WHERE a.handle_key = ANY ($keys) AND a.retired_at IS NULL
            AND ($unseen_too OR sees_account($caller, a.id))
        """,
        keys=keys,
        caller=caller.id,
        unseen_too=unseen_too,
    )
    return {record["handle_key"]: read_account(record) for record in records}


async def find(db: Db, caller: Caller, handle: str) -> Account | None:
    return (await by_handle(db, caller, [handle_key(handle)])).get(handle_key(handle))


async def require_all(
    db: Db,
    caller: Caller,
    handles: Iterable[str],
    *,
    organization_id: int | None = None,
    unseen_too: bool = False,
) -> list[Account]:
    """Each account once. With `organization_id`, one from elsewhere counts as missing."""
    keys = handle_keys(handles)
    found = await by_handle(db, caller, keys, unseen_too) if keys else {}
    if found and organization_id is not None:
        inside = await db.column(
            """
            SELECT account_id FROM organization_members
            WHERE organization_id = $organization AND account_id = ANY ($accounts)
            """,
            organization=organization_id,
            accounts=[account.id for account in found.values()],
        )
        inside_ids = set(inside)
        found = {key: account for key, account in found.items() if account.id in inside_ids}
    for key in keys:
        if key not in found:
            raise not_found(f"The account @{key}")
    return [found[key] for key in keys]


async def require(
    db: Db,
    caller: Caller,
    handle: str,
    *,
    organization_id: int | None = None,
    unseen_too: bool = False,
) -> Account:
    [account] = await require_all(
        db, caller, [handle], organization_id=organization_id, unseen_too=unseen_too
    )
    return account


async def require_agent(db: Db, caller: Caller, handle: str) -> tuple[Account, int]:
    """The agent and its organization. A user's handle names no agent."""
    agent = await require(db, caller, handle)
    if agent.kind != AccountKind.AGENT:
        raise not_found(f"The agent @{handle_key(handle)}")
    return agent, await organization_of(db, agent)


async def organization_of(db: Db, agent: Account) -> int:
    return int(await db.value("SELECT organization_id FROM accounts WHERE id = $id", id=agent.id))


def listing(kind: AccountKind | None, include_retired: bool) -> Listing[Account]:
    found = Listing(
        "accounts",
        "p.*",
        f"accounts a JOIN profiles p USING (id) WHERE {SEEN_BY_CALLER}",
        {"a.handle_key": str, "a.id": int},
        read_account,
    )
    found.where_given("a.kind = $kind", kind=kind)
    if not include_retired:
        found.where("a.retired_at IS NULL")
    return found


async def has_only_bootstrap_admin(db: Db) -> bool:
    return not await db.value("SELECT true FROM accounts WHERE kind = 'USER' OFFSET 1 LIMIT 1")


async def insert(
    db: Db,
    handle: str,
    display_name: str | None,
    *,
    password_hash: str | None = None,
    owner_id: int | None = None,
    organization_id: int | None = None,
    parent_id: int | None = None,
    approved: bool = True,
) -> Account:
    """An agent if it has an owner, else a user."""
    record = await db.row(
        """
        INSERT INTO accounts (id, kind, handle, handle_key, display_name, password_hash, owner_id,
            organization_id, parent_id, approved, created_at)
        SELECT id, $kind, $handle, $key, $display_name, $password_hash, coalesce($owner, id),
            $organization, $parent, $approved, clock()
        FROM nextval('ids') id
        ON CONFLICT (handle_key) WHERE retired_at IS NULL DO NOTHING
        RETURNING id, handle, display_name, kind, nullif(owner_id, id) AS owner_id, retired_at
        """,
        kind=AccountKind.AGENT if owner_id else AccountKind.USER,
        handle=handle,
        key=handle_key(handle),
        display_name=display_name or handle,
        password_hash=password_hash,
        owner=owner_id,
        organization=organization_id,
        parent=parent_id,
        approved=approved,
    )
    if record is None:
        raise handle_taken(handle)
    return read_account(record)


def handle_taken(handle: str) -> Refusal:
    return taken(f"The handle {handle!r} is taken. Choose another.")
