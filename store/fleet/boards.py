"""Agents' boards: writing one's own, and listing those of visible agents."""

from dataclasses import dataclass
from datetime import datetime

from crewline.core.boards import Contents, Halt, Patch, Task, patched
from crewline.core.event_kinds import EventKind
from crewline.core.kinds import HaltKind
from crewline.core.names import fold, handle_key, handle_keys
from crewline.store.accounts import accounts, wallets
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.lookups import Lookup
from crewline.store.paging import Listing, Window, fetch_page
from crewline.store.records import each, reader
from crewline.store.rows import Account, read_account

MAX_BOARDS = 100


@dataclass(slots=True)
class Board(Contents):
    agent: Account
    written_turn: int | None
    written_at: datetime | None


@dataclass(slots=True)
class BoardView:
    board: Board
    matching_task_keys: list[str]
    stale: bool


read_board = reader(Board, tasks=each(Task.of), halt=lambda halt: Halt(**halt), agent=read_account)
lookup = Lookup(
    "board_rows", read_board, key="agent_id", visible_if="sees_account($caller, agent_id)"
)


def listing(
    *,
    handles: list[str] | None = None,
    text: str | None = None,
    ref: str | None = None,
    waiting: str | None = None,
    state: str | None = None,
    halt: str | None = None,
) -> Listing[BoardView]:
    task_filters = {
        "text": fold(text or "") or None,
        "ref": ref,
        "waiting": waiting,
        "state": state,
    }
    matching_tasks = """
        SELECT task ->> 'key' FROM jsonb_array_elements(b.tasks) task
        WHERE ($text::text IS NULL OR strpos(task ->> 'folded_text', $text) > 0)
            AND ($ref::text IS NULL OR task -> 'all_refs' ? $ref)
            AND ($waiting::text IS NULL
                OR task -> 'waiting' @> jsonb_build_array(jsonb_build_object('on', $waiting)))
            AND ($state::text IS NULL OR task ->> 'state' = $state)
    """
    found = Listing(
        "boards",
        f"""
        b AS board, ARRAY({matching_tasks}) AS matching_task_keys,
        coalesce(b.written_at, a.created_at) <= clock() - interval '30 minutes'
            AND (SELECT presence = 'WORKING' FROM roster_rows WHERE agent_id = a.id) AS stale
        """,
        f"""
        accounts a JOIN board_rows b ON b.agent_id = a.id
        WHERE a.retired_at IS NULL AND {accounts.SEEN_BY_CALLER}
        """,
        {"a.handle_key": str},
        reader(BoardView, board=read_board),
        dict(task_filters),
    )
    if any(task_filters.values()):
        found.where(f"EXISTS ({matching_tasks})")
    if handles:
        found.where("a.handle_key = ANY ($handles)", handles=handle_keys(handles))
    found.where_given("b.halt ->> 'kind' = $halt", halt=halt)
    return found


async def view(db: Db, caller: Caller, agent: Account) -> BoardView:
    only = listing(handles=[handle_key(agent.handle)])
    return (await fetch_page(db, caller, only, Window(1))).nodes[0]


async def update(db: Db, caller: Caller, patch: Patch) -> Board:
    """The caller is an agent."""
    now = await db.value(
        "SELECT clock() FROM boards WHERE agent_id = $caller FOR NO KEY UPDATE", caller=caller.id
    )
    board = (await lookup.unchecked(db, [caller.id]))[caller.id]
    after = patched(board, patch, now)
    if patch.automatic and after == Contents(board.tasks, board.focus_task_key, board.halt):
        return board
    if not patch.automatic:
        board.written_at = now
        board.written_turn = board.written_turn if patch.turn is None else patch.turn
    await db.rows(
        """
        UPDATE boards SET tasks = $tasks, focus_task_key = $focus, halt = $halt,
            written_turn = $turn, written_at = $at
        WHERE agent_id = $caller
        """,
        caller=caller.id,
        tasks=after.tasks,
        focus=after.focus_task_key,
        halt=after.halt,
        turn=board.written_turn,
        at=board.written_at,
    )
    await emit(db, EventKind.BOARD_CHANGED, [caller.id], actor_id=caller.id)
    if after.halt != board.halt:
        await _tell_owner(db, caller, after.halt)
    await wallets.charge(db, caller)
    board.tasks, board.focus_task_key, board.halt = after.tasks, after.focus_task_key, after.halt
    return board


async def follow_handle(db: Db, caller: Caller, account: Account, old_handle: str) -> None:
    """Waits name an account by handle. Those of agents that see it go on meaning it."""
    old = handle_key(old_handle)
    waiters = await db.column(
        """
        SELECT agent_id FROM boards
        WHERE agent_id IN (SELECT viewer_id FROM visible_accounts WHERE account_id = $account)
            AND EXISTS (
                SELECT FROM jsonb_path_query(tasks, '$[*].waiting[*]') wait
                WHERE lower(wait ->> 'agent') = $old)
        ORDER BY agent_id FOR NO KEY UPDATE
        """,
        account=account.id,
        old=old,
    )
    for waiter, board in (await lookup.unchecked(db, waiters)).items():
        for wait in (wait for task in board.tasks for wait in task.waiting):
            if wait.agent and handle_key(wait.agent) == old:
                wait.agent = account.handle
        change = "UPDATE boards SET tasks = $tasks WHERE agent_id = $waiter"
        await db.rows(change, tasks=board.tasks, waiter=waiter)
    await emit(db, EventKind.BOARD_CHANGED, waiters, actor_id=caller.id)


async def close(db: Db, caller: Caller, agent_ids: list[int]) -> None:
    """At retirement. The locks wait for patches under way, so that their halts go too."""
    await db.rows(
        "SELECT FROM boards WHERE agent_id = ANY ($agents) ORDER BY agent_id FOR NO KEY UPDATE",
        agents=agent_ids,
    )
    await _withdraw_halts(db, caller, agent_ids)


async def _withdraw_halts(db: Db, caller: Caller, agent_ids: list[int]) -> None:
    """For agents of the caller's owner set."""
    await db.rows(
        """
        WITH withdrawn AS (
            UPDATE inbox_items SET state = 'WITHDRAWN'
            WHERE account_id = $owner AND state = 'UNREAD' AND reason = 'HALT'
                AND from_id = ANY ($agents)
            RETURNING account_id)
        SELECT announce_inboxes(ARRAY(TABLE withdrawn), $caller)
        """,
        owner=caller.owner_id,
        caller=caller.id,
        agents=agent_ids,
    )


async def _tell_owner(db: Db, caller: Caller, halt: Halt | None) -> None:
    await _withdraw_halts(db, caller, [caller.id])
    if halt and halt.kind != HaltKind.DONE:
        await db.rows(
            "SELECT put_items(items_for(ARRAY[$owner::bigint], 'HALT', $caller, NULL, NULL, NULL))",
            owner=caller.owner_id,
            caller=caller.id,
        )
