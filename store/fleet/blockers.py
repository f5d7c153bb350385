"""Who among the visible agents is blocked, on whom, and since when."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from crewline.core.cycles import edges_on_cycles
from crewline.core.kinds import BlockerReason, HaltKind, TaskState, WaitingOn, WorkState
from crewline.core.names import handle_key
from crewline.store.accounts import accounts
from crewline.store.accounts.callers import Caller
from crewline.store.channels import channels
from crewline.store.database import Db
from crewline.store.fleet import leases, work_items
from crewline.store.fleet.boards import Board, read_board
from crewline.store.fleet.work_items import WorkItem
from crewline.store.rows import Account, Ask, read_ask


@dataclass(slots=True)
class AbsentAgent:
    handle: str
    retired: bool


@dataclass(slots=True)
class Blocker:
    agent: Account
    reason: BlockerReason
    on: list[Account]
    since: datetime
    what: str | None
    ref: str | None
    task_key: str | None = None
    ask: Ask | None = None
    work_item: WorkItem | None = None
    absent_agent: AbsentAgent | None = None
    in_cycle: bool = False


async def list_all(db: Db, caller: Caller) -> list[Blocker]:
    """Longest blocked first."""
    board_records = await db.rows(
        f"""
        SELECT b.agent, jsonb_path_query_array(b.tasks, '$[*] ? (exists(@.waiting[*]))') AS tasks,
            b.focus_task_key, b.halt, b.written_turn, b.written_at, b.agent_id
        FROM board_rows b JOIN accounts a ON a.id = b.agent_id
        WHERE a.retired_at IS NULL AND {accounts.SEEN_BY_CALLER}
            AND (b.halt IS NOT NULL OR b.tasks @? '$[*].waiting[*]')
        """,
        caller=caller.id,
    )
    ask_records = await db.rows(
        f"""
        SELECT row.*,
            ARRAY(SELECT named FROM unnest(ask.to_ids) named WHERE may_answer(ask, named))
                AS answerer_ids
        FROM asks ask JOIN ask_rows row USING (id) JOIN accounts author ON author.id = ask.author_id
        WHERE ask.state = 'PENDING' AND row.state = 'PENDING' AND author.kind = 'AGENT'
            AND {channels.joined_by_caller("ask.channel_id")}
        """,
        caller=caller.id,
    )
    boards = [read_board(record) for record in board_records]
    asks = [(read_ask(record), record["answerer_ids"]) for record in ask_records]
    agents = [board.agent for board in boards] + [ask.author for ask, _ in asks]
    owners = await accounts.profiles(db, caller, list({one.owner_id or 0 for one in agents}))
    waits = (wait for board in boards for task in board.tasks for wait in task.waiting)
    handles = list({handle_key(wait.agent) for wait in waits if wait.agent})
    named = await accounts.by_handle(db, caller, handles)
    retired = await db.column(
        "SELECT key FROM unnest($keys::text[]) key WHERE is_retired_handle($owner, key)",
        keys=[handle for handle in handles if handle not in named],
        owner=caller.owner_id,
    )

    blockers = [_from_ask(ask, ids, owners[ask.author.owner_id or 0]) for ask, ids in asks]
    for board in boards:
        blockers += _from_board(board, owners[board.agent.owner_id or 0], named, retired)
    blockers += await _from_work(db, caller)
    blockers += _from_leases(await leases.list_all(db, caller))
    circular = edges_on_cycles({(one.agent.id, on.id) for one in blockers for on in one.on})
    for blocker in blockers:
        blocker.in_cycle = any((blocker.agent.id, on.id) in circular for on in blocker.on)
    return sorted(blockers, key=lambda blocker: (blocker.since, blocker.agent.id))


def _from_ask(ask: Ask, answerer_ids: list[int], owner: Account) -> Blocker:
    """An ask that names nobody waits on its author's owner."""
    on = [named for named in ask.to if named.id in answerer_ids] or [owner]
    question = ask.questions[0].text
    return Blocker(ask.author, BlockerReason.ASK, on, ask.created_at, question, ask.ref, ask=ask)


def _from_board(
    board: Board, owner: Account, named: Mapping[str, Account], retired: list[str]
) -> Iterator[Blocker]:
    if (halt := board.halt) and halt.kind != HaltKind.DONE:
        since = datetime.fromisoformat(halt.since)
        yield Blocker(board.agent, BlockerReason.HALT, [owner], since, halt.reason, halt.ref)
    for task in board.tasks:
        for wait in task.waiting if task.state != TaskState.DONE else ():
            on = [owner] if wait.on == WaitingOn.OPERATOR else []
            absent = None
            if wait.on == WaitingOn.AGENT and (key := handle_key(wait.agent or "")):
                on = [named[key]] if key in named else []
                absent = None if on else AbsentAgent(key, key in retired)
            since = datetime.fromisoformat(wait.since)
            yield Blocker(
                board.agent,
                BlockerReason.WAITING,
                on,
                since,
                wait.what,
                wait.ref,
                task.key,
                absent_agent=absent,
            )


async def _from_work(db: Db, caller: Caller) -> list[Blocker]:
    """An agent that has items, but holds none and can claim none, waits for its oldest."""
    own = f"""
        FROM work_items w WHERE assignee_id = a.id AND {channels.joined_by_caller("channel_id")}
    """
    records = await db.rows(
        f"""
        SELECT item.* FROM accounts a, LATERAL (
            SELECT id {own} AND state = 'OPEN' ORDER BY state, id LIMIT 1
        ) oldest JOIN work_item_rows item USING (id)
        WHERE a.kind = 'AGENT' AND a.retired_at IS NULL AND {accounts.SEEN_BY_CALLER}
            AND NOT EXISTS (SELECT {own} AND state = 'CLAIMED' OFFSET 0)
            AND NOT EXISTS (SELECT {own} AND is_ready(w) OFFSET 0)
        """,
        caller=caller.id,
    )
    items = [work_items.read_item(record) for record in records]
    earlier = await work_items.earlier(db, caller, [item.id for item in items])
    blockers = []
    for item in items:
        awaited = [one for one in earlier[item.id] if one.state != WorkState.DONE]
        if not (agent := item.assignee) or not awaited:
            continue
        # Only a creator, or a user, can reopen an item that has failed or was cancelled.
        able = [
            one.assignee if one.state in (WorkState.OPEN, WorkState.CLAIMED) else one.created_by
            for one in awaited
        ]
        on = list({one.id: one for one in able if one and one.id != agent.id}.values())
        what = "; ".join(f"{one.title} ({one.state.lower()})" for one in awaited[:3])
        what += f"; and {len(awaited) - 3} more" * (len(awaited) > 3)
        blockers.append(
            Blocker(agent, BlockerReason.WORK, on, item.updated_at, what, None, work_item=item)
        )
    return blockers


def _from_leases(seen: list[leases.Lease]) -> Iterator[Blocker]:
    for lease in seen:
        if not lease.granted and lease.holder.owner_id:
            ahead = {one.holder.id: one.holder for one in seen if one.id in lease.behind_ids}
            what = f"{lease.scope}: {', '.join(lease.paths)}"
            on = list(ahead.values())
            yield Blocker(lease.holder, BlockerReason.LEASE, on, lease.created_at, what, None)
