"""Reading the log for one caller: a subscription's replay, and the `events` query."""

from dataclasses import dataclass

from crewline.core.errors import paused
from crewline.core.names import handle_key
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.events.entries import Event, content_columns, merged, read_event
from crewline.store.events.positions import CURSOR_NAME, LogPosition
from crewline.store.paging import Listing, Page

BATCH_SIZE = 200

_WANTED = "($channels::bigint[] IS NULL OR audience = 'self' OR scope_id = ANY ($channels))"
_SCOPES = f"""
    SELECT DISTINCT audience, scope_id FROM audiences WHERE account_id = $caller AND {_WANTED}
"""
# After a short absence it is less work to ask about the few scopes in which something happened.
_ACTIVE_SCOPES = f"""
    SELECT * FROM (
        SELECT DISTINCT audience, scope_id FROM events
        WHERE position > $after AND position <= $through AND {_WANTED} OFFSET 0) active
    WHERE EXISTS (
        SELECT FROM audiences a
        WHERE (a.audience, a.scope_id, a.account_id) = (active.audience, active.scope_id, $caller)
        OFFSET 0)
"""
# The array keeps scope_id in the sort order, which only the index by scope can then supply.
_IN_SCOPE = """
    events e WHERE e.scope_id = ANY (ARRAY[scope.scope_id]) AND e.audience = scope.audience
        AND (scope.audience <> 'self' OR $channels::bigint[] IS NULL
            OR e.subject_id = ANY ($channels))
        AND event_holds(e.kind, e.audience, e.scope_id, e.subject_id)
        AND (e.kind <> 'AgentPresenceChanged' OR $presence)
        AND (e.kind <> 'InboxesFilled' OR $channels::bigint[] IS NULL AND EXISTS (
            SELECT FROM filled_inboxes WHERE message_id = e.subject_id AND account_id = $caller
            OFFSET 0))
        AND ($actor::text IS NULL
            OR e.actor_id = ANY (ARRAY(SELECT id FROM accounts WHERE handle_key = $actor)))
"""
# Costs what the caller's scopes and the batch cost, however much else the log holds: only the
# scopes with the earliest next events can add to the batch, and none past the last of those.
_NEXT_FOR_CALLER = f"""
    WITH nearest AS MATERIALIZED (
        SELECT scope.*, next.position FROM ({{scopes}}) scope, LATERAL (
            SELECT position FROM {_IN_SCOPE} AND position > $after AND position <= $through
            ORDER BY e.scope_id, position LIMIT 1) next
        ORDER BY next.position LIMIT $size
    )
    SELECT e.*, {content_columns()} FROM events e WHERE position = ANY (ARRAY(
        SELECT next.position FROM nearest scope, LATERAL (
            SELECT position FROM {_IN_SCOPE} AND position >= scope.position AND position <= (
                SELECT CASE WHEN count(*) = $size THEN max(position) ELSE $through END FROM nearest)
            ORDER BY e.scope_id, position LIMIT $size) next
        ORDER BY next.position LIMIT $size))
    ORDER BY position
"""


@dataclass(frozen=True, slots=True)
class Filter:
    channel_ids: frozenset[int] | None = None
    actor: str | None = None
    with_presence: bool = True

    def values(self) -> dict[str, object]:
        return {
            "channels": None if self.channel_ids is None else list(self.channel_ids),
            "actor": None if self.actor is None else handle_key(self.actor),
            "presence": self.with_presence,
        }


@dataclass(slots=True)
class Batch:
    events: list[Event]
    end: LogPosition  # where the next batch starts
    is_full: bool


async def replay(
    db: Db, caller: Caller, only: Filter, after: LogPosition, through: LogPosition
) -> Batch | None:
    """The caller's next events up to `through`. None if `after` is not in this log."""
    async with db.transaction(snapshot=True):
        if not await _holds(db, after):
            return None
        if caller.is_agent and await db.value(
            "SELECT paused FROM accounts WHERE id = $caller", caller=caller.id
        ):
            raise paused()
        batch = await _next_for(db, caller, only, after.number, through, BATCH_SIZE)
    batch.events = merged(batch.events)
    return batch


async def page(
    db: Db, caller: Caller, only: Filter, after: LogPosition | None, head: LogPosition, size: int
) -> Page[Event]:
    """The audit trail, which merges nothing that is still in the log."""
    async with db.transaction(snapshot=True):
        if after and not await _holds(db, after):
            found = [Event.marker("ResyncRequired", head)]
        else:
            batch, found = Batch([], after or LogPosition(0, 0), is_full=True), []
            while batch.is_full and len(found) <= size:  # once, unless events had to be skipped
                batch = await _next_for(db, caller, only, batch.end.number, head, size + 1)
                found += batch.events
    events = found[:size]
    total = f"SELECT sum((SELECT count(*) FROM {_IN_SCOPE}))::bigint FROM ({_SCOPES}) scope"
    counted = Listing(CURSOR_NAME, "", "", {}, list, only.values(), total=total)
    return Page(
        events, [one.position for one in events], len(found) > size, bool(after), counted, 0
    )


async def _holds(db: Db, position: LogPosition) -> bool:
    sql = "SELECT log_holds($number, $tag)"
    return bool(await db.value(sql, number=position.number, tag=position.tag))


async def _next_for(
    db: Db, caller: Caller, only: Filter, after: int, through: LogPosition, size: int
) -> Batch:
    scopes = _ACTIVE_SCOPES if through.number - after <= BATCH_SIZE else _SCOPES
    records = await db.rows(
        _NEXT_FOR_CALLER.format(scopes=scopes),
        caller=caller.id,
        after=after,
        through=through.number,
        size=size,
        **only.values(),
    )
    is_full = len(records) == size
    end = LogPosition(records[-1]["position"], records[-1]["tag"]) if is_full else through
    return Batch([event for record in records if (event := read_event(record))], end, is_full)
