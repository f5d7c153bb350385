"""What one subscriber is busy with holds up no other's events."""

import asyncio
from contextlib import AsyncExitStack, aclosing

from crewline import AsyncClient
from crewline.store.events import live


async def test_a_shared_rendering_does_not_wait_behind_its_first_subscriber(
    server, ana, bo, scout, room
):
    database, release = server.running.services.database, asyncio.Event()
    selection = "__typename ... on MessagePosted { message { replyTo { id } } }"
    quoted = await ana.post(room, "first")
    async with scout.subscribe(selection) as its, bo.subscribe(selection) as his:
        for busy, other in [(scout, his), (bo, its)]:  # either may be the one that renders
            release.clear()
            held = [database.run_for(int(busy.id), lambda _: release.wait()) for _ in range(10)]
            holding = asyncio.gather(*held)
            try:
                await ana.post(room, "a reply", replyTo=quoted)
                assert (await other.next("MessagePosted"))["message"] == {"replyTo": {"id": quoted}}
            finally:
                release.set()
                await holding
            await (its if other is his else his).next("MessagePosted")


async def test_events_flow_while_subscribers_of_presence_keep_arriving(ana, bo, room, monkeypatch):
    agents = [await ana.agent(f"agent{number}", funded=False) for number in range(8)]
    read_next = live.read_next

    async def read_while_one_arrives(*arguments, **options):
        batch = await read_next(*arguments, **options)
        if agents:
            await arrivals.enter_async_context(agents.pop().subscribe())
        return batch

    async with bo.subscribe("__typename") as events, AsyncExitStack() as arrivals:
        await ana.post(room, "hello")
        monkeypatch.setattr(live, "read_next", read_while_one_arrives)
        await ana.post(room, "again")
        await events.next("MessagePosted"), await events.next("MessagePosted")
        monkeypatch.undo()
        assert agents, "it came before the arrivals ended"


async def test_the_python_client_takes_presence_only_when_asked(server, ana, scout):
    home, cursor = await scout.home(), await ana.query("eventCursor")
    await scout.mutate("setPresence", "presence", working=True)
    await scout.post(home, "done")
    for presence in (False, True):
        types = set()
        crew = AsyncClient(server.url, ana.token)
        async with crew, aclosing(crew.events(after=cursor, presence=presence)) as events:
            while "CaughtUp" not in types:
                types.add((await anext(events))["type"])
        assert ("AgentPresenceChanged" in types) == presence
