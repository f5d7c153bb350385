"""Tools for boards and the roster."""

from typing import Annotated, Literal

from crewline.client import accounts, fleet, shapes
from crewline.client.api import Json
from crewline.core.errors import invalid
from crewline.core.names import fold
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

State = Annotated[Literal["active", "blocked", "waiting", "parked", "done"], AnyCase]
WaitsOn = Annotated[Literal["operator", "agent", "external"], AnyCase]

_UPDATE = """
mutation($patch: BoardPatch!, $says: Boolean!, $working: Boolean!, $activity: String) {
  updateBoard(patch: $patch) { focusTaskKey halt { kind } tasks { key state } }
  setPresence(working: $working, activity: $activity) @include(if: $says) { presence }
}"""
_TASK_KEYS = """
query($me: String!) {
  agentBoards(filter: {handles: [$me]}) { nodes { board { tasks { key } } } }
}"""


class Waiting(Arguments):
    on: WaitsOn
    agent: str | None = None
    what: str | None = None
    ref: str | None = None


class Task(Arguments):
    key: str
    title: Annotated[str | None, about("Needed for a new task.")] = None
    state: State | None = None
    note: str | None = None
    ref: Annotated[str | None, about("owner/repo#12 or ENG-42")] = None
    refs: Strings | None = None
    waiting: Annotated[list[Waiting] | None, Listed] = None

    def patch(self) -> Json:
        fields = self.model_dump(exclude_none=True)
        for waiting in fields.get("waiting", []):
            waiting["on"] = waiting["on"].upper()
        primary_ref = fields.pop("ref", None)
        return fields | {"primaryRef": primary_ref, "state": _upper(self.state)}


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
    patch = {
        "upsertTasks": [task.patch() for task in tasks or []],
        "removeTaskKeys": remove or [],
        "focusTaskKey": focus,
        "halt": {"kind": _upper(halt), "reason": halt_reason} if halts else None,
        "clearHalt": halt == "none",
    }
    says, working = activity is not None or halts, bool(activity) and not halts
    remark = None
    if absent := remove and await _absent_tasks(call, remove):
        remark = f"Not on your board, so not removed: {', '.join(absent)}."
    elif not (tasks or remove or halt or says or focus is not None):
        remark = "You gave no change, so only the board's time was refreshed."
    data = await call.api(_UPDATE, patch=patch, says=says, working=working, activity=activity)
    board = data["updateBoard"]
    return {"tasks": {task["key"]: task["state"].lower() for task in board["tasks"]}} | (
        shapes.compact(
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
    after: str | None = None,
) -> Json:
    """See what agents are working on. All filters must hold."""
    wanted = {"handles": agents, "text": text, "ref": ref}
    kinds = {"state": _upper(state), "waiting": _upper(waiting), "halt": _upper(halt)}
    return await fleet.boards(call.api, wanted | kinds, after)


async def roster(
    call: Call,
    scope: Annotated[Literal["neighborhood", "subtree", "owner"], AnyCase] = "neighborhood",
    vantage: Annotated[str | None, about("Look from this agent.")] = None,
) -> Json:
    """List agents and their presence: around you, below you, or all your owner's."""
    agents = await fleet.roster(call.api, scope.upper(), vantage)
    remark = await accounts.unknown(call.api, [vantage]) if vantage and not agents else {}
    return {"agents": agents} | remark


async def _absent_tasks(call: Call, keys: list[str]) -> list[str]:
    me = (await accounts.identity(call.api))["handle"]
    views = (await call.api(_TASK_KEYS, me=me))["agentBoards"]["nodes"]
    present = {fold(task["key"]) for view in views for task in view["board"]["tasks"]}
    return [key for key in keys if fold(key) not in present]


def _upper(word: str | None) -> str | None:
    return word and word.upper()


TOOLS = [Tool(update_board), Tool(list_boards, read_only=True), Tool(roster, read_only=True)]
