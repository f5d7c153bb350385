"""Reading and acknowledging inbox items. migrations/rules/60_inbox.sql makes them."""

from dataclasses import dataclass
from datetime import datetime

from crewline.core.kinds import InboxReason
from crewline.store.accounts.callers import Caller
from crewline.store.channels import channels
from crewline.store.database import Db
from crewline.store.paging import Listing
from crewline.store.records import reader
from crewline.store.rows import Account, read_account

_SHOWN = "item.account_id = $caller AND inbox_shows(item)"


@dataclass(slots=True)
class InboxItem:
    sender: Account
    id: int
    reason: str
    created_at: datetime
    message_id: int | None
    ask_id: int | None
    notice: str | None


@dataclass(slots=True)
class Receipt:
    account: Account
    reason: str
    state: str
    acknowledged_at: datetime | None


_read_item = reader(InboxItem, sender=read_account)
_read_receipt = reader(Receipt, account=read_account)


def listing(reasons: list[InboxReason] | None) -> Listing[InboxItem]:
    found = Listing(
        "inbox",
        "profile(from_id) AS sender, id, reason, created_at, message_id, ask_id, notice",
        f"inbox_items item WHERE {_SHOWN}",
        {"item.id": int},
        _read_item,
    )
    found.where_given("item.reason = ANY ($reasons)", reasons=reasons)
    return found


async def acknowledge(db: Db, caller: Caller, ids: list[int]) -> int:
    count = await db.value(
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
        FROM messages m LEFT JOIN inbox_items item
            ON item.message_id = m.id AND item.reason NOT IN ('ANSWER', 'LOOP_GUARD')
        WHERE m.id = ANY ($ids) AND m.author_id = $caller AND takes_part($caller, m.channel_id)
        ORDER BY item.id
        """,
        ids=message_ids,
        caller=caller.id,
    )
    found: dict[int, list[Receipt]] = {record["id"]: [] for record in records}
    for record in records:
        if record["account"]:
            found[record["id"]].append(_read_receipt(record))
    return found
