"""Who may change a work item, and how. migrations/rules/93_work.sql does all that follows."""

import hmac
from dataclasses import dataclass, replace
from datetime import timedelta

import orjson

from crewline.core.errors import denied, invalid, not_found, taken, wrong_state
from crewline.core.kinds import WorkChangeKind, WorkState
from crewline.core.search_index import index_words
from crewline.store.accounts import accounts, wallets
from crewline.store.accounts.callers import Caller
from crewline.store.channels import channels
from crewline.store.database import Db
from crewline.store.fleet import work_items
from crewline.store.fleet.work_items import WorkItem
from crewline.store.rows import Account

_SILENT_CLAIM = "state = 'CLAIMED' AND hold_ends_at(assignee_id, updated_at, $limit) <= clock()"
_LOSSES = (WorkChangeKind.FREED, WorkChangeKind.REASSIGNED, WorkChangeKind.CANCELLED)


@dataclass(slots=True)
class Fields:
    """What a request gives. None leaves a field as it is, and "" clears it."""

    title: str | None = None
    description: str | None = None
    assignee: str | None = None
    after: list[int] | None = None
    state: WorkState | None = None
    note: str | None = None


@dataclass(slots=True)
class IdempotencyKey:
    key: str
    request_hash: bytes

    @staticmethod
    def of(key: str, secret: bytes, *request: object) -> "IdempotencyKey":
        return IdempotencyKey(key, hmac.digest(secret, orjson.dumps(request), "sha256"))


async def create(
    db: Db, caller: Caller, channel_id: int, fields: Fields, key: IdempotencyKey | None
) -> WorkItem:
    await channels.lock(db, caller, channel_id)
    if first_try := await _repeated(db, caller, key):
        return first_try
    assignee = await _participant(db, caller, channel_id, fields.assignee)
    item_id = await db.value(
        """
        INSERT INTO work_items
            (channel_id, created_by_id, created_at, updated_at, state, title, title_words)
        VALUES ($channel, $caller, clock(), clock(), 'OPEN', '', '') RETURNING id
        """,
        channel=channel_id,
        caller=caller.id,
    )
    item = _edited(await _reload(db, item_id), fields)
    item.assignee = assignee
    await _set_dependencies(db, caller, item, fields.after)
    return await _save(db, caller, item, WorkChangeKind.CREATED, None, key)


async def claim(
    db: Db, caller: Caller, item_id: int | None, channel_id: int | None, key: IdempotencyKey | None
) -> WorkItem | None:
    if item_id is not None:
        if channel_id not in (None, (await _lock(db, caller, item_id)).channel_id):
            raise not_found("The work item")
    elif channel_id is not None:
        await channels.lock(db, caller, channel_id)
    else:
        channel_id = await _lock_channel_with_ready_item(db, caller, key)
    if first_try := await _repeated(db, caller, key):
        if first_try.state == WorkState.OPEN or not _is_assigned(first_try, caller):
            raise wrong_state(
                f"This idempotencyKey claimed an item that you no longer hold. {_status(first_try)}"
            )
        return first_try
    item_id = item_id or await db.value(
        "SELECT next_ready_item($caller, $channel)", caller=caller.id, channel=channel_id
    )
    return (
        None if item_id is None else await _take(db, caller, await _reload(db, item_id), None, key)
    )


async def update(
    db: Db, caller: Caller, item_id: int, fields: Fields, key: IdempotencyKey | None
) -> WorkItem:
    item = await _lock(db, caller, item_id)
    if first_try := await _repeated(db, caller, key):
        return first_try
    if fields.state == WorkState.CLAIMED:
        return await _take(db, caller, item, fields.note, key)
    if item.state == WorkState.DONE:
        raise wrong_state(f"{_status(item)} That is final: add a new item for what is left.")

    changed = _edited(item, fields)
    if changed != item or fields.after is not None:
        _require_manager(caller, item, "edit it")
    is_edited = await _set_dependencies(db, caller, item, fields.after) or changed != item
    if fields.state in (WorkState.DONE, WorkState.FAILED, WorkState.CANCELLED):
        kind = await _end(db, caller, changed, fields.state)
    elif fields.state == WorkState.OPEN or fields.assignee is not None:
        kind = await _pass_on(db, caller, changed, fields)
    else:
        kind = WorkChangeKind.EDITED
        if not (_is_assigned(item, caller) or _manages(caller, item)):
            await _refuse_other_holder(db, caller, item, "write a note on it")
    if (changed.state, changed.assignee) == (item.state, item.assignee):
        if not is_edited and fields.note in (None, item.note):
            raise wrong_state(f"That changes nothing. {_status(item)}")
        kind = WorkChangeKind.EDITED
    return await _save(db, caller, changed, kind, fields.note, key)


async def silent_claims(db: Db) -> list[int]:
    sql = f"SELECT id FROM work_items WHERE {_SILENT_CLAIM}"
    return await db.column(sql, limit=timedelta(seconds=db.settings.silence_limit_seconds))


async def free_if_silent(db: Db, item_id: int) -> None:
    await db.rows(
        """
        SELECT FROM channels WHERE id = (SELECT channel_id FROM work_items WHERE id = $item)
        FOR NO KEY UPDATE
        """,
        item=item_id,
    )
    await db.rows(
        f"""
        SELECT free_work_item(w, 'was silent for too long') FROM work_items w
        WHERE id = $item AND {_SILENT_CLAIM}
        """,
        item=item_id,
        limit=timedelta(seconds=db.settings.silence_limit_seconds),
    )


async def _lock_channel_with_ready_item(
    db: Db, caller: Caller, key: IdempotencyKey | None
) -> int | None:
    """Of the caller's channels, the one with the oldest. All that have one are locked, in order.

    So if others take the items there meanwhile, the next channel's are still found.
    """
    if key:  # repeats that race may otherwise lock different channels
        lock = "SELECT pg_advisory_xact_lock(hashtextextended($key, $caller))"
        await db.rows(lock, key=key.key, caller=caller.id)
    candidates = await db.column(
        """
        SELECT id FROM channels
        WHERE id = ANY (ARRAY(
            SELECT channel_id FROM participants
            WHERE account_id = $caller AND next_ready_item($caller, channel_id) IS NOT NULL))
            AND NOT archived
        ORDER BY id FOR NO KEY UPDATE
        """,
        caller=caller.id,
    )
    found: int | None = await db.value(
        """
        SELECT id FROM unnest($channels::bigint[]) id WHERE takes_part($caller, id)
        ORDER BY next_ready_item($caller, id) LIMIT 1
        """,
        channels=candidates,
        caller=caller.id,
    )
    return found


async def _take(
    db: Db, caller: Caller, item: WorkItem, note: str | None, key: IdempotencyKey | None
) -> WorkItem:
    if item.state == WorkState.CLAIMED and _is_assigned(item, caller):
        return item
    if not item.ready or (item.assignee and not _is_assigned(item, caller)):
        raise wrong_state(f"{_status(item)} You cannot claim it now.")
    item.state = WorkState.CLAIMED
    item.assignee = (await accounts.profiles(db, caller, [caller.id]))[caller.id]
    return await _save(db, caller, item, WorkChangeKind.CLAIMED, note, key)


async def _end(db: Db, caller: Caller, item: WorkItem, state: WorkState) -> WorkChangeKind:
    if state == WorkState.CANCELLED:
        _require_manager(caller, item, "cancel it")
        if item.state == WorkState.CANCELLED:
            raise wrong_state(_status(item))
    elif item.state != WorkState.CLAIMED:
        raise wrong_state(
            f"{_status(item)} Only one who holds a claim on it can finish or fail it."
        )
    elif not _is_assigned(item, caller):
        await _refuse_other_holder(db, caller, item, "finish or fail it")
    item.state = state
    return WorkChangeKind(state)


async def _pass_on(db: Db, caller: Caller, item: WorkItem, fields: Fields) -> WorkChangeKind:
    """Makes the item OPEN, for the assignee in `fields` or for anybody."""
    if item.state in (WorkState.FAILED, WorkState.CANCELLED):
        if fields.state is None:
            raise wrong_state(f"{_status(item)} Set its state to OPEN to reopen it.")
        if not _manages(caller, item):
            raise wrong_state(f"{_status(item)} Only its creator or a user may reopen it.")
        kind = WorkChangeKind.REOPENED
    elif _is_assigned(item, caller):
        kind = WorkChangeKind.HANDED_OVER if fields.assignee else WorkChangeKind.RELEASED
    else:
        # A late release by an agent that also made the item must not take it from the next holder.
        is_late = caller.is_agent and fields.assignee is None and await _has_lost(db, caller, item)
        if is_late or not _manages(caller, item):
            await _refuse_other_holder(db, caller, item, "release it or hand it over")
        kind = WorkChangeKind.REASSIGNED
    item.state = WorkState.OPEN
    item.assignee = await _participant(db, caller, item.channel_id, fields.assignee)
    return kind


async def _set_dependencies(
    db: Db, caller: Caller, item: WorkItem, after_ids: list[int] | None
) -> bool:
    """False if they are as they were."""
    values = {"item": item.id, "after": after_ids}
    present = "SELECT after_id FROM work_dependencies WHERE item_id = $item"
    if after_ids is None or set(after_ids) == set(await db.column(present, **values)):
        return False
    earlier = await work_items.lookup.visible(db, caller, after_ids)
    if len(earlier) < len(after_ids):
        raise not_found("A work item in after")
    if any(one.channel_id != item.channel_id for one in earlier.values()):
        raise invalid("after must name work items of the same channel.")
    if item.id in after_ids or await db.value(
        "SELECT true FROM items_after($item) later WHERE later = ANY ($after) LIMIT 1", **values
    ):
        raise wrong_state(f"That makes a cycle: work item {item.id} would come after itself.")
    if item.state == WorkState.CLAIMED:
        raise wrong_state(f"{_status(item)} Release it before you change what it comes after.")
    await db.rows("DELETE FROM work_dependencies WHERE item_id = $item", **values)
    await db.rows("INSERT INTO work_dependencies SELECT $item, unnest($after::bigint[])", **values)
    return True


async def _save(
    db: Db,
    caller: Caller,
    item: WorkItem,
    kind: WorkChangeKind,
    note: str | None,
    key: IdempotencyKey | None,
) -> WorkItem:
    """A claim or an edit keeps the last note, so that a handover's is there for the next holder."""
    keeps_note = note is None and kind in (WorkChangeKind.CLAIMED, WorkChangeKind.EDITED)
    await db.rows(
        """
        WITH saved AS (
            UPDATE work_items w SET state = $state, assignee_id = $assignee, title = $title,
                title_words = $title_words::text::tsvector, description = $description,
                note = $kept_note, updated_at = clock(),
                unfinished_before = (
                    SELECT count(*) FROM work_dependencies
                    WHERE item_id = $item
                        AND (SELECT state FROM work_items WHERE id = after_id) <> 'DONE')
            FROM work_items former WHERE w.id = $item AND former.id = $item
            RETURNING former)
        SELECT refuse_if_archived((SELECT archived FROM channels WHERE id = $channel)),
            record_work_change(former, $kind, $caller, $note, $note_words, $guard_limit)
        FROM saved
        """,
        item=item.id,
        channel=item.channel_id,
        state=item.state,
        assignee=item.assignee and item.assignee.id,
        title=item.title,
        title_words=index_words([item.title]),
        description=item.description,
        kept_note=item.note if keeps_note else note,
        kind=kind,
        caller=caller.id,
        note=note,
        note_words=note and index_words([note]),
        guard_limit=db.settings.loop_guard_items,
    )
    if key and not await db.value(
        """
        INSERT INTO work_idempotency_keys VALUES ($caller, $key, $hash, $item)
        ON CONFLICT DO NOTHING RETURNING true
        """,
        caller=caller.id,
        key=key.key,
        hash=key.request_hash,
        item=item.id,
    ):
        raise _key_is_taken()
    await wallets.charge(db, caller)
    return await _reload(db, item.id)


async def _repeated(db: Db, caller: Caller, key: IdempotencyKey | None) -> WorkItem | None:
    """The item of the request's first try, as it is now."""
    if key is None:
        return None
    first_try = await db.row(
        "SELECT * FROM work_idempotency_keys WHERE account_id = $caller AND key = $key",
        caller=caller.id,
        key=key.key,
    )
    if first_try is None:
        return None
    if first_try["request_hash"] != key.request_hash:
        raise _key_is_taken()
    if item := await work_items.find(db, caller, first_try["item_id"]):
        return item
    raise taken("Retention has removed the work item with this idempotencyKey. Use a new key.")


def _key_is_taken() -> Exception:
    return taken("This idempotencyKey was used for another request. Use a new key.")


async def _lock(db: Db, caller: Caller, item_id: int) -> WorkItem:
    await db.rows(
        """
        SELECT lock_channel(
            $caller, (SELECT channel_id FROM work_items WHERE id = $item), 'The work item')
        """,
        caller=caller.id,
        item=item_id,
    )
    return await _reload(db, item_id)


async def _reload(db: Db, item_id: int) -> WorkItem:
    if item := (await work_items.lookup.unchecked(db, [item_id])).get(item_id):
        return item
    raise not_found("The work item")  # retention took it during the wait for the lock


async def _participant(
    db: Db, caller: Caller, channel_id: int, handle: str | None
) -> Account | None:
    if not handle:
        return None
    account = await accounts.require(db, caller, handle)
    if not await db.value("SELECT takes_part($id, $channel)", id=account.id, channel=channel_id):
        raise wrong_state(f"@{account.handle} takes no part in the channel. Add it there first.")
    return account


def _edited(item: WorkItem, fields: Fields) -> WorkItem:
    description = item.description if fields.description is None else fields.description or None
    return replace(item, title=fields.title or item.title, description=description)


def _is_assigned(item: WorkItem, caller: Caller) -> bool:
    return item.assignee is not None and item.assignee.id == caller.id


def _manages(caller: Caller, item: WorkItem) -> bool:
    return not caller.is_agent or item.created_by.id == caller.id


def _require_manager(caller: Caller, item: WorkItem, action: str) -> None:
    if not _manages(caller, item):
        raise denied(f"Only the item's creator, @{item.created_by.handle}, or a user may {action}.")


async def _has_lost(db: Db, caller: Caller, item: WorkItem) -> bool:
    return bool(
        await db.value(
            """
            SELECT true FROM work_changes
            WHERE item_id = $item AND former_assignee_id = $caller AND kind = ANY ($losses) LIMIT 1
            """,
            item=item.id,
            caller=caller.id,
            losses=_LOSSES,
        )
    )


async def _refuse_other_holder(db: Db, caller: Caller, item: WorkItem, action: str) -> None:
    if await _has_lost(db, caller, item):
        raise wrong_state(f"{_status(item)} It is no longer yours, so stop work on it.")
    raise denied(f"{_status(item)} Only its holder may {action}.")


def _status(item: WorkItem) -> str:
    status = f"Work item {item.id} is {item.state}"
    if item.assignee and item.state != WorkState.CANCELLED:
        status += f" {'for' if item.state == WorkState.OPEN else 'by'} @{item.assignee.handle}"
    if item.state == WorkState.OPEN and not item.ready:
        status += ", and comes after items that are not DONE"
    return f"{status}."
