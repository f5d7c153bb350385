"""Reading and acknowledging inbox items. migrations/rules/60_inbox.sql makes them."""

from dataclasses import dataclass
from datetime import datetime

from crewline.core.kinds import InboxReason
from crewline.store import channels
from crewline.store.callers import Caller
from crewline.store.database import Db
from crewline.store.paging import Listing
from crewline.store.rows import Account, Columns

_SHOWN = """
    item.account_id = $caller AND item.state = 'UNREAD'
    AND CASE WHEN item.channel_id IS NULL THEN sees_account($caller, item.from_id)
        ELSE takes_part($caller, item.channel_id) END
"""


@dataclass(slots=True)
class InboxItem:
    sender: Account
    id: int
    reason: str
    created_at: datetime
    message_id: int | None
    ask_id: int | None
    notice: str | None

    @staticmethod
    def of(columns: Columns) -> "InboxItem":
        sender, *rest = columns
        return InboxItem(Account(*sender), *rest)


@dataclass(slots=True)
class Receipt:
    account: Account
    reason: str
    state: str
    acknowledged_at: datetime | None


def listing(reasons: list[InboxReason] | None) -> Listing[InboxItem]:
    found = Listing(
        "inbox",
        "profile(from_id), id, reason, created_at, message_id, ask_id, notice",
        f"inbox_items item WHERE {_SHOWN}",
        {"item.id": int},
        InboxItem.of,
    )
    found.where_given("item.reason = ANY ($reasons)", reasons=reasons)
    return found


async def acknowledge(db: Db, caller: Caller, ids: list[int]) -> int:
    count, _ = await db.one(
        f"""
        WITH done AS (
            UPDATE inbox_items item SET state = 'ACKNOWLEDGED', acknowledged_at = clock()
            WHERE item.id = ANY ($ids) AND {_SHOWN}
            RETURNING account_id)
        SELECT count(*), announce_inboxes(array_agg(account_id), $caller) FROM done
        """,
        ids=ids,
        caller=caller.id,
    )
    return int(count)


async def release_held(db: Db, caller: Caller, channel_id: int) -> int:
    await channels.enter(db, caller, channel_id)
    caller.require_user("release what the loop guard holds")
    release = "SELECT release_held($channel, $caller)"
    return int(await db.value(release, channel=channel_id, caller=caller.id))


async def held_counts(db: Db, caller: Caller, channel_ids: list[int]) -> dict[int, int]:
    return await db.mapping(
        """
        SELECT wanted.id, (
            SELECT count(*) FROM inbox_items
            WHERE channel_id = wanted.id AND state = 'HELD' AND takes_part($caller, wanted.id))
        FROM unnest($ids::bigint[]) wanted (id)
        """,
        ids=channel_ids,
        caller=caller.id,
    )


async def receipts(db: Db, caller: Caller, message_ids: list[int]) -> dict[int, list[Receipt]]:
    """Only for the caller's own messages."""
    records = await db.rows(
        """
        SELECT m.id, profile(item.account_id), item.reason, item.state, item.acknowledged_at
        FROM messages m LEFT JOIN inbox_items item
            ON item.message_id = m.id AND item.reason NOT IN ('ANSWER', 'LOOP_GUARD')
        WHERE m.id = ANY ($ids) AND m.author_id = $caller AND takes_part($caller, m.channel_id)
        ORDER BY item.id
        """,
        ids=message_ids,
        caller=caller.id,
    )
    found: dict[int, list[Receipt]] = {record[0]: [] for record in records}
    for message_id, account, *rest in records:
        if account:
            found[message_id].append(Receipt(Account(*account), *rest))
    return found
