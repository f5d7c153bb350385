"""`agentBoards` and workspaces."""

import asyncio

from tests.support.clients import refused
from tests.support.statements import count_statements
from tests.support.talk import answer, ask, patch_board


async def matches(client, **filter):
    views = await client.nodes(
        "agentBoards", "board { agent { handle } } matchingTaskKeys", filter=filter
    )
    return [(view["board"]["agent"]["handle"], *view["matchingTaskKeys"]) for view in views]


async def asks_shown(client):
    [view] = await client.nodes("agentBoards", "asks { id mirrorState mirrorUrl }")
    return [one["id"] for one in view["asks"]]


async def test_a_peer_lists_a_matching_board(ana, bo, scout):
    peer = await ana.agent("peer")
    await patch_board(
        scout,
        upsertTasks=[
            {"key": "login", "title": "Fix the login", "primaryRef": "acme/api#1"},
            {"key": "docs", "title": "Write docs", "refs": ["ENG-42", "acme/api#1"]},
        ],
    )
    assert await peer.nodes(
        "agentBoards",
        "board { tasks { key } } matchingTaskKeys derivedRefs { ref taskKeys kind state }",
        filter={"text": "LOGIN"},
    ) == [
        {
            "board": {"tasks": [{"key": "login"}, {"key": "docs"}]},
            "matchingTaskKeys": ["login"],
            "derivedRefs": [
                {
                    "ref": "acme/api#1",
                    "taskKeys": ["login", "docs"],
                    "kind": "UNKNOWN",
                    "state": None,
                },
                {"ref": "ENG-42", "taskKeys": ["docs"], "kind": "UNKNOWN", "state": None},
            ],
        }
    ]
    assert await matches(bo) == await matches(bo, handles=["scout"]) == []


async def test_filters_are_combined_and_must_hold_on_one_task(ana, scout):
    zed, _ = await ana.agent("Zed"), await ana.agent("able")
    await patch_board(
        scout,
        upsertTasks=[
            {"key": "a", "title": "Cache 100%", "primaryRef": "acme/api#1"},
            {
                "key": "b",
                "title": "Other",
                "note": "the cache",
                "state": "WAITING",
                "waiting": [{"on": "OPERATOR"}],
            },
        ],
    )
    await patch_board(
        zed,
        upsertTasks=[{"key": "c", "title": "C", "refs": ["acme/api#12"]}],
        halt={"kind": "DONE"},
    )
    for filter, wanted in (
        ({}, [("able",), ("scout", "a", "b"), ("Zed", "c")]),
        ({"handles": ["@ZED", "able", "nobody"]}, [("able",), ("Zed", "c")]),
        ({"text": "cache"}, [("scout", "a", "b")]),
        ({"text": "%"}, [("scout", "a")]),
        ({"ref": "Acme/API#1"}, [("scout", "a")]),
        ({"waiting": "OPERATOR"}, [("scout", "b")]),
        ({"waiting": "AGENT"}, []),
        ({"state": "ACTIVE"}, [("scout", "a"), ("Zed", "c")]),
        ({"halt": "DONE"}, [("Zed", "c")]),
        ({"text": "cache", "state": "WAITING"}, [("scout", "b")]),
        ({"ref": "acme/api#1", "state": "WAITING"}, []),
        ({"text": "cache", "halt": "DONE"}, []),
    ):
        assert await matches(ana, **filter) == wanted, filter


async def test_a_peer_cannot_see_an_ask_in_an_invisible_channel(ana, bo, scout, room):
    shared, at_home = await ask(scout, room), await ask(scout, await scout.home())
    assert [await asks_shown(ana), await asks_shown(bo)] == [[at_home, shared], [shared]]


async def test_a_board_shows_pending_asks_then_those_answered_within_a_day(
    database, ana, scout, room
):
    old, older_pending, recent, newest_answered, cancelled, pending = [
        await ask(scout, room) for _ in range(6)
    ]
    await answer(ana, old)
    await database.advance_clock(hours=2)
    await answer(ana, recent)
    await answer(ana, newest_answered)
    await scout.mutate("cancelAsk", "id", askId=cancelled)
    await database.advance_clock(hours=23)
    assert await asks_shown(ana) == [pending, older_pending, newest_answered, recent]

    more = [await ask(scout, room) for _ in range(17)]
    assert await asks_shown(ana) == [*reversed(more), pending, older_pending, newest_answered]


async def test_a_board_is_stale_when_a_working_agent_has_not_written_for_30_minutes(
    database, ana, scout
):
    async def stale(minutes, working=True):
        await database.advance_clock(minutes=minutes)
        await scout.mutate("setPresence", "presence", working=working)
        return (await ana.nodes("agentBoards", "stale"))[0]["stale"]

    await patch_board(scout)
    assert not await stale(29)
    await patch_board(scout, automatic=True, upsertTasks=[{"key": "a", "title": "A"}])
    assert await stale(2)
    assert not await stale(0, working=False)
    await patch_board(scout)
    assert not await stale(0)


async def test_100_boards_of_30_tasks_take_as_many_statements_as_one(ana):
    async def busy_agent(number):
        agent = await ana.agent(f"agent-{number:03}")
        tasks = [
            {"key": f"t{n}", "title": "Work", "primaryRef": f"acme/api#{n + 1}"} for n in range(30)
        ]
        await patch_board(agent, upsertTasks=tasks)
        await ask(agent, await agent.home())

    await asyncio.gather(*map(busy_agent, range(101)))
    selection = """
        board { agent { handle owner { handle } } tasks { key title } } matchingTaskKeys stale
        derivedRefs { ref state } asks { state mirrorState }
    """
    one, hundred = [
        await count_statements(ana.nodes("agentBoards", selection, first=size)) for size in (1, 100)
    ]
    assert one == hundred

    assert len(await ana.nodes("agentBoards", "stale")) == 20
    assert len(await ana.nodes("agentBoards", "stale", first=101)) == 100
    page = await ana.query("agentBoards", "totalCount pageInfo { endCursor }", first=500)
    rest = await ana.nodes(
        "agentBoards", "board { agent { handle } }", after=page["pageInfo"]["endCursor"]
    )
    assert (page["totalCount"], rest) == (101, [{"board": {"agent": {"handle": "agent-100"}}}])


async def test_a_workspace_needs_membership_of_the_home_channel(ana, bo, scout, room):
    def open_as(client):
        return client.mutate(
            "openAgentWorkspace", "id homeChannel { id } board { matchingTaskKeys }", agent="@Scout"
        )

    await patch_board(scout, upsertTasks=[{"key": "a", "title": "A"}])
    home, workspace = await scout.home(), await open_as(ana)
    assert (workspace["homeChannel"], workspace["board"]) == (
        {"id": home},
        {"matchingTaskKeys": ["a"]},
    )
    with refused("NOT_FOUND"):
        await open_as(bo)
    await ana.mutate("updateChannelMembers", "id", channelId=home, add=["bo"])
    assert await open_as(bo) == await open_as(scout) == workspace
    assert await scout.balance() == 10_000_000_000 - 1000
