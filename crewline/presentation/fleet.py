"""Boards and the roster."""

from crewline.client.requests import Json
from crewline.client.types import BoardView, BoardViewAsks, Halt, RosterEntry, Task
from crewline.core.names import handle_keys
from crewline.presentation import compact, moment, work


def board(view: BoardView) -> Json:
    found = view["board"]
    return compact(
        {
            "agent": found["agent"]["handle"],
            "written_at": moment(found["writtenAt"]),
            "stale": view["stale"],
            "focus": found["focusTaskKey"],
            "halt": found["halt"] and halt(found["halt"]),
            "tasks": [_task(one) for one in matching_tasks(view)],
            "work": list(map(work.brief, view["workItems"])),
            "leases": [{one["scope"]: one["paths"]} for one in view["leases"] if one["granted"]],
            "forge": [compact({**ref}) for ref in view["derivedRefs"] if ref["state"]],
            "pending_asks": [
                {
                    "id": ask["id"],
                    "question": ask["questions"][0]["text"],
                    "cut": f"Read message {ask['messageId']} before answering.",
                }
                for ask in pending_asks(view)
            ],
        }
    )


def matching_tasks(view: BoardView) -> list[Task]:
    return [one for one in view["board"]["tasks"] if one["key"] in view["matchingTaskKeys"]]


def pending_asks(view: BoardView) -> list[BoardViewAsks]:
    return [ask for ask in view["asks"] if ask["state"] == "PENDING"]


def without_a_board(handles: list[str] | None, views: list[BoardView]) -> list[str]:
    shown = handle_keys(view["board"]["agent"]["handle"] for view in views)
    return [one for one in handle_keys(handles or ()) if one not in shown]


def halt(found: Halt) -> Json:
    return compact({**found, "kind": found["kind"].lower()})


def roster_entry(entry: RosterEntry) -> Json:
    return compact(
        {
            "agent": entry["agent"]["handle"],
            "parent": entry["parent"] and entry["parent"]["handle"],
            "presence": entry["presence"].lower(),
            "paused": not entry["approved"],
            "activity": entry["activity"],
        }
    )


def _task(task: Task) -> Json:
    return compact(
        {
            "key": task["key"],
            "title": task["title"],
            "state": task["state"].lower(),
            "note": task["note"],
            "ref": task["primaryRef"],
            "refs": task["refs"],
            "waiting": [compact({**one, "on": one["on"].lower()}) for one in task["waiting"]],
        }
    )
