"""What happened since some moment in the caller's channels, read from the records."""

from dataclasses import dataclass
from datetime import datetime

from crewline.core.kinds import WorkState
from crewline.store.accounts.callers import Caller
from crewline.store.channels import channels
from crewline.store.database import Db
from crewline.store.fleet.work_items import WorkItem, read_item
from crewline.store.rows import Ask, read_ask

MOST_LISTED = 50


@dataclass(slots=True)
class Digest:
    since: datetime
    decisions: list[Ask]
    decision_count: int
    finished: list[WorkItem]
    finished_count: int
    failed: list[WorkItem]
    failed_count: int


async def read(db: Db, caller: Caller, since: datetime) -> Digest:
    async with db.transaction(snapshot=True):
        return Digest(
            since,
            *await _decisions(db, caller, since),
            *await _ended_work(db, caller, since, WorkState.DONE),
            *await _ended_work(db, caller, since, WorkState.FAILED),
        )


async def _decisions(db: Db, caller: Caller, since: datetime) -> tuple[list[Ask], int]:
    records = await db.rows(
        f"""
        SELECT row.*, total FROM (
            SELECT id, coalesce(answered_at, expires_at) AS at, count(*) OVER () AS total FROM asks
            WHERE state IN ('ANSWERED', 'EXPIRED') AND coalesce(answered_at, expires_at) >= $since
                AND {channels.joined_by_caller("channel_id")}
                AND (SELECT state <> 'DELETED' FROM messages WHERE id = message_id)
            ORDER BY at DESC, id DESC LIMIT {MOST_LISTED}
        ) newest JOIN ask_rows row USING (id)
        ORDER BY at DESC, id DESC
        """,
        caller=caller.id,
        since=since,
    )
    return list(map(read_ask, records)), records[0]["total"] if records else 0


async def _ended_work(
    db: Db, caller: Caller, since: datetime, state: WorkState
) -> tuple[list[WorkItem], int]:
    records = await db.rows(
        f"""
        SELECT row.*, total FROM (
            SELECT w.id, count(*) OVER () AS total
            FROM participants p JOIN work_items w USING (channel_id)
            WHERE p.account_id = $caller AND w.state = '{state}' AND w.updated_at >= $since
            ORDER BY w.updated_at DESC, w.id DESC LIMIT {MOST_LISTED}
        ) newest JOIN work_item_rows row USING (id)
        ORDER BY updated_at DESC, id DESC
        """,
        caller=caller.id,
        since=since,
    )
    return list(map(read_item, records)), records[0]["total"] if records else 0
