"""The kinds of work on which servers are compared. Each sets itself up, and gives a timed run."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import Any

from bench.chat import ChatServer, Client, SearchServer
from bench.client import check
from bench.measure import Figures, Operation, Run, percentiles_ms, under_load
from bench.texts import WORDS, texts

CLIENTS = 16
SUBSCRIBERS = 200
READ_MESSAGES = 2_000
SEARCHED_MESSAGES = 20_000
# From a word in one message of ten to a word in one of a thousand.
SEARCHED_WORDS = WORDS[30:3000:33]
PATIENCE_SECONDS = 60

Workload = Callable[[Any], AbstractAsyncContextManager[Run]]


def posters(
    server: ChatServer[Client], authors: Sequence[Client], channels: Sequence[str], seed: int
) -> list[Operation]:
    text = texts(seed)

    async def post(author: Client, channel: str) -> None:
        await server.post(author, channel, text())

    return [partial(post, *pair) for pair in zip(authors, cycle(channels))]


async def fill(clients: Sequence[Operation], total: int) -> None:
    """The clients share `total` operations among them."""
    turns = iter(range(total))

    async def work(operation: Operation) -> None:
        for _ in turns:
            await operation()

    await asyncio.gather(*map(work, clients))


@asynccontextmanager
async def listening_all(
    server: ChatServer[Client], readers: Sequence[Client], on_text: Callable[[int, str], None]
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


def loaded(server: ChatServer[Client], clients: Sequence[Operation]) -> Run:
    return lambda seconds: under_load(clients, seconds, server.cpu_seconds)


@asynccontextmanager
async def post_apart(server: ChatServer[Client]) -> AsyncIterator[Run]:
    agents = await server.accounts(CLIENTS)
    own = [await server.channel([agent]) for agent in agents]
    yield loaded(server, posters(server, agents, own, seed=2))


@asynccontextmanager
async def post_together(server: ChatServer[Client]) -> AsyncIterator[Run]:
    agents = await server.accounts(CLIENTS)
    yield loaded(server, posters(server, agents, [await server.channel(agents)], seed=3))


@asynccontextmanager
async def converse(server: ChatServer[Client]) -> AsyncIterator[Run]:
    """All post into one channel. The run ends when all have received everything."""
    agents = await server.accounts(CLIENTS)
    channel, text = await server.channel(agents), texts(3)
    sent: list[str] = []
    received: list[list[str]] = [[] for _ in agents]

    async def post(author: Client) -> None:
        sent.append(text())
        await server.post(author, channel, sent[-1])

    async def all_received() -> None:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while min(map(len, received)) < len(sent):
                await asyncio.sleep(0.001)

    async def run(seconds: float) -> Figures:
        clients = [partial(post, agent) for agent in agents]
        figures = await under_load(clients, seconds, server.cpu_seconds, all_received)
        check(sorted(received[0]) == sorted(sent), "a text was lost, changed or repeated")
        check(all(each == received[0] for each in received), "readers disagree")
        for each in [sent, *received]:
            each.clear()
        return figures

    async with listening_all(server, agents, lambda reader, text: received[reader].append(text)):
        yield run


@asynccontextmanager
async def deliver(server: ChatServer[Client]) -> AsyncIterator[Run]:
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
        await asyncio.wait_for(all_have_it.wait(), PATIENCE_SECONDS)

    async def run(seconds: float) -> Figures:
        latencies.clear()
        posts = await under_load([post_to_all], seconds, server.cpu_seconds)
        p50, p99 = percentiles_ms(latencies)
        return replace(posts.shared_among(SUBSCRIBERS), p50_ms=p50, p99_ms=p99)

    async with listening_all(server, readers, on_text):
        yield run


@asynccontextmanager
async def read(server: ChatServer[Client]) -> AsyncIterator[Run]:
    readers = await server.accounts(CLIENTS)
    channel = await server.channel(readers)
    await fill(posters(server, readers, [channel], seed=5), READ_MESSAGES)
    yield loaded(server, [partial(server.read_newest, reader, channel) for reader in readers])


@asynccontextmanager
async def search(server: SearchServer[Client]) -> AsyncIterator[Run]:
    readers = await server.accounts(CLIENTS)
    channels = [await server.channel(readers) for _ in range(4)]
    await fill(posters(server, readers, channels, seed=1), SEARCHED_MESSAGES)
    word = cycle(SEARCHED_WORDS).__next__

    async def search_once(reader: Client) -> None:
        await server.search(reader, word())

    yield loaded(server, [partial(search_once, reader) for reader in readers])
