"""Boards and the roster, in their compact forms."""

from crewline.client import accounts, shapes
from crewline.client.api import MORE, Api, Json, every_node, next_cursor
from crewline.core.names import handle_keys

BOARD = """
agent { handle } focusTaskKey writtenAt halt { kind reason ref }
tasks { key title state note primaryRef refs waiting { on agent what ref } }"""

_BOARDS = f"""
query($filter: BoardFilter, $after: String) {{
  agentBoards(filter: $filter, first: 20, after: $after) {{
    nodes {{
      board {{ {BOARD} }} matchingTaskKeys stale derivedRefs {{ ref title state checks }}
      asks {{ id messageId state questions {{ text }} }}
    }}
    {MORE}
  }}
}}"""
_ROSTER = f"""
query($scope: RosterScope!, $vantage: String, $after: String) {{
  page: roster(scope: $scope, vantage: $vantage, first: 200, after: $after) {{
    nodes {{ agent {{ handle }} parent {{ handle }} approved presence activity }} {MORE}
  }}
}}"""


async def boards(api: Api, wanted: Json, after: str | None = None) -> Json:
    """One page, with only the tasks that match. `wanted` is a BoardFilter."""
    page = (await api(_BOARDS, filter=shapes.compact(wanted), after=after))["agentBoards"]
    found = [_board_view(view) for view in page["nodes"]]
    shown = handle_keys(board["agent"] for board in found)
    absent = [one for one in handle_keys(wanted.get("handles") or ()) if one not in shown]
    remark = {} if after else await accounts.unknown(api, absent)
    return {"boards": found} | shapes.compact({"after": next_cursor(page)}) | remark


async def roster(api: Api, scope: str, vantage: str | None = None) -> list[Json]:
    return [
        shapes.compact(
            {
                "agent": entry["agent"]["handle"],
                "parent": entry["parent"] and entry["parent"]["handle"],
                "presence": entry["presence"].lower(),
                "paused": not entry["approved"],
                "activity": entry["activity"],
            }
        )
        for entry in await every_node(api, _ROSTER, scope=scope, vantage=vantage)
    ]


def _board_view(view: Json) -> Json:
    board = view["board"]
    return shapes.compact(
        {
            "agent": board["agent"]["handle"],
            "written_at": shapes.moment(board["writtenAt"]),
            "stale": view["stale"],
            "focus": board["focusTaskKey"],
            "halt": board["halt"] and shapes.halt(board["halt"]),
            "tasks": [
                _task(one) for one in board["tasks"] if one["key"] in view["matchingTaskKeys"]
            ],
            "forge": [shapes.compact(ref) for ref in view["derivedRefs"] if ref["state"]],
            "pending_asks": [
                {
                    "id": ask["id"],
                    "question": ask["questions"][0]["text"],
                    "cut": f"Read message {ask['messageId']} before answering.",
                }
                for ask in view["asks"]
                if ask["state"] == "PENDING"
            ],
        }
    )


def _task(task: Json) -> Json:
    return shapes.compact(
        {
            "key": task["key"],
            "title": task["title"],
            "state": task["state"].lower(),
            "note": task["note"],
            "ref": task["primaryRef"],
            "refs": task["refs"],
            "waiting": [shapes.compact(one | {"on": one["on"].lower()}) for one in task["waiting"]],
        }
    )
