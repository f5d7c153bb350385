"""What an agent's board holds, and how a patch changes it."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from crewline.core.errors import invalid
from crewline.core.kinds import TaskState
from crewline.core.names import fold

MAX_TASKS = 30


@dataclass(slots=True)
class Waiting:
    on: str
    agent: str | None
    what: str | None
    ref: str | None
    since: str = field(default="", compare=False)  # ISO 8601; kept while the wait is unchanged


@dataclass(slots=True)
class Halt:
    kind: str
    reason: str | None
    ref: str | None
    since: str = field(default="", compare=False)


@dataclass(slots=True)
class Task:
    key: str
    title: str
    state: str = TaskState.ACTIVE
    note: str | None = None
    primary_ref: str | None = None
    refs: list[str] = field(default_factory=list)
    waiting: list[Waiting] = field(default_factory=list)
    # Derived, and stored so that SQL can filter on them.
    all_refs: list[str] = field(default_factory=list)
    folded_text: str = ""

    @staticmethod
    def of(stored: dict[str, Any]) -> "Task":
        task = Task(**stored)
        task.waiting = [Waiting(**wait) for wait in stored["waiting"]]
        return task


@dataclass(slots=True)
class TaskChange:
    key: str
    fields: dict[str, Any]  # only those that the patch sets


@dataclass(slots=True)
class Patch:
    upsert: list[TaskChange]
    remove: list[str]
    focus: str | None
    halt: Halt | None
    clear_halt: bool
    turn: int | None
    automatic: bool


@dataclass(slots=True)
class Contents:
    tasks: list[Task]
    focus_task_key: str | None
    halt: Halt | None


def patched(board: Contents, patch: Patch, now: datetime) -> Contents:
    """In the order remove, upsert, focus, halt."""
    removed = {fold(key) for key in patch.remove}
    tasks = {fold(task.key): task for task in board.tasks if fold(task.key) not in removed}
    focus = board.focus_task_key if fold(board.focus_task_key or "") in tasks else None

    for change in patch.upsert:
        tasks[fold(change.key)] = _changed(tasks.get(fold(change.key)), change, now)
    if len(tasks) > MAX_TASKS:
        raise invalid(f"A board holds {MAX_TASKS} tasks. Drop some with removeTaskKeys.")

    if patch.focus is not None:
        wanted = fold(patch.focus)
        if wanted and wanted not in tasks:
            raise invalid('focusTaskKey names no task on the board. Use "" to clear the focus.')
        focus = tasks[wanted].key if wanted else None

    halt = None if patch.clear_halt else board.halt
    if patch.halt and patch.halt != halt:
        halt = replace(patch.halt, since=now.isoformat())
    return Contents(list(tasks.values()), focus, halt)


def _changed(before: Task | None, change: TaskChange, now: datetime) -> Task:
    if before is None:
        if "title" not in change.fields:
            raise invalid(f"title is needed for the new task {change.key!r}.")
        before = Task(change.key, "")
    task = replace(before, **change.fields)
    task.waiting = [
        next((old for old in before.waiting if old == wait), replace(wait, since=now.isoformat()))
        for wait in task.waiting
    ]
    refs = [task.primary_ref, *task.refs, *(wait.ref for wait in task.waiting)]
    task.all_refs = list(dict.fromkeys(filter(None, refs)))
    texts = [task.key, task.title, task.note, *(wait.what for wait in task.waiting)]
    task.folded_text = fold("\n".join(filter(None, texts)))
    return task
