"""Reading and acknowledging inbox items. migrations/rules/60_inbox.sql makes them."""

from dataclasses import dataclass, replace
from datetime import datetime

from crewline.core.cursors import decode_cursor
from crewline.core.kinds import InboxReason
from crewline.store.accounts.callers import Caller
from crewline.store.channels import channels
from crewline.store.database import Db
from crewline.store.paging import Listing, Page, Window, fetch_page
from crewline.store.records import reader
from crewline.store.rows import Account, read_account

COUNTED_AT_MOST = 1_000


@dataclass(slots=True)
class InboxItem:
    sender: Account
    id: int
    reason: str
    created_at: datetime
    message_id: int | None
    ask_id: int | None
    notice: str | None
    work_item_id: int | None
    cause: str | None  # of a STALLED item: the id of its stall, or a word for another cause


@dataclass(slots=True)
class Receipt:
    account: Account
    reason: str
    state: str
    acknowledged_at: datetime | None


_read_item = reader(InboxItem, sender=read_account)
_read_receipt = reader(Receipt, account=read_account)


def listing(reasons: list[InboxReason] | None) -> Listing[InboxItem]:
    """For counting, and for finding an item by its id. `page` reads it in order."""
    shown = """inbox_queues($caller, $reasons) queue, LATERAL (
        SELECT * FROM queued_items($caller, queue.reason, queue.source_id) {}) item"""
    counted = f"SELECT FROM {shown.format('OFFSET 0')} LIMIT {COUNTED_AT_MOST}"
    return Listing(
        "inbox",
        """profile(from_id) AS sender, id, item.reason, created_at, message_id, ask_id, notice,
            work_item_id, cause""",
        f"{shown.format('')} WHERE true",
        {"item.id": int},
        _read_item,
        {"reasons": list(InboxReason) if reasons is None else reasons},
        total=f"SELECT count(*) FROM ({counted}) counted",
    )


async def page(
    db: Db, caller: Caller, reasons: list[InboxReason] | None, window: Window
) -> Page[InboxItem]:
    whole = listing(reasons)
    [after] = [0] if window.cursor is None else decode_cursor(whole.name, window.cursor, [int])
    front = replace(
        whole,
        source="inbox_front($caller, $reasons, $after, $most) item WHERE true",
        values=whole.values | {"after": after, "most": window.size + 1},
    )
    return await fetch_page(db, caller, front, window)


async def acknowledge(db: Db, caller: Caller, ids: list[int]) -> int:
    count = await db.value(
        """
        SELECT count, CASE WHEN count > 0 THEN announce_inboxes(ARRAY[$caller::bigint], $caller) END
        FROM acknowledge_items($caller, $reasons, $ids) count
        """,
        ids=ids,
        caller=caller.id,
        reasons=list(InboxReason),
    )
    return int(count)


async def release_held(db: Db, caller: Caller, channel_id: int) -> int:
    await channels.lock(db, caller, channel_id)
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
        SELECT m.id, profile(item.account_id) AS account, item.reason, item.state,
            item.acknowledged_at
        FROM messages m
        LEFT JOIN LATERAL (SELECT * FROM receipts WHERE message_id = m.id OFFSET 0) item ON true
        WHERE m.id = ANY ($ids) AND m.author_id = $caller AND takes_part($caller, m.channel_id)
        ORDER BY item.item_id
        """,
        ids=message_ids,
        caller=caller.id,
    )
    found: dict[int, list[Receipt]] = {record["id"]: [] for record in records}
    for record in records:
        if record["account"]:
            found[record["id"]].append(_read_receipt(record))
    return found
