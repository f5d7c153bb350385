"""Advisory leases on paths.

Every change takes the lock of its scope, under which leases that have ended are removed and those
that wait are granted, oldest first. A lease stands in the way only of those who can see it, so a
refusal tells nobody of another owner set's private ones.
"""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from crewline.core import globs
from crewline.core.errors import denied, not_found, wrong_state
from crewline.core.long_text import in_thread_if_long
from crewline.core.names import fold, handle_key
from crewline.store.accounts import organizations, wallets
from crewline.store.accounts.callers import Caller
from crewline.store.channels import channels
from crewline.store.database import Db
from crewline.store.records import reader
from crewline.store.rows import Account, read_account

_MOST_AN_ACCOUNT = 100
_VISIBLE = """
    SELECT id, organization_id, holder, scope, paths, note, granted, behind_ids, created_at,
        expires_at, CASE WHEN takes_part($viewer, channel_id) THEN channel_id END AS channel_id
    FROM lease_rows l
    WHERE organization_id IN (
            SELECT organization_id FROM organization_members WHERE account_id = $viewer)
        AND live AND sees_lease($viewer, l)
"""


@dataclass(slots=True)
class Lease:
    id: int
    organization_id: int
    holder: Account
    channel_id: int | None
    scope: str
    paths: list[str]
    note: str | None
    granted: bool
    behind_ids: list[int]
    created_at: datetime
    expires_at: datetime


@dataclass(slots=True)
class LeaseConflict:
    path: str
    lease: Lease


@dataclass(slots=True)
class Request:
    scope: str
    paths: list[str]
    seconds: int | None
    note: str | None
    channel_id: int | None
    organization_id: int | None
    may_queue: bool


@dataclass(slots=True)
class _Scope:
    organization_id: int
    key: str


_read_lease = reader(Lease, holder=read_account)


async def list_all(
    db: Db, caller: Caller, scope: str | None = None, holder: str | None = None
) -> list[Lease]:
    return await _visible(
        db,
        caller.id,
        """($scope::text IS NULL OR scope_key = $scope)
            AND ($holder::text IS NULL OR lower((holder).handle) = $holder)""",
        scope=scope and fold(scope),
        holder=holder and handle_key(holder),
    )


async def find(db: Db, caller: Caller, lease_id: int) -> Lease | None:
    return next(iter(await _visible(db, caller.id, "id = $id", id=lease_id)), None)


async def held_by(db: Db, caller: Caller, holder_ids: list[int]) -> dict[int, list[Lease]]:
    found = await _visible(db, caller.id, "holder_id = ANY ($holders)", holders=holder_ids)
    return {id: [lease for lease in found if lease.holder.id == id] for id in holder_ids}


async def of_others(db: Db, caller: Caller, scope: str) -> list[Lease]:
    found = await list_all(db, caller, scope)
    return [lease for lease in found if lease.granted and lease.holder.id != caller.id]


async def conflicts(leases: list[Lease], paths: list[str]) -> list[LeaseConflict]:
    """Call it without a connection in hand: a commit may have many files."""

    def work() -> list[LeaseConflict]:
        parsed = [(lease, globs.parse(lease.paths)) for lease in leases]
        files = {path: [globs.file(path)] for path in paths}
        return [
            LeaseConflict(path, lease)
            for path, file in files.items()
            for lease, covered in parsed
            if globs.overlap(covered, file)
        ]

    return await in_thread_if_long(_effort(paths, leases), work)


async def acquire(db: Db, caller: Caller, request: Request) -> Lease:
    """Asking again for the same paths renews the lease, or keeps its place in the queue."""
    channel = None
    if request.channel_id is not None:
        await channels.lock(db, caller, request.channel_id)
        channel = await channels.require(db, caller, request.channel_id)
    organization = await organizations.require(
        db, caller.id, request.organization_id, channel.organization_id if channel else None
    )
    scope = _Scope(organization.id, fold(request.scope))
    await _lock(db, scope)
    await _settle(db, scope)
    present = await _in_scope(db, caller.id, scope)
    own = [one for one in present if one.holder.id == caller.id]
    wanted = request.paths, request.channel_id
    same = next((one for one in own if (one.paths, one.channel_id) == wanted), None)
    lease_id = same.id if same else await db.value("SELECT nextval('ids')")
    in_the_way = []
    if not (same and same.granted):
        in_the_way = await _in_the_way(lease_id, caller.id, request.paths, present)
    if in_the_way and not request.may_queue:
        raise wrong_state(_refusal(in_the_way))
    held = "SELECT count(*) FROM leases WHERE holder_id = $caller"
    if not same and await db.value(held, caller=caller.id) >= _MOST_AN_ACCOUNT:
        raise wrong_state(f"You have {_MOST_AN_ACCOUNT} leases, the limit. Release some.")
    await db.rows(
        """
        WITH saved AS (
            INSERT INTO leases AS l (id, organization_id, holder_id, channel_id, created_at,
                renewed_at, duration, silence_limit, granted, scope, scope_key, paths, note,
                behind_ids)
            VALUES ($id, $organization, $caller, $channel, clock(), clock(), $duration, $limit,
                $granted, $scope, $key, $paths, $note, $behind)
            ON CONFLICT (id) DO UPDATE SET renewed_at = clock(), duration = excluded.duration,
                note = coalesce(excluded.note, l.note)
            RETURNING l)
        SELECT announce_lease(l, $caller) FROM saved
        """,
        id=lease_id,
        organization=scope.organization_id,
        caller=caller.id,
        channel=request.channel_id,
        duration=request.seconds and timedelta(seconds=request.seconds),
        limit=timedelta(seconds=db.settings.silence_limit_seconds),
        granted=not in_the_way,
        scope=request.scope,
        key=scope.key,
        paths=request.paths,
        note=request.note,
        behind=[one.id for one in in_the_way],
    )
    await wallets.charge(db, caller)
    return _read_lease(await db.one("SELECT * FROM lease_rows WHERE id = $id", id=lease_id))


async def release(db: Db, caller: Caller, lease_id: int) -> bool:
    if lease := await find(db, caller, lease_id):
        await _lock(db, scope := _Scope(lease.organization_id, fold(lease.scope)))
        lease = await find(db, caller, lease_id)
    if lease is None:
        raise not_found("The lease")
    if not await db.value(
        "SELECT $caller = ANY (lineage || owner_id) FROM accounts WHERE id = $holder",
        caller=caller.id,
        holder=lease.holder.id,
    ):
        raise denied(f"Only @{lease.holder.handle}, its owner or an agent above it may release it.")
    await _remove(db, "id = $id", caller.id, id=lease_id)
    if lease.holder.id != caller.id:
        await _tell_holder(db, lease, caller.id, f"was released by @{caller.handle}")
    await _settle(db, scope)
    await wallets.charge(db, caller)
    return True


async def ended(db: Db) -> list[int]:
    """One lease of each scope that has some to remove."""
    return await db.column(
        "SELECT min(id) FROM lease_rows WHERE NOT live GROUP BY organization_id, scope_key"
    )


async def queued(db: Db) -> list[int]:
    """One of each scope with a queue: leaving a channel can take a lease out of somebody's way."""
    return await db.column(
        "SELECT min(id) FROM leases WHERE NOT granted GROUP BY organization_id, scope_key"
    )


async def settle_scope_of(db: Db, lease_id: int) -> None:
    sql = "SELECT organization_id, scope_key AS key FROM leases WHERE id = $id"
    if record := await db.row(sql, id=lease_id):
        await _lock(db, scope := _Scope(**record))
        await _settle(db, scope)


async def _lock(db: Db, scope: _Scope) -> None:
    await db.rows(
        "SELECT pg_advisory_xact_lock(hashtextextended($key, $organization))",
        key=scope.key,
        organization=scope.organization_id,
    )


async def _settle(db: Db, scope: _Scope) -> None:
    here = "FROM lease_rows WHERE organization_id = $organization AND scope_key = $key"
    values = {"organization": scope.organization_id, "key": scope.key}
    await _remove(db, f"id = ANY (ARRAY(SELECT id {here} AND NOT live))", None, **values)
    for record in await db.rows(f"SELECT * {here} AND NOT granted ORDER BY id", **values):
        lease = _read_lease(record)
        present = await _in_scope(db, lease.holder.id, scope)
        behind = [
            one.id for one in await _in_the_way(lease.id, lease.holder.id, lease.paths, present)
        ]
        if behind == lease.behind_ids:
            continue
        await db.rows(
            """
            WITH moved AS (
                UPDATE leases l SET behind_ids = $behind, granted = $granted,
                    renewed_at = CASE WHEN $granted THEN clock() ELSE renewed_at END
                WHERE id = $id RETURNING l)
            SELECT announce_lease(l, NULL) FROM moved
            """,
            id=lease.id,
            behind=behind,
            granted=not behind,
        )
        if not behind:
            await _tell_holder(db, lease, lease.holder.id, "is granted: it is your turn")


async def _in_the_way(
    lease_id: int, holder_id: int, paths: list[str], present: list[Lease]
) -> list[Lease]:
    """Others' leases that overlap: those granted, and those that have waited longer.

    One who already holds a lease here passes the queue, which may well be waiting for it.
    """
    passes = any(one.granted and one.holder.id == holder_id for one in present)
    others = [
        one
        for one in present
        if one.holder.id != holder_id and (one.granted or (one.id < lease_id and not passes))
    ]

    def work() -> list[Lease]:
        wanted = globs.parse(paths)
        return [one for one in others if globs.overlap(wanted, globs.parse(one.paths))]

    return await in_thread_if_long(_effort(paths, others), work)


def _effort(paths: Sequence[str], leases: Sequence[Lease]) -> int:
    """In characters compared. Braces may stand for many globs each."""

    def size(some: Sequence[str]) -> int:
        return sum(len(path) * (globs.MAX_GLOBS if "{" in path else 1) for path in some)

    return size(paths) * sum(size(lease.paths) for lease in leases) // 20


def _refusal(in_the_way: list[Lease]) -> str:
    named = [
        f"@{one.holder.handle} {'holds' if one.granted else 'is queued for'} "
        f"{', '.join(one.paths[:5])}{' and more' * (len(one.paths) > 5)} "
        f"until {one.expires_at:%Y-%m-%dT%H:%M:%SZ} (lease {one.id})"
        for one in in_the_way[:3]
    ]
    return f"{'; '.join(named)}. Queue for your turn, ask the holder, or take other paths."


async def _remove(db: Db, condition: str, actor_id: int | None, **values: object) -> None:
    await db.rows(
        f"""
        WITH gone AS (DELETE FROM leases l WHERE {condition} RETURNING l)
        SELECT announce_lease(l, $actor) FROM gone
        """,
        actor=actor_id,
        **values,
    )


async def _tell_holder(db: Db, lease: Lease, sender_id: int, what: str) -> None:
    await db.rows(
        """
        WITH put AS (
            INSERT INTO inbox_items (account_id, reason, from_id, created_at, state, notice)
            VALUES ($holder, 'WORK', $sender, clock(), 'UNREAD', $notice))
        SELECT announce_inboxes(ARRAY[$holder::bigint], $sender)
        """,
        holder=lease.holder.id,
        sender=sender_id,
        notice=f"Your lease {lease.id} in {lease.scope} {what}. Paths: {', '.join(lease.paths)}",
    )


def _in_scope(db: Db, viewer_id: int, scope: _Scope) -> Awaitable[list[Lease]]:
    here = "organization_id = $organization AND scope_key = $key"
    return _visible(db, viewer_id, here, organization=scope.organization_id, key=scope.key)


async def _visible(db: Db, viewer_id: int, condition: str, **values: object) -> list[Lease]:
    records = await db.rows(f"{_VISIBLE} AND {condition} ORDER BY id", viewer=viewer_id, **values)
    return [_read_lease(record) for record in records]
