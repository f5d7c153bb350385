"""An agent writes its own board with a presence-based patch."""

import asyncio

from tests.support.clients import refused
from tests.support.races import holding
from tests.support.talk import logged, patch_board

TASK = "key title state note primaryRef refs waiting { on agent what ref }"
BOARD = f"tasks {{ {TASK} }} focusTaskKey halt {{ kind reason ref }} writtenTurn writtenAt"


def tasks(*keys):
    return [{"key": key, "title": key.upper()} for key in keys]


def patch(client, **fields):
    return patch_board(client, BOARD, **fields)


def outline(board):
    return "".join(task["key"] for task in board["tasks"]), board["focusTaskKey"]


async def test_only_an_agent_writes_a_board_and_it_starts_empty(ana, scout):
    with refused("PERMISSION_DENIED"):
        await patch(ana, upsertTasks=tasks("a"))
    assert await ana.nodes("agentBoards", f"board {{ {BOARD} }}") == [
        {
            "board": {
                "tasks": [],
                "focusTaskKey": None,
                "halt": None,
                "writtenTurn": None,
                "writtenAt": None,
            }
        }
    ]


async def test_an_unset_field_keeps_its_value_and_a_set_one_replaces_it(scout):
    async def upsert(**fields):
        [task] = (await patch(scout, upsertTasks=[{"key": "a", **fields}]))["tasks"]
        return task

    bare = {
        "key": "a",
        "title": "A",
        "state": "ACTIVE",
        "note": None,
        "primaryRef": None,
        "refs": [],
        "waiting": [],
    }
    assert await upsert(title="A") == bare
    wait = {"on": "AGENT", "agent": "lead", "what": "review", "ref": "ENG-42"}
    full = await upsert(
        state="WAITING", note="n", primaryRef="Acme/API#12", refs=["eng-1", "ENG-2"], waiting=[wait]
    )
    assert full == bare | {
        "state": "WAITING",
        "note": "n",
        "primaryRef": "acme/api#12",
        "refs": ["ENG-1", "ENG-2"],
        "waiting": [wait],
    }
    assert await upsert() == await upsert(**dict.fromkeys(set(bare) - {"key"})) == full
    assert await upsert(title="B", refs=["ENG-3"]) == full | {"title": "B", "refs": ["ENG-3"]}
    assert (
        await upsert(title="A", state="ACTIVE", note="", primaryRef="", refs=[], waiting=[]) == bare
    )


async def test_the_order_is_remove_upsert_focus_halt(scout):
    assert outline(await patch(scout, upsertTasks=tasks(*"cab"), focusTaskKey="a")) == ("cab", "a")
    assert outline(await patch(scout, upsertTasks=tasks(*"dc"), focusTaskKey=None)) == ("cabd", "a")
    assert outline(await patch(scout, removeTaskKeys=["a", "unknown"], upsertTasks=tasks("a"))) == (
        "cbda",
        None,
    )
    assert outline(await patch(scout, removeTaskKeys=["c"], focusTaskKey="b")) == ("bda", "b")
    assert outline(await patch(scout, focusTaskKey="")) == ("bda", None)

    halt = {"kind": "BLOCKED", "reason": "no access", "ref": "ENG-42"}
    assert (
        (await patch(scout, halt=halt))["halt"] == (await patch(scout, halt=None))["halt"] == halt
    )
    assert (await patch(scout, clearHalt=True))["halt"] is None


async def test_a_wrong_patch_changes_nothing(scout):
    longest = {
        "key": "k" * 64,
        "title": "😀" * 120,
        "note": "n" * 500,
        "refs": [f"ENG-{n}" for n in range(10)],
        "waiting": [{"on": "EXTERNAL"}] * 5,
    }
    before = await patch(scout, upsertTasks=[longest, *tasks(*map(str, range(29)))])
    wrong_tasks = [
        {"key": "k" * 65},
        {"key": " "},
        {"title": ""},
        {"title": "t" * 121},
        {"note": "n" * 501},
        {"refs": [f"ENG-{n}" for n in range(11)]},
        {"waiting": [{"on": "EXTERNAL"}] * 6},
        {"primaryRef": "repo#12"},
        {"refs": ["https://x.test/1"]},
    ]
    for wrong in (
        *({"upsertTasks": [longest | change]} for change in wrong_tasks),
        {"upsertTasks": tasks("one too many")},
        {"removeTaskKeys": ["0"], "upsertTasks": [{"key": "untitled"}]},
        {"removeTaskKeys": ["0"], "focusTaskKey": "0"},
        {"halt": {"kind": "DONE"}, "clearHalt": True},
    ):
        with refused("INVALID_ARGUMENT"):
            await patch(scout, **wrong)
    assert await patch(scout, automatic=True) == before
    assert await scout.balance() == 10_000_000_000 - 1000
    assert len((await patch(scout, removeTaskKeys=["0"], upsertTasks=tasks("fits")))["tasks"]) == 30


async def test_an_automatic_patch_never_refreshes_turn_or_time(ana, scout):
    first = await patch(scout, turn=1)
    automatic = await patch(scout, upsertTasks=tasks("a"), automatic=True, turn=2)
    assert automatic == first | {"tasks": automatic["tasks"]} and outline(automatic) == ("a", None)

    cursor = await ana.query("eventCursor")
    assert await patch(scout, automatic=True, turn=3) == automatic
    assert await patch(scout, automatic=True, upsertTasks=tasks("a"), clearHalt=True) == automatic
    assert await logged(ana, cursor) == []
    assert await scout.balance() == 10_000_000_000 - 2000

    empty = await patch(scout, turn=4)
    assert empty["writtenTurn"] == 4 and empty["writtenAt"] > first["writtenAt"]
    assert len(await logged(ana, cursor, "AgentBoardChanged")) == 1


async def test_a_committed_write_reaches_those_who_see_the_agent(ana, bo, scout):
    cursor = await bo.query("eventCursor")
    async with ana.subscribe(
        f"__typename ... on AgentBoardChanged {{ board {{ {BOARD} }} }}"
    ) as events:
        written = await patch(scout, upsertTasks=tasks("a"), turn=7)
        assert (await events.next("AgentBoardChanged"))["board"] == written
    assert await logged(bo, cursor) == []


async def test_patches_of_one_board_are_serialised(database, scout):
    async with holding(database, "boards", agent_id=scout.id) as lock:
        patches = [await lock.queue(patch(scout, upsertTasks=tasks(key))) for key in "abc"]
    await asyncio.gather(*patches)
    assert sorted(outline(await patch(scout))[0]) == ["a", "b", "c"]
