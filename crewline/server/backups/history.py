"""How the database that a restore replaces is related to the backup.

Either may be the newer, or they may share no past. Events tell: each has a random tag, so one that
is in both logs marks a past that the two have in common. During a restore the replaced tables are
in the schema `crewline_replaced`, at whatever revision they had.
"""

from dataclasses import dataclass
from datetime import datetime

from crewline.store.database import Db


@dataclass(frozen=True)
class History:
    shared_until: datetime | None  # the database had all that the backup has from before this
    changed: list[int]  # accounts, groups and channels with changes that the backup lacks
    shared_position: int | None = None  # the database's later events are not in the backup
    is_pruned: bool = False  # some of those may be gone


async def compare(db: Db, taken_at: datetime, last_position: int) -> History:
    """`last_position` is that of the backup's newest event."""
    # Retention may have removed every event that the two had in common.
    pruned = await db.value(
        """
        SELECT $last < (SELECT min(position) FROM crewline_replaced.events)
            AND EXISTS (TABLE server_secret INTERSECT TABLE crewline_replaced.server_secret)
        """,
        last=last_position,
    )
    if pruned:
        everything = await db.column(
            """
            SELECT id FROM accounts
            UNION ALL SELECT id FROM channel_groups UNION ALL SELECT id FROM channels
            """
        )
        return History(taken_at, everything, last_position, is_pruned=True)
    shared = await db.row(
        """
        SELECT position, restored.occurred_at
        FROM events restored JOIN crewline_replaced.events USING (position, tag)
        ORDER BY position DESC LIMIT 1
        """
    )
    if shared is None:
        return History(None, [])
    position, occurred_at = shared["position"], shared["occurred_at"]
    changed = await db.column(
        """
        SELECT DISTINCT subject_id FROM (
            SELECT kind, subject_id FROM crewline_replaced.events WHERE position > $position
            UNION ALL SELECT kind, subject_id FROM crewline_replaced.pending_events) later
        WHERE kind IN ('AccountChanged', 'ChannelGroupChanged', 'ChannelChanged')
        """,
        position=position,
    )
    went_on = position == last_position and await _written_since(db, taken_at)
    return History(taken_at if went_on else occurred_at, changed, position)


async def _written_since(db: Db, moment: datetime) -> bool:
    written = await db.value(
        """
        SELECT $moment < greatest(
            (SELECT occurred_at FROM crewline_replaced.events ORDER BY position DESC LIMIT 1),
            (SELECT max(occurred_at) FROM crewline_replaced.pending_events),
            (SELECT max(created_at) FROM crewline_replaced.credentials),
            (SELECT max(created_at) FROM crewline_replaced.destinations))
        """,
        moment=moment,
    )
    return bool(written)
