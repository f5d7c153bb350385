"""The event log: numbering it, and reading it for everyone or for one caller."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from crewline.core.errors import paused
from crewline.core.names import handle_key
from crewline.store.callers import Caller
from crewline.store.database import Db
from crewline.store.events import CURSOR_NAME, Event, Place, load_subjects, merged
from crewline.store.paging import Listing, Page

BATCH_SIZE = 200

_COLUMNS = "position, tag, kind, occurred_at, audience, scope_id, subject_id, profile(actor_id)"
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
        AND still_holds(e.kind, e.audience, e.scope_id, e.subject_id)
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
    SELECT {_COLUMNS} FROM events WHERE position = ANY (ARRAY(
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

    def values(self) -> dict[str, object]:
        return {
            "channels": None if self.channel_ids is None else list(self.channel_ids),
            "actor": None if self.actor is None else handle_key(self.actor),
        }


@dataclass(slots=True)
class Batch:
    events: list[Event]
    end: Place  # where the next batch starts


async def number(db: Db) -> tuple[Place, int]:
    """The head of the log once all that has committed is in it, and how many events that added."""
    position, tag, numbered = await db.one("SELECT * FROM number_events()")
    return Place(position, tag), numbered


async def sweep_numbered(db: Db) -> None:
    """Numbering scans the pending table whole, and autovacuum comes too seldom to keep it small."""
    await db.rows("VACUUM (SKIP_LOCKED, TRUNCATE false) pending_events")


async def read_for_all(
    db: Db, after: Place, wants: Callable[[Event, list[int]], bool]
) -> Batch | None:
    """The next events that `wants` accepts, given who may hear each. None if `after` is gone."""
    async with db.transaction(snapshot=True):
        records = await db.rows(
            f"""
            SELECT {_COLUMNS}, still_holds(kind, audience, scope_id, subject_id),
                CASE WHEN position > $after AND row_number() OVER (
                    PARTITION BY audience, scope_id, position > $after ORDER BY position) = 1
                THEN ARRAY(
                    SELECT DISTINCT account_id FROM audiences a
                    WHERE a.audience = e.audience AND a.scope_id = e.scope_id)
                END
            FROM (
                SELECT * FROM events WHERE position >= $after ORDER BY position LIMIT $size) e
            ORDER BY position
            """,
            after=after.position,
            size=BATCH_SIZE + 1,
        )
        if not records or records[0][:2] != after:
            return None
        hearers = {record[4:6]: record[-1] for record in records if record[-1] is not None}
        events = merged([Event.of(record[:-2]) for record in records[1:] if record[-2]])
        events = [one for one in events if wants(one, hearers[one.audience, one.scope_id])]
        await load_subjects(db, events)
        return Batch(events, Place(*records[-1][:2]))


async def replay(
    db: Db, caller: Caller, only: Filter, after: Place, through: Place
) -> Batch | None:
    """The caller's next events up to `through`. None if `after` is not in this log."""
    async with db.transaction(snapshot=True):
        if not await _holds(db, after):
            return None
        if caller.is_agent and await db.value(
            "SELECT paused FROM accounts WHERE id = $caller", caller=caller.id
        ):
            raise paused()
        events = await _next_for(db, caller, only, after.position, through.position, BATCH_SIZE)
        end = events[-1].place if len(events) == BATCH_SIZE else through
        events = merged(events)
        await load_subjects(db, events)
        return Batch(events, end)


async def page(
    db: Db, caller: Caller, only: Filter, after: Place | None, head: Place, size: int
) -> Page[Event]:
    """The audit trail, in which only the pieces of an ended stream are merged."""
    async with db.transaction(snapshot=True):
        if after and not await _holds(db, after):
            found = [Event.marker("ResyncRequired", head)]
        else:
            start = after.position if after else 0
            found = await _next_for(db, caller, only, start, head.position, size + 1)
        events = found[:size]
        await load_subjects(db, events)
    total = f"SELECT sum((SELECT count(*) FROM {_IN_SCOPE}))::bigint FROM ({_SCOPES}) scope"
    counted = Listing(CURSOR_NAME, "", "", {}, Event.of, only.values(), total=total)
    return Page(events, [one.place for one in events], len(found) > size, bool(after), counted, 0)


async def audience_now(db: Db, event: Event) -> frozenset[int]:
    """The accounts that would hear the event if it were read now."""
    sql = "SELECT account_id FROM audiences WHERE audience = $audience AND scope_id = $scope"
    return frozenset(await db.column(sql, audience=event.audience, scope=event.scope_id))


async def forget_older_than(db: Db, age: timedelta) -> None:
    """Always from the front, so that a kept cursor has every later event. The head stays."""
    while await db.value(
        """
        WITH oldest AS (SELECT position, occurred_at FROM events ORDER BY position LIMIT 10000),
        forgotten AS (
            DELETE FROM events WHERE position < (
                SELECT coalesce(
                    min(position) FILTER (WHERE occurred_at > clock() - $age::interval),
                    max(position))
                FROM oldest)
            RETURNING true)
        SELECT count(*) FROM forgotten
        """,
        age=age,
    ):
        pass


async def _holds(db: Db, place: Place) -> bool:
    tag = await db.value("SELECT tag FROM events WHERE position = $at", at=place.position)
    return bool(tag == place.tag)


async def _next_for(
    db: Db, caller: Caller, only: Filter, after: int, through: int, size: int
) -> list[Event]:
    scopes = _ACTIVE_SCOPES if through - after <= BATCH_SIZE else _SCOPES
    records = await db.rows(
        _NEXT_FOR_CALLER.format(scopes=scopes),
        caller=caller.id,
        after=after,
        through=through,
        size=size,
        **only.values(),
    )
    return [Event.of(record) for record in records]
