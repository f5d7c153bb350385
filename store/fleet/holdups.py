"""Reads the work items that no agent is going to move, for the check for stalls."""

from dataclasses import dataclass
from datetime import datetime

from crewline.core.kinds import WorkState
from crewline.store.database import Db
from crewline.store.records import reader


@dataclass(slots=True)
class Holdup:
    """A channel's oldest ready item that is nobody's, or one that open items come after.

    The latter has failed, was cancelled, or is a user's to do.
    """

    item_id: int
    channel_id: int
    state: WorkState
    assignee_id: int | None
    since: datetime
    channel_changed_at: datetime  # when any item there last changed
    is_offer_unread: bool
    waiter_ids: list[int]  # the assignees of the open items after it
    # If it holds up work that is nobody's: the agents there that might take that, the lowest in the
    # tree first. They are those of the item's user or creator, and of that work's creators.
    taker_ids: list[int]


_HOLDUPS = """
    WITH RECURSIVE with_ready (channel_id) AS (  -- one step into the index for each channel
        SELECT min(channel_id) FROM work_items WHERE state = 'OPEN' AND unfinished_before = 0
        UNION ALL
        SELECT (
            SELECT min(channel_id) FROM work_items
            WHERE state = 'OPEN' AND unfinished_before = 0 AND channel_id > last.channel_id)
        FROM with_ready last WHERE channel_id IS NOT NULL
    ), items AS MATERIALIZED (
        SELECT w.*, created_by_id AS answerable_id, true AS is_unclaimed FROM work_items w
        WHERE id = ANY (ARRAY(SELECT next_ready_item(0, channel_id) FROM with_ready))
        UNION ALL
        SELECT w.*, created_by_id, false FROM work_items w WHERE state IN ('FAILED', 'CANCELLED')
        UNION ALL
        SELECT w.*, person.id, false FROM accounts person, LATERAL (
            SELECT * FROM work_items WHERE assignee_id = person.id AND state = 'CLAIMED'
            UNION ALL
            SELECT * FROM work_items
            WHERE assignee_id = person.id AND state = 'OPEN' AND unfinished_before = 0
            OFFSET 0) w
        WHERE person.kind = 'USER'
    )
    SELECT item.id AS item_id, item.channel_id, item.state, item.assignee_id,
        item.updated_at AS since,
        (SELECT max(at) FROM work_changes WHERE channel_id = item.channel_id) AS channel_changed_at,
        EXISTS (
            SELECT FROM inbox_items i JOIN accounts a ON a.id = i.account_id
            WHERE work_item_id = item.id AND is_offer AND i.state = 'UNREAD' AND a.kind = 'AGENT'
        ) AS is_offer_unread,
        array_remove(later.assignee_ids, NULL) AS waiter_ids,
        ARRAY(
            SELECT a.id FROM participants p JOIN accounts a ON a.id = p.account_id
            WHERE (is_unclaimed OR array_position(later.assignee_ids, NULL) IS NOT NULL)
                AND p.channel_id = item.channel_id
                AND a.owner_id = ANY (ARRAY(
                    SELECT coalesce(owner_id, id) FROM accounts
                    WHERE id = ANY (answerable_id || later.creator_ids)))
            ORDER BY cardinality(a.lineage) DESC, a.id) AS taker_ids
    FROM items item, LATERAL (
        SELECT coalesce(array_agg(DISTINCT w.assignee_id), '{}') AS assignee_ids,
            array_agg(DISTINCT w.created_by_id) FILTER (WHERE w.assignee_id IS NULL)
                AS creator_ids
        FROM work_dependencies JOIN work_items w ON w.id = item_id
        WHERE after_id = item.id AND w.state = 'OPEN' AND NOT is_unclaimed) later
    WHERE (is_unclaimed OR later.assignee_ids <> '{}')
        AND NOT (SELECT archived FROM channels WHERE id = item.channel_id)
"""
_read_holdup = reader(Holdup)


async def read(db: Db) -> list[Holdup]:
    return [_read_holdup(record) for record in await db.rows(_HOLDUPS)]
