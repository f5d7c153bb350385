"""The same five kinds of work on Crewline and on Synapse."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import astuple
from functools import partial
from itertools import cycle

from bench.chat import ChatServer
from bench.client import Connection, check
from bench.crewline_server import crewline_on
from bench.machine import Machine
from bench.measure import Figures, Operation, median_of_runs, print_table, under_load
from bench.synapse_server import synapse_on
from bench.texts import WORDS, chat_text

CLIENTS = 16
SUBSCRIBERS = 200
SEARCHED_MESSAGES = 20_000
# From a word in one message of ten to a word in one of a thousand.
SEARCHED_WORDS = WORDS[30:3000:33]


def texts(seed: int) -> Callable[[], str]:
    """Made in advance, so that making them is not measured."""
    source = random.Random(seed)
    return cycle([chat_text(source) for _ in range(SEARCHED_MESSAGES)]).__next__


def posters(
    server: ChatServer, authors: Sequence[Connection], channels: Sequence[str], seed: int
) -> list[Operation]:
    text = texts(seed)

    async def post(author: Connection, channel: str) -> None:
        await server.post(author, channel, text())

    return [partial(post, *pair) for pair in zip(authors, cycle(channels))]


async def _loaded(server: ChatServer, clients: Sequence[Operation], seconds: float) -> Figures:
    await server.settle()
    return await median_of_runs(lambda s: under_load(clients, s, server.cpu_seconds), seconds)


async def _search(server: ChatServer, seconds: float) -> Figures:
    readers = await server.accounts(CLIENTS)
    channels = [await server.channel(readers) for _ in range(4)]

    async def fill(post: Operation) -> None:
        for _ in range(SEARCHED_MESSAGES // CLIENTS):
            await post()

    await asyncio.gather(*map(fill, posters(server, readers, channels, seed=1)))
    word = cycle(SEARCHED_WORDS).__next__

    async def search(reader: Connection) -> None:
        await server.search(reader, word())

    return await _loaded(server, [partial(search, reader) for reader in readers], seconds)


@asynccontextmanager
async def listening_all(
    server: ChatServer, readers: Sequence[Connection], on_text: Callable[[int, str], None]
) -> AsyncIterator[None]:
    async with asyncio.TaskGroup() as group:
        tasks = []
        for index, reader in enumerate(readers):
            ready = asyncio.Event()
            tasks.append(
                group.create_task(server.listen(reader, ready.set, partial(on_text, index)))
            )
            await ready.wait()
        yield
        for task in tasks:
            task.cancel()


async def _deliver(server: ChatServer, seconds: float) -> Figures:
    """One post at a time, the next once all have it, so that no delivery carries two."""
    author, *readers = await server.accounts(SUBSCRIBERS + 1)
    channel, text = await server.channel([author, *readers]), texts(4)
    sent, sent_at, missing, all_have_it = "", 0.0, set[int](), asyncio.Event()
    latencies: list[float] = []

    def on_text(reader: int, received: str) -> None:
        latencies.append(time.perf_counter() - sent_at)
        check(received == sent and reader in missing, f"unexpected delivery: {received}")
        missing.remove(reader)
        if not missing:
            all_have_it.set()

    async def post_to_all() -> None:
        nonlocal sent, sent_at
        missing.update(range(SUBSCRIBERS))
        all_have_it.clear()
        sent, sent_at = text(), time.perf_counter()
        await server.post(author, channel, sent)
        await asyncio.wait_for(all_have_it.wait(), 60)

    async def run(duration: float) -> Figures:
        latencies.clear()
        posts = await under_load([post_to_all], duration, server.cpu_seconds)
        count = len(latencies) / SUBSCRIBERS
        return Figures.of(latencies, count / posts.per_second, count * posts.cpu_ms / 1e3)

    await server.settle()
    async with listening_all(server, readers, on_text):
        return await median_of_runs(run, seconds)


async def _measure(server: ChatServer, seconds: float) -> dict[str, Figures]:
    # Search comes first, while the database holds just its messages.
    search = await _search(server, seconds)
    agents = await server.accounts(CLIENTS)
    own = [await server.channel([agent]) for agent in agents]
    shared = await server.channel(agents)
    readers = [partial(server.read_newest, agent, shared) for agent in agents]
    return {
        "Post, 16 channels": await _loaded(server, posters(server, agents, own, 2), seconds),
        "Post, one channel": await _loaded(server, posters(server, agents, [shared], 3), seconds),
        "Read the newest 50": await _loaded(server, readers, seconds),
        "Deliver to one of 200": await _deliver(server, seconds),
        "Search 20,000": search,
    }


async def run(machine: Machine, seconds: float, with_synapse: bool = True) -> None:
    await machine.new_database("compared")
    async with crewline_on(machine, "compared") as crewline:
        results = {crewline.name: await _measure(crewline, seconds)}
    if with_synapse:
        async with synapse_on(machine) as synapse:
            results[synapse.name] = await _measure(synapse, seconds)

    rows: list[list[str | float]] = []
    for work, ours in results["Crewline"].items():
        rows += [[work, name, *astuple(side[work])] for name, side in results.items()]
        if with_synapse:
            better = ours.times_better_than(results["Synapse"][work])
            rows.append([work, "**times better**", *(f"**{ratio:.1f}**" for ratio in better)])
    header = ["Work", "Server", "A second", "p50 ms", "p99 ms", "CPU ms each"]
    print_table("Against Synapse", header, rows)
