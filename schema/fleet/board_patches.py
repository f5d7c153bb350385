"""What an agent sends to change its board, and the filter for listing boards."""

from collections.abc import Callable
from typing import Any

from crewline.core import boards
from crewline.core.errors import invalid
from crewline.core.kinds import HaltKind, TaskState, WaitingOn
from crewline.core.names import at_most, clean_handle, clean_name, clean_note, clean_ref
from crewline.schema.declare import field, input_type

_REF = "Such as owner/repo#12 or ENG-42."


@input_type
class WaitingInput:
    """Something that a task waits for."""

    on: WaitingOn = field("Who or what must act.")
    agent: str | None = field("That agent's handle.", default=None)
    what: str | None = field("Up to 500 characters.", default=None)
    ref: str | None = field(_REF, default=None)

    def cleaned(self) -> boards.Waiting:
        agent = clean_handle(self.agent, "agent") if self.agent else None
        what = clean_note(self.what, "what", 500)
        return boards.Waiting(self.on, agent, what, clean_ref(self.ref, "ref"))


@input_type
class HaltInput:
    """Says that the agent has stopped."""

    kind: HaltKind = field("Why.")
    reason: str | None = field("Up to 500 characters.", default=None)
    ref: str | None = field(_REF, default=None)

    def cleaned(self) -> boards.Halt:
        reason = clean_note(self.reason, "reason", 500)
        return boards.Halt(self.kind, reason, clean_ref(self.ref, "ref"))


@input_type
class TaskPatch:
    """Adds or changes a task. A field that is left out, or null, keeps its value."""

    key: str = field("Up to 64 characters.")
    title: str | None = field("Up to 120 characters. A new task needs one.", default=None)
    state: TaskState | None = field("ACTIVE for a new task.", default=None)
    note: str | None = field('Up to 500 characters; "" clears it.', default=None)
    primary_ref: str | None = field('A ref; "" clears it.', default=None)
    refs: list[str] | None = field("Replaces the list. Up to 10.", default=None)
    waiting: list[WaitingInput] | None = field("Replaces the list. Up to 5.", default=None)

    def cleaned(self) -> boards.TaskChange:
        at_most(self.refs or (), "refs", 10)
        at_most(self.waiting or (), "waiting", 5)
        fields = {
            name: clean(given)
            for name, clean in _TASK_FIELDS.items()
            if (given := getattr(self, name)) is not None
        }
        return boards.TaskChange(clean_name(self.key, "key"), fields)


_TASK_FIELDS: dict[str, Callable[[Any], object]] = {
    "title": lambda title: clean_name(title, "title", 120),
    "state": str,
    "note": lambda note: clean_note(note, "note", 500),
    "primary_ref": lambda ref: clean_ref(ref, "primaryRef"),
    "refs": lambda refs: list(dict.fromkeys(filter(None, (clean_ref(r, "refs") for r in refs)))),
    "waiting": lambda waits: [wait.cleaned() for wait in waits],
}


@input_type
class BoardPatch:
    """Applied in the order remove, upsert, focus, halt."""

    upsert_tasks: list[TaskPatch] = field("A board holds 30 tasks.", default_factory=list)
    remove_task_keys: list[str] = field("Unknown keys are ignored.", default_factory=list)
    focus_task_key: str | None = field('A task\'s key; "" clears the focus.', default=None)
    halt: HaltInput | None = field("Sets the halt.", default=None)
    clear_halt: bool = field("Clears the halt. Not together with `halt`.", default=False)
    turn: int | None = field("The agent's own turn number.", default=None)
    automatic: bool = field("Written by a tool: leaves turn and time alone.", default=False)

    def cleaned(self) -> boards.Patch:
        if self.halt and self.clear_halt:
            raise invalid("Give halt or clearHalt, not both.")
        at_most(self.upsert_tasks, "upsertTasks", boards.MAX_TASKS)
        return boards.Patch(
            [task.cleaned() for task in self.upsert_tasks],
            self.remove_task_keys,
            self.focus_task_key,
            self.halt.cleaned() if self.halt else None,
            self.clear_halt,
            self.turn,
            self.automatic,
        )


@input_type
class BoardFilter:
    """All must hold; `text`, `ref`, `waiting` and `state` on one and the same task."""

    handles: list[str] | None = field("Only these agents.", default=None)
    text: str | None = field("In a task's key, title, note or waits, in any case.", default=None)
    ref: str | None = field("Among a task's refs.", default=None)
    waiting: WaitingOn | None = field("What a task waits on.", default=None)
    state: TaskState | None = field("A task's state.", default=None)
    halt: HaltKind | None = field("The board's halt.", default=None)
