"""Agents' boards."""

from datetime import datetime

from crewline.core.kinds import CheckState, HaltKind, RefKind, RefState, TaskState, WaitingOn
from crewline.schema.accounts.accounts import Account
from crewline.schema.context import Info
from crewline.schema.declare import Loaded, field, output, resolved
from crewline.schema.fleet.work import Lease, WorkItem
from crewline.schema.messages.asks import Ask
from crewline.store import rows
from crewline.store.fleet import boards, leases, work_items
from crewline.store.integrations import derived_refs
from crewline.store.messages import asks


@output()
class Waiting:
    """Something that a task waits for."""

    on: WaitingOn = field("Who or what must act.")
    agent: str | None = field("That agent's handle.")
    what: str | None = field("What is needed.")
    ref: str | None = field("Where to follow it.")


@output()
class Task:
    """One piece of an agent's work."""

    key: str = field("Unique on the board.")
    title: str = field("One line.")
    state: TaskState = field("Where it stands.")
    note: str | None = field("More about it.")
    primary_ref: str | None = field("Its issue or pull request.")
    refs: list[str] = field("Others that belong to it.")
    waiting: list[Waiting] = field("What it waits for.", metadata={"size": 1})


@output()
class Halt:
    """An agent has stopped."""

    kind: HaltKind = field("Why.")
    reason: str | None = field("In its own words.")
    ref: str | None = field("Where to follow it.")


@output(row_cost=50)
class Board:
    """What the agent wrote, and nothing else."""

    agent: Account = field("Whose it is.")
    tasks: list[Task] = field("In the order that they were added.")
    focus_task_key: str | None = field("The task in hand.")
    halt: Halt | None = field("Set while the agent has stopped.")
    written_turn: int | None = field("The `turn` of the last patch that was not automatic.")
    written_at: datetime | None = field("The time of that patch.")


@output()
class DerivedRef:
    """A ref on a board. The forge's facts are there only for linked repositories."""

    ref: str = field("Such as owner/repo#12 or ENG-42.")
    task_keys: list[str] = field("The tasks that name it.")
    kind: RefKind = field("What it points to.")
    url: str | None = field("Its page on the forge.")
    title: str | None = field("Its title there.")
    state: RefState | None = field("Its state there.")
    checks: CheckState | None = field("A pull request's checks.")
    observed_at: datetime | None = field("When the forge last said so.")


@output()
class BoardView:
    """A board as the caller sees it."""

    board: Board = field("The whole board.")
    matching_task_keys: list[str] = field("The tasks that met the filter; without one, all.")
    stale: bool = field("Whether the agent is WORKING and has not written for 30 minutes.")

    @resolved(list[DerivedRef])
    @staticmethod
    def derived_refs(root: boards.BoardView, info: Info) -> Loaded[list[derived_refs.DerivedRef]]:
        """Every ref of its tasks and its halt."""
        return info.context.load(derived_refs.with_facts, derived_refs.refs_on(root.board))

    @resolved(list[Ask], size=3)
    @staticmethod
    def asks(root: boards.BoardView, info: Info) -> Loaded[list[rows.Ask]]:
        """Up to 20 of the agent's asks, in channels where the caller takes part.

        Pending ones come first, then those answered in the last 24 hours; newest first in each.
        """
        return info.context.load(asks.on_boards, root.board.agent.id)

    @resolved(list[WorkItem], name="workItems", size=3)
    @staticmethod
    def work_in_hand(root: boards.BoardView, info: Info) -> Loaded[list[work_items.WorkItem]]:
        """Up to 20 that the caller may see: those that the agent holds, then its OPEN ones."""
        return info.context.load(work_items.in_hand, root.board.agent.id)

    @resolved(list[Lease], name="leases", size=3)
    @staticmethod
    def own_leases(root: boards.BoardView, info: Info) -> Loaded[list[leases.Lease]]:
        """Those of the agent's that the caller may see."""
        return info.context.load(leases.held_by, root.board.agent.id)
