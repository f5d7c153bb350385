"""Removing messages once they are older than the server's or their channel's retention period.

Unlike a deletion it leaves no tombstone: the row goes, with all that `remove_messages` lists in
migrations/rules/99_retention.sql. Positions are never given again, so pages and read marks stay
good. Idempotency keys stay, so a late repeat cannot post the message a second time.
Work items go, with their history, once they have been ended for as long.
"""

from crewline.core.errors import denied
from crewline.core.event_kinds import EventKind
from crewline.store.accounts.callers import Caller
from crewline.store.channels import channels
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.rows import Channel

_ROWS_A_STEP = 200  # few, since posts to the channel wait for the step


async def set_period(db: Db, caller: Caller, channel_id: int, days: int) -> Channel:
    """For those who may delete any message there. With 0 the channel follows the server."""
    await channels.lock(db, caller, channel_id)
    caller.require_user("set a retention period")
    values = {"caller": caller.id, "channel": channel_id}
    if not await db.value("SELECT moderates($caller, $channel)", **values):
        raise denied("Only the channel's creator or an admin may set its retention period.")
    changed = await db.column(
        """
        UPDATE channels SET retention_days = $days
        WHERE id = $channel AND retention_days IS DISTINCT FROM $days RETURNING id
        """,
        days=days or None,
        **values,
    )
    await emit(db, EventKind.CHANNEL_CHANGED, changed, actor_id=caller.id)
    return await channels.require(db, caller, channel_id)


async def periods(db: Db, caller: Caller, channel_ids: list[int]) -> dict[int, int | None]:
    return await db.mapping(
        """
        SELECT id, days_kept(c, $server_days) FROM channels c
        WHERE id = ANY ($ids) AND sees_channel($caller, id)
        """,
        ids=channel_ids,
        caller=caller.id,
        server_days=db.settings.message_retention_days,
    )


async def due_channels(db: Db) -> list[int]:
    return await db.column(
        """
        SELECT id FROM channels c, retention_cutoff(c, $server_days) cutoff
        WHERE CASE WHEN created_at <= cutoff THEN
            expired_messages(id, cutoff, 1) <> '{}' OR expired_events(id, cutoff, 1) <> '{}'
            OR expired_work_items(id, cutoff, 1) <> '{}' END
        """,
        server_days=db.settings.message_retention_days,
    )


async def step(channel_id: int, db: Db) -> bool:
    """True if more may be due."""
    more = await db.value(
        "SELECT apply_retention($channel, $server_days, $size)",
        channel=channel_id,
        server_days=db.settings.message_retention_days,
        size=_ROWS_A_STEP,
    )
    return bool(more)
