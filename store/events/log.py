"""Writing the log: emitting events, numbering them, and removing those that have served."""

from collections.abc import Sequence
from datetime import timedelta

from crewline.core.event_kinds import EventKind
from crewline.store.database import Db
from crewline.store.events.positions import LogPosition

_STEP = 5_000  # events that one step of pruning looks at


async def emit(
    db: Db,
    kind: EventKind,
    subject_ids: Sequence[int],
    *,
    actor_id: int | None,
    scope_id: int | None = None,
) -> None:
    """One event for each subject. Without `scope_id`, each is its own scope."""
    scope = "" if kind.is_own_scope else "coalesce($scope::bigint, subject), "
    if subject_ids:
        await db.rows(
            f"""
            SELECT {kind.emit_function}({scope}subject, $actor::bigint)
            FROM unnest($subjects::bigint[]) subject
            """,
            scope=scope_id,
            subjects=subject_ids,
            actor=actor_id,
        )


async def number(db: Db) -> int:
    """Puts all that has committed into the log, and returns how many events that added."""
    return int(await db.value("SELECT number_events(wait => true)"))


async def head(db: Db) -> tuple[LogPosition, bool]:
    """The last position, and whether events that have committed still wait for theirs."""
    record = await db.one(
        """
        SELECT position, tag, EXISTS (SELECT FROM pending_events) AS unnumbered
        FROM events ORDER BY position DESC LIMIT 1
        """
    )
    return LogPosition(record["position"], record["tag"]), record["unnumbered"]


async def vacuum_pending(db: Db) -> None:
    """Numbering scans the pending table whole, and autovacuum comes too seldom to keep it small."""
    await db.rows("VACUUM (SKIP_LOCKED, TRUNCATE false) pending_events")


async def compact(db: Db) -> bool:
    """One step of removing events that later ones have replaced. True if more may be due."""
    return bool(await db.value("SELECT compact_events($size)", size=_STEP))


async def forget_expired(db: Db) -> bool:
    """One step of event retention, from the front, so that a kept cursor has every later event.

    The head stays. So does the row before a gap, since the cursors of the events that were
    compacted there rest on it. True if more may be due.
    """
    if not (days := db.settings.event_retention_days):
        return False
    forgotten = await db.value(
        """
        WITH oldest AS (SELECT position, occurred_at FROM events ORDER BY position LIMIT $size),
        kept AS (
            SELECT coalesce(
                min(position) FILTER (WHERE occurred_at > clock() - $age::interval),
                max(position)) AS position
            FROM oldest
        ), last_old AS (
            SELECT max(position) AS position FROM oldest WHERE position < (TABLE kept)
        ), forgotten AS (
            DELETE FROM events WHERE position < (
                SELECT CASE WHEN last_old.position + 1 = kept.position
                    THEN kept.position ELSE last_old.position END
                FROM kept, last_old)
            RETURNING true)
        SELECT count(*) FROM forgotten
        """,
        age=timedelta(days=days),
        size=_STEP,
    )
    return bool(forgotten)
