"""Changing an account's handle or display name, with all that is named after it."""

import asyncpg

from crewline.core.errors import denied, wrong_state
from crewline.core.event_kinds import EventKind
from crewline.core.names import handle_key
from crewline.store.accounts import accounts
from crewline.store.accounts.callers import Caller
from crewline.store.channels import agent_channels, direct_channels, group_changes
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.fleet import boards
from crewline.store.rows import Account


async def update(
    db: Db, caller: Caller, handle: str, new_handle: str | None, display_name: str | None
) -> Account:
    """A display name that is "", or was never more than the handle, becomes the handle."""
    caller.require_user("change a handle or a display name")
    before = await _lock_own(db, caller, handle)
    new_handle = new_handle or before.handle
    if before.built_in and new_handle != before.handle:
        raise wrong_state("@admin is built in, and keeps its handle: commands act as it.")
    if display_name is None and before.display_name != before.handle:
        display_name = before.display_name
    display_name = display_name or new_handle
    if (new_handle, display_name) == (before.handle, before.display_name):
        return before

    try:
        await db.rows(
            """
            UPDATE accounts SET handle = $handle, handle_key = $key, display_name = $display_name
            WHERE id = $account
            """,
            account=before.id,
            handle=new_handle,
            key=handle_key(new_handle),
            display_name=display_name,
        )
    except asyncpg.UniqueViolationError:
        raise accounts.handle_taken(new_handle) from None
    await emit(db, EventKind.ACCOUNT_CHANGED, [before.id], actor_id=caller.id)
    after = (await accounts.profiles(db, caller, [before.id]))[before.id]
    if after.handle != before.handle:
        await _follow_handle(db, caller, after, before.handle)
    return after


async def _lock_own(db: Db, caller: Caller, handle: str) -> Account:
    """Locks each organization that holds the handle, also one that a user has been removed from."""
    account = await accounts.require(db, caller, handle)
    if caller.id not in (account.id, account.owner_id):
        raise denied("You may rename only yourself and your own agents.")
    await db.rows(
        """
        SELECT FROM organizations WHERE id IN (
            SELECT organization_id FROM organization_members WHERE account_id = $account
            UNION SELECT organization_id FROM channel_groups WHERE owner_id = $account
            UNION SELECT organization_id FROM channels WHERE direct_ids @> ARRAY[$account::bigint])
        ORDER BY id FOR NO KEY UPDATE
        """,
        account=account.id,
    )
    locked = await accounts.require(db, caller, handle)
    if (locked.id, locked.owner_id) != (account.id, account.owner_id):
        raise wrong_state(f"@{account.handle} has just changed hands. Look again.")
    return locked


async def _follow_handle(db: Db, caller: Caller, account: Account, old_handle: str) -> None:
    await db.rows(
        """
        SELECT FROM channels WHERE agent_id = $account OR direct_ids @> ARRAY[$account::bigint]
        ORDER BY id FOR NO KEY UPDATE
        """,
        account=account.id,
    )
    await agent_channels.follow_handle(db, caller, account, old_handle)
    await direct_channels.follow_handle(db, caller, account.id)
    await group_changes.follow_handle(db, caller, account.id)
    await boards.follow_handle(db, caller, account, old_handle)
