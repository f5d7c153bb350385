"""Inbox items that a handler keeps failing on. They wait for the owner, and hold up no others."""

from dataclasses import dataclass
from datetime import datetime

from crewline.core.kinds import InboxReason
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.paging import Listing
from crewline.store.records import reader
from crewline.store.rows import Account, read_account

# The accounts whose items the caller looks after: itself, and the agents that it owns or is above.
_LOOKED_AFTER = """
    SELECT id FROM accounts
    WHERE owner_id = $owner AND retired_at IS NULL AND sees_account($caller, id)
        AND ($caller IN (id, owner_id) OR $caller = ANY (lineage))
"""


@dataclass(slots=True)
class SetAsideItem:
    account: Account
    sender: Account
    id: int
    reason: str
    created_at: datetime
    message_id: int | None
    problem: str


_read_item = reader(SetAsideItem, account=read_account, sender=read_account)


def listing(caller: Caller) -> Listing[SetAsideItem]:
    return Listing(
        "setAsideItems",
        """profile(account_id) AS account, profile(from_id) AS sender, item.id, reason, created_at,
            message_id, cause AS problem""",
        f"inbox_items item WHERE state = 'SET_ASIDE' AND account_id IN ({_LOOKED_AFTER})",
        {"item.id": int},
        _read_item,
        {"owner": caller.owner_id},
    )


async def set_aside(db: Db, caller: Caller, ids: list[int], problem: str) -> int:
    reasons = await db.column(
        """
        UPDATE inbox_items item SET state = 'SET_ASIDE', cause = $problem
        WHERE account_id = $caller AND state = 'UNREAD' AND id = ANY ($ids) AND inbox_shows(item)
        RETURNING reason
        """,
        caller=caller.id,
        ids=ids,
        problem=problem,
    )
    if reasons:
        both = [caller.id, caller.owner_id]
        await db.rows("SELECT announce_inboxes($both, $caller)", both=both, caller=caller.id)
    # A user's own handler may fail on the notice too, which must not make another.
    if any(caller.is_agent or reason != InboxReason.STALLED for reason in reasons):
        await db.rows(
            "SELECT report_stall($owner, $caller, 'SET_ASIDE', $sentence)",
            owner=caller.owner_id,
            caller=caller.id,
            sentence=f"@{caller.handle} kept failing on an inbox item, and has set it aside."
            f" {problem}",
        )
    return len(reasons)


async def settle(db: Db, caller: Caller, ids: list[int], retry: bool) -> int:
    settled = await db.column(
        f"""
        UPDATE inbox_items SET cause = NULL,
            state = CASE WHEN $retry THEN 'UNREAD' ELSE 'WITHDRAWN' END
        WHERE state = 'SET_ASIDE' AND id = ANY ($ids) AND account_id IN ({_LOOKED_AFTER})
            AND (account_id <> $caller OR $caller = $owner)
        RETURNING id
        """,
        caller=caller.id,
        owner=caller.owner_id,
        ids=ids,
        retry=retry,
    )
    return len(settled)


async def discard_all(db: Db, account_ids: list[int]) -> None:
    await db.rows(
        """
        UPDATE inbox_items SET state = 'WITHDRAWN'
        WHERE account_id = ANY ($ids) AND state = 'SET_ASIDE'
        """,
        ids=account_ids,
    )
