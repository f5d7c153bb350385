"""The refs on a board, each with the tasks that name it."""

from dataclasses import dataclass
from datetime import datetime

from crewline.core.kinds import RefKind
from crewline.store.boards import Board


@dataclass(slots=True)
class DerivedRef:
    ref: str
    task_keys: list[str]
    kind: str = RefKind.UNKNOWN
    url: str | None = None
    title: str | None = None
    state: str | None = None
    checks: str | None = None
    observed_at: datetime | None = None


def refs_on(board: Board) -> list[DerivedRef]:
    task_keys: dict[str, list[str]] = {}
    for task in board.tasks:
        for ref in task.all_refs:
            task_keys.setdefault(ref, []).append(task.key)
    if board.halt and board.halt.ref:
        task_keys.setdefault(board.halt.ref, [])
    return [DerivedRef(ref, keys) for ref, keys in task_keys.items()]
