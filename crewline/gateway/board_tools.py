"""Tools for boards and the roster."""

from typing import Annotated, Literal

from crewline.client.enums import HALT_KIND, ROSTER_SCOPE, TASK_STATE, WAITING_ON
from crewline.client.requests import Json
from crewline.client.types import BoardFilter, BoardPatch, TaskPatch, WaitingInput
from crewline.core.errors import invalid
from crewline.core.names import fold
from crewline.gateway import operations
from crewline.gateway.declare import (
    AnyCase,
    Arguments,
    BlankClears,
    Call,
    Listed,
    Strings,
    Tool,
    about,
)
from crewline.presentation import accounts, compact, fleet

State = Annotated[Literal["active", "blocked", "waiting", "parked", "done"], AnyCase]
WaitsOn = Annotated[Literal["operator", "agent", "external"], AnyCase]


class Waiting(Arguments):
    on: WaitsOn
    agent: str | None = None
    what: str | None = None
    ref: str | None = None

    def as_input(self) -> WaitingInput:
        return {
            "on": WAITING_ON.parse(self.on),
            "agent": self.agent,
            "what": self.what,
            "ref": self.ref,
        }


class Task(Arguments):
    key: str
    title: Annotated[str | None, about("Needed for a new task.")] = None
    state: State | None = None
    note: str | None = None
    ref: Annotated[str | None, about("owner/repo#12 or ENG-42")] = None
    refs: Strings | None = None
    waiting: Annotated[list[Waiting] | None, Listed] = None

    def as_input(self) -> TaskPatch:
        return {
            "key": self.key,
            "title": self.title,
            "state": TASK_STATE.parse(self.state),
            "note": self.note,
            "primaryRef": self.ref,
            "refs": self.refs,
            "waiting": None if self.waiting is None else [one.as_input() for one in self.waiting],
        }


async def update_board(
    call: Call,
    tasks: Annotated[list[Task] | None, Listed, about("Added, or changed by key.")] = None,
    remove: Annotated[Strings | None, about("Task keys.")] = None,
    focus: Annotated[str | None, BlankClears, about("The key of the task in hand.")] = None,
    halt: Annotated[
        Literal["done", "blocked", "awaiting_user", "none"] | None,
        AnyCase,
        about("Why you have stopped. none: you are going on."),
    ] = None,
    halt_reason: str | None = None,
    activity: Annotated[str | None, BlankClears, about('What you are doing now. "": idle.')] = None,
) -> Json:
    """Change your board, where your owner sees your work. What you leave out is kept."""
    halts = halt not in (None, "none")
    if halt_reason and not halts:
        raise invalid("halt_reason needs halt: done, blocked or awaiting_user.")
    patch: BoardPatch = {
        "upsertTasks": [task.as_input() for task in tasks or []],
        "removeTaskKeys": remove or [],
        "focusTaskKey": focus,
        "halt": {"kind": HALT_KIND.parse(halt), "reason": halt_reason} if halt and halts else None,
        "clearHalt": halt == "none",
    }
    sets_presence, working = activity is not None or halts, bool(activity) and not halts
    remark = None
    if absent := remove and await _absent_tasks(call, remove):
        remark = f"Not on your board, so not removed: {', '.join(absent)}."
    elif not (tasks or remove or halt or sets_presence or focus is not None):
        remark = "You gave no change, so only the board's time was refreshed."
    request = operations.update_board_and_presence(
        patch=patch, sets_presence=sets_presence, working=working, activity=activity
    )
    board = (await call.client.execute(request))["updateBoard"]
    return {"tasks": {task["key"]: task["state"].lower() for task in board["tasks"]}} | (
        compact(
            {
                "focus": board["focusTaskKey"],
                "halt": board["halt"] and board["halt"]["kind"].lower(),
                "note": remark,
            }
        )
    )


async def list_boards(
    call: Call,
    agents: Strings | None = None,
    text: str | None = None,
    ref: str | None = None,
    state: State | None = None,
    waiting: WaitsOn | None = None,
    halt: Annotated[Literal["done", "blocked", "awaiting_user"] | None, AnyCase] = None,
    cursor: str | None = None,
) -> Json:
    """See what agents are working on. All filters must hold."""
    wanted: BoardFilter = {
        "handles": agents or None,
        "text": text,
        "ref": ref,
        "state": TASK_STATE.parse(state),
        "waiting": WAITING_ON.parse(waiting),
        "halt": HALT_KIND.parse(halt),
    }
    page = await call.client.fleet.page_of_boards(wanted, cursor)
    absent = [] if cursor else fleet.without_a_board(agents, page)
    shown = {"boards": [fleet.board(view) for view in page]} | compact({"cursor": page.next_cursor})
    return shown | accounts.unknown(await call.client.accounts.unknown(absent))


async def roster(
    call: Call,
    scope: Annotated[Literal["neighborhood", "subtree", "owner"], AnyCase] = "neighborhood",
    vantage: Annotated[str | None, about("Look from this agent.")] = None,
) -> Json:
    """List agents and their presence: around you, below you, or all your owner's."""
    agents = await call.client.fleet.roster(ROSTER_SCOPE.parse(scope), vantage)
    unknown = await call.client.accounts.unknown([vantage]) if vantage and not agents else []
    return {"agents": [fleet.roster_entry(one) for one in agents]} | accounts.unknown(unknown)


async def _absent_tasks(call: Call, keys: list[str]) -> list[str]:
    me = (await call.client.accounts.me())["account"]["handle"]
    views = (await call.client.execute(operations.task_keys(agent=me)))["agentBoards"]["nodes"]
    present = {fold(task["key"]) for view in views for task in view["board"]["tasks"]}
    return [key for key in keys if fold(key) not in present]


TOOLS = [Tool(update_board), Tool(list_boards, read_only=True), Tool(roster, read_only=True)]
