"""Reading work items. `work_changes` writes them.

An item and all that it comes after are in one channel, so that channel's lock makes a claim atomic
and keeps cycles out. Each item counts the unfinished ones before it, so the ready ones are a
stretch of an index, and a claim costs the same however many items there are.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from asyncpg import Record

from crewline.core.kinds import WorkState
from crewline.core.names import handle_key
from crewline.store.accounts.callers import Caller
from crewline.store.channels import channels
from crewline.store.database import Db
from crewline.store.lookups import FOR_PARTICIPANTS, Lookup
from crewline.store.paging import Listing
from crewline.store.records import reader
from crewline.store.rows import Account, read_account

T = TypeVar("T")


@dataclass(slots=True)
class WorkItem:
    id: int
    channel_id: int
    title: str
    description: str | None
    state: str
    ready: bool
    created_by: Account
    assignee: Account | None
    note: str | None
    created_at: datetime
    updated_at: datetime


@dataclass(slots=True)
class WorkChange:
    kind: str
    actor: Account | None
    assignee: Account | None
    note: str | None
    at: datetime


read_item = reader(WorkItem, created_by=read_account, assignee=read_account)
_read_change = reader(WorkChange, actor=read_account, assignee=read_account)
lookup = Lookup("work_item_rows", read_item, visible_if=FOR_PARTICIPANTS)


async def find(db: Db, caller: Caller, item_id: int) -> WorkItem | None:
    return (await lookup.visible(db, caller, [item_id])).get(item_id)


def listing(
    *,
    channel_id: int | None = None,
    states: list[WorkState] | None = None,
    assignee: str | None = None,
    ready: bool | None = None,
    newest_first: bool = False,
) -> Listing[WorkItem]:
    found = Listing(
        "work_items",
        f"{lookup.subquery('w.id')} AS item",
        f"work_items w WHERE {channels.joined_by_caller('w.channel_id')}",
        {"w.id": int},
        lambda record: read_item(record["item"]),
        descending=newest_first,
    )
    found.where_given("w.channel_id = $channel", channel=channel_id)
    if states is not None:
        # Written out, so that each choice gets a plan with the index that suits it.
        chosen = ", ".join(f"'{state}'" for state in WorkState if state in states)
        found.where(f"w.state IN ({chosen or 'NULL'})")
    if assignee is not None:
        found.where(
            """w.assignee_id = (
                SELECT id FROM accounts WHERE handle_key = $assignee AND retired_at IS NULL)""",
            assignee=handle_key(assignee),
        )
    if ready is not None:
        found.where(f"{'' if ready else 'NOT'} (w.state = 'OPEN' AND w.unfinished_before = 0)")
    return found


async def earlier(db: Db, caller: Caller, item_ids: list[int]) -> dict[int, list[WorkItem]]:
    """Those that each item comes after."""
    sql = """
        SELECT * FROM work_item_rows
        WHERE id = ANY (ARRAY(SELECT after_id FROM work_dependencies WHERE item_id = item.id))
        ORDER BY id
    """
    return await _for_each(db, caller, item_ids, sql, read_item)


async def history(db: Db, caller: Caller, item_ids: list[int]) -> dict[int, list[WorkChange]]:
    sql = """
        SELECT kind, profile(actor_id) AS actor, profile(assignee_id) AS assignee, note, at
        FROM (SELECT * FROM work_changes WHERE item_id = item.id ORDER BY id DESC LIMIT 50) latest
        ORDER BY id
    """
    return await _for_each(db, caller, item_ids, sql, _read_change)


async def offered_to(db: Db, caller: Caller, item_ids: list[int]) -> dict[int, list[Account]]:
    sql = """
        SELECT p.* FROM inbox_items i JOIN profiles p ON p.id = i.account_id
        WHERE i.work_item_id = item.id AND i.is_offer AND i.state = 'UNREAD' ORDER BY p.id
    """
    return await _for_each(db, caller, item_ids, sql, read_account)


async def in_hand(db: Db, caller: Caller, account_ids: list[int]) -> dict[int, list[WorkItem]]:
    """Up to 20 for each account: those that it holds, then the open ones assigned to it."""
    records = await db.rows(
        f"""
        SELECT account, item.* FROM unnest($accounts::bigint[]) account, LATERAL (
            SELECT id, state FROM work_items
            WHERE assignee_id = account AND state IN ('CLAIMED', 'OPEN')
                AND {channels.joined_by_caller("channel_id")}
            ORDER BY state, id LIMIT 20
        ) first JOIN work_item_rows item USING (id)
        ORDER BY first.state, id
        """,
        accounts=account_ids,
        caller=caller.id,
    )
    return _grouped(account_ids, records, "account", read_item)


async def _for_each(
    db: Db, caller: Caller, item_ids: list[int], sql: str, read: Callable[[Record], T]
) -> dict[int, list[T]]:
    """The rows of `sql`, which may use `item.id`. There are none for a hidden item."""
    records = await db.rows(
        f"""
        SELECT item.id AS of_item, found.* FROM work_items item, LATERAL ({sql} OFFSET 0) found
        WHERE item.id = ANY ($ids) AND takes_part($caller, item.channel_id)
        """,
        ids=item_ids,
        caller=caller.id,
    )
    return _grouped(item_ids, records, "of_item", read)


def _grouped(
    ids: list[int], records: list[Record], key: str, read: Callable[[Record], T]
) -> dict[int, list[T]]:
    found: dict[int, list[T]] = {id: [] for id in ids}
    for record in records:
        found[record[key]].append(read(record))
    return found
