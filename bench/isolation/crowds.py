"""Work that could grow with the number of accounts that hear of it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from functools import partial

from bench import operations
from bench.client import Connection, check
from bench.crewline_server import Crewline, call
from bench.isolation.storage import Storage
from bench.measure import Line, median_ms
from bench.options import Options
from bench.workloads import CLIENTS

RETURNING_AGENTS = 500
WATCHERS = 5  # those among them that select presence
MEMBERS = 2_000
POSTS = 9

_PATIENCE_SECONDS = 300


class _Subscriber:
    def __init__(self, selects_presence: bool) -> None:
        self.selects_presence = selects_presence
        self.caught_up = False
        self.has_a_message = False
        self.presence_events = 0
        self.presences: dict[str, str] = {}

    async def follow(self, server: Crewline, account: Connection, after: str) -> None:
        if self.selects_presence:
            async with server.subscribed(account, operations.follow_presence(after=after)) as every:
                while True:
                    event = (await anext(every))["comms"]
                    self._note(event["__typename"])
                    if event["__typename"] == "AgentPresenceChanged":
                        self.presences[event["entry"]["agent"]["id"]] = event["entry"]["presence"]
        async with server.subscribed(account, operations.follow_posts(after=after)) as posts:
            while True:
                self._note((await anext(posts))["comms"]["__typename"])

    def _note(self, kind: str) -> None:
        self.caught_up |= kind == "CaughtUp"
        self.has_a_message |= kind == "MessagePosted"
        self.presence_events += kind == "AgentPresenceChanged"

    def sees(self, presence: str) -> int:
        return list(self.presences.values()).count(presence)


async def _until(condition: Callable[[], bool]) -> None:
    async with asyncio.timeout(_PATIENCE_SECONDS):
        while not condition():
            await asyncio.sleep(0.02)


async def presence(server: Crewline, options: Options) -> AsyncIterator[Line]:
    """The agents go offline together, then all resume their subscriptions at once."""
    owner, size = await server.user("owner"), options.scaled(RETURNING_AGENTS)
    agents = await server.accounts(size, owner)
    channel = await server.channel([owner, *agents])
    for agent in agents:
        await call(agent, operations.check_in())
        agent.close()
    cursor = (await call(owner, operations.present()))["eventCursor"]
    observer = _Subscriber(selects_presence=True)
    returning = [_Subscriber(selects_presence=n < WATCHERS) for n in range(size)]
    watchers = [observer, *returning[:WATCHERS]]

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(observer.follow(server, owner, cursor))]
        await Storage(server).advance_clock(minutes=5)
        await _until(lambda: observer.sees("OFFLINE") == size)
        cpu_before = server.cpu_seconds()
        for subscriber, agent in zip(returning, agents, strict=True):
            tasks.append(group.create_task(subscriber.follow(server, agent, cursor)))
        await _until(lambda: all(each.caught_up for each in returning))
        await _until(lambda: all(each.sees("IDLE") == size for each in watchers))
        # Events come in order, so whoever has this message has had all that went before.
        await server.post(owner, channel, "Welcome back.")
        await _until(lambda: all(each.has_a_message for each in returning))
        cpu = server.cpu_seconds() - cpu_before
        for task in tasks:
            task.cancel()

    work = f"{size} agents come back online, and {len(watchers) - 1} of them select presence"
    yield [f"{work}: CPU seconds", cpu.total]
    yield ["Presence deliveries to them", sum(each.presence_events for each in returning)]


async def _acknowledge_all(agents: list[Connection], expected: int) -> None:
    async def in_turn(share: list[Connection]) -> None:
        for agent in share:
            items = (await call(agent, operations.inbox_ids()))["inbox"]["nodes"]
            check(len(items) == expected, items)
            if items:
                await call(agent, operations.acknowledge(ids=[item["id"] for item in items]))
            agent.close()

    await asyncio.gather(*(in_turn(agents[start::CLIENTS]) for start in range(CLIENTS)))


async def members(server: Crewline, options: Options) -> AsyncIterator[Line]:
    owner, size = await server.user("owner"), options.scaled(MEMBERS)
    agents, storage = await server.accounts(size, owner), Storage(server)
    channel = await server.channel([owner, *agents])
    for agent in agents:
        await call(agent, operations.subscribe(channel=channel))
        agent.close()

    async def kept_after_a_week() -> int:
        await storage.age(days=7, hours=1)
        return await storage.kept_bytes()

    # A week without posts shows what the agents' coming and going leaves, which is taken off.
    at_first = await kept_after_a_week()
    await _acknowledge_all(agents, expected=0)
    before = await kept_after_a_week()

    await server.settle()
    wal_before = await storage.wal_bytes()
    took = await median_ms(partial(server.post, owner, channel, "Please update."), POSTS)
    await asyncio.sleep(1)  # for what the server writes after it has replied
    yield [f"A post to {size:,} subscribed members, ms", took]
    yield ["Its WAL, KiB", (await storage.wal_bytes() - wal_before) / POSTS / 1024]
    await _acknowledge_all(agents, expected=POSTS)
    kept = await kept_after_a_week() - before - max(before - at_first, 0)
    yield ["Kept of it a week after all have acknowledged it, KiB", kept / POSTS / 1024]
