"""Reading the log once for all of a server's subscribers."""

from dataclasses import dataclass

from crewline.store.database import Db
from crewline.store.events.entries import Event, content_columns, read_event
from crewline.store.events.positions import LogPosition

BATCH_SIZE = 200

# The outer join gives a row even when there is nothing new. A scope's hearers are listed only
# with its first event.
_NEXT = f"""
    WITH batch AS MATERIALIZED (
        SELECT * FROM events WHERE position > $after ORDER BY position LIMIT $size
    ), current AS (
        SELECT *, row_number() OVER (
            PARTITION BY audience, scope_id, kind = 'AgentPresenceChanged' ORDER BY position
        ) = 1 AS first_of_scope
        FROM (
            SELECT *, max(position) OVER (PARTITION BY kind, subject_id) AS latest FROM batch
        ) ranked
        WHERE (position = latest OR NOT event_merges(kind))
            AND (kind <> 'AgentPresenceChanged' OR $watchers::bigint[] <> '{{}}')
            AND event_holds(kind, audience, scope_id, subject_id))
    SELECT log.*, e.position, e.tag, e.kind, e.audience, e.scope_id, e.subject_id, e.occurred_at,
        CASE
            WHEN e.kind = 'AgentPresenceChanged' THEN watchers_of(e.scope_id, $watchers)
            WHEN e.first_of_scope THEN hearers(e.audience, e.scope_id)
        END AS hearers,
        CASE WHEN e.kind = 'InboxesFilled'
            THEN ARRAY(SELECT account_id FROM filled_inboxes WHERE message_id = e.subject_id)
        END AS recipients,
        {content_columns("$with_content")}
    FROM (
        SELECT log_holds($after, $tag) AS holds, EXISTS (SELECT FROM pending_events) AS unnumbered,
            count(*) AS size, max(position) AS end_position,
            (array_agg(tag ORDER BY position DESC))[1] AS end_tag
        FROM batch
    ) log
    LEFT JOIN current e ON true
    ORDER BY e.position
"""


@dataclass(slots=True)
class LiveBatch:
    events: list[tuple[Event, frozenset[int]]]  # each with the accounts that may hear it
    end: LogPosition  # where the next batch starts
    is_full: bool
    has_unnumbered: bool


async def read_next(
    db: Db, after: LogPosition, *, presence_watchers: list[int], with_content: bool
) -> LiveBatch | None:
    """None if `after` is not in this log. Without content, events lack actor and subject."""
    records = await db.rows(
        _NEXT,
        after=after.number,
        tag=after.tag,
        size=BATCH_SIZE,
        watchers=presence_watchers,
        with_content=with_content,
    )
    log = records[0]
    if not log["holds"]:
        return None
    events = []
    by_scope: dict[tuple[str, int], frozenset[int]] = {}
    for record in records:
        scope = record["audience"], record["scope_id"]
        if record["kind"] == "AgentPresenceChanged":
            hearers = frozenset(record["hearers"])
        elif record["hearers"] is not None:
            hearers = by_scope[scope] = frozenset(record["hearers"])
        else:
            hearers = by_scope.get(scope, frozenset())
        if record["recipients"] is not None:
            hearers = hearers.intersection(record["recipients"])
        if event := read_event(record, with_content):
            events.append((event, hearers))
    end = LogPosition(log["end_position"], log["end_tag"]) if log["size"] else after
    return LiveBatch(events, end, log["size"] == BATCH_SIZE, log["unnumbered"])


async def audience_now(db: Db, event: Event) -> frozenset[int]:
    """The accounts that would hear the event if it were read now."""
    audience = event.kind.audience if event.kind else None
    sql = "SELECT hearers($audience, $scope)"
    return frozenset(await db.value(sql, audience=audience, scope=event.scope_id))
