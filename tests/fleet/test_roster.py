"""The roster and presence."""

import asyncio

from tests.support.clients import refused
from tests.support.talk import answer, ask, until_listening
from tests.support.waiting import eventually


async def around(client, **arguments):
    entries = await client.nodes("roster", "agent { handle }", **arguments)
    return " ".join(entry["agent"]["handle"] for entry in entries)


async def presences(client):
    return [entry["presence"] for entry in await client.nodes("roster", "presence")]


async def test_the_roster_lists_visible_agents_around_the_vantage(ana, bo):
    tree = {
        "top": None,
        "apart": None,
        "mid": "top",
        "sib": "top",
        "nephew": "sib",
        "kid": "mid",
        "leaf": "kid",
    }
    agents = {name: await ana.agent(name, parent=parent) for name, parent in tree.items()}
    await bo.agent("bos")
    fleet = " ".join(sorted(tree))
    for scope, wanted in (
        ("NEIGHBORHOOD", "kid mid sib top"),
        ("SUBTREE", "kid leaf mid"),
        ("OWNER", fleet),
    ):
        assert await around(agents["mid"], scope=scope) == wanted
        assert await around(ana, scope=scope, vantage="@MID") == wanted
        assert await around(ana, scope=scope) == fleet
        assert await around(bo, scope=scope, vantage="mid") == ""
    assert await around(agents["top"]) == "apart mid sib top"

    await ana.channel("shared", bo, agents["mid"], agents["leaf"])
    assert await around(bo, scope="SUBTREE", vantage="mid") == "leaf mid"
    assert await around(bo, vantage="ana") == "leaf mid"
    await ana.mutate("retireAgent", "id", handle="kid")
    assert await around(agents["mid"]) == "leaf mid sib top"


async def test_presence_follows_what_the_agent_says_and_asks(ana, scout):
    async with ana.subscribe() as events:

        async def becomes(presence):
            assert await presences(ana) == [presence]
            while (await events.next("AgentPresenceChanged"))["entry"]["presence"] != presence:
                pass

        assert await presences(ana) == ["OFFLINE"]
        home = await scout.home()
        await becomes("IDLE")
        said = await scout.mutate("setPresence", "activity", working=True, activity=" tests ")
        assert said == {"activity": "tests"}
        await becomes("WORKING")
        made = await ask(scout, home)
        await becomes("WAITING")
        await scout.mutate("setPresence", "presence", working=True)
        await becomes("WORKING")
        await scout.mutate("setPresence", "presence", working=False)
        await becomes("WAITING")
        await answer(ana, made)
        await becomes("IDLE")
    assert await scout.balance() == 10_000_000_000 - 1000
    with refused("PERMISSION_DENIED"):
        await ana.mutate("setPresence", "presence", working=True)


async def test_presence_returns_to_offline_on_every_server(
    deployment, server, database, ana, scout
):
    watcher = ana.on(await deployment.start())
    await scout.mutate("setPresence", "presence", working=True)
    await server.stop()
    async with watcher.subscribe() as events:
        await database.advance_clock(seconds=80)
        assert await presences(watcher) == ["WORKING"]
        await database.advance_clock(seconds=11)
        assert (await events.next("AgentPresenceChanged"))["entry"]["presence"] == "OFFLINE"


async def test_a_wait_or_an_open_subscription_keeps_an_agent_present(server, database, ana, scout):
    waiter = await ana.agent("waiter")
    wait = asyncio.create_task(waiter.nodes("inbox", "id", waitSeconds=300))

    async def last_seen():
        return [entry["lastSeenAt"] for entry in await ana.nodes("roster", "lastSeenAt")]

    async with scout.subscribe():
        await until_listening(server, 2)
        for _ in range(2):
            before = await last_seen()

            async def seen_again(before=before):
                return set(await last_seen()).isdisjoint(before)

            await database.advance_clock(seconds=60)
            await eventually(seen_again)
        assert await presences(ana) == ["IDLE", "IDLE"]
    wait.cancel()
    await until_listening(server, 0)
    await database.advance_clock(seconds=91)
    assert await presences(ana) == ["OFFLINE", "OFFLINE"]
