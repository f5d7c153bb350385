"""What streaming costs, with default settings: for a fleet, in bytes, and in round trips.

Keeping up means that 99% of the pieces due were sent, with a p99 lag of at most 250 ms. Bytes are
uncompressed, with no pieces merged. Round trips are found by putting the database 50 ms away.
"""

import asyncio
import random
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from statistics import median

from bench.crewline_server import Crewline, crewline_on
from bench.machine import Machine
from bench.measure import Line, elapsed_ms, number, percentiles_ms, print_table
from bench.options import Options
from bench.streams import LENGTH, PIECE, Stream, stream_to
from bench.texts import chat_text
from bench.web_app import Tab, open_tab
from tests.support.proxy import Proxy

AGENTS = 50
PIECES_A_SECOND = 20
TABS = 3
# Keeping up means that at least this share of the pieces are sent, and seen this soon at p99.
KEPT_UP_SHARE = 0.99
KEPT_UP_LAG_MS = 250
COUNTED_APPENDS = 100
LONG_DELAY_SECONDS = 0.05  # beside which all else that an append takes is small

_DATABASE = "streamed"


class _Lags:
    """From when each piece was due to be sent until a tab shows it."""

    def __init__(self, tab: Tab) -> None:
        self.seconds: list[float] = []
        self._awaited: dict[str, deque[tuple[int, float]]] = defaultdict(deque)
        tab.on_text = self._on_text

    def expect(self, message: str, length: int, due: float) -> None:
        self._awaited[message].append((length, due))

    def _on_text(self, message: str, text: str) -> None:
        awaited = self._awaited[message]
        while awaited and awaited[0][0] <= len(text):
            self.seconds.append(time.perf_counter() - awaited.popleft()[1])


@asynccontextmanager
async def _default_server(machine: Machine) -> AsyncIterator[Crewline]:
    await machine.new_database(_DATABASE)
    async with crewline_on(machine.without_redis(), _DATABASE, settings={}) as server:
        yield server


async def _fleet(machine: Machine, options: Options) -> list[Line]:
    seconds, source = options.seconds * 2, random.Random(0)
    wanted = round(seconds * PIECES_A_SECOND)  # from each agent
    spare_texts = [chat_text(source, LENGTH) for _ in range(AGENTS)]
    streams: list[Stream] = []

    async def write(stream: Stream, channel: str, offset: float) -> None:
        """On schedule, or as soon as the last reply allows. A full message leads to the next."""
        for turn in range(wanted):
            due = start + (turn + offset) / PIECES_A_SECOND
            await asyncio.sleep(due - time.perf_counter())
            if time.perf_counter() > start + seconds + KEPT_UP_LAG_MS / 1e3:
                return
            if stream.is_whole:
                await stream.finish()
                stream = await Stream.start(
                    server, stream.author, channel, source.choice(spare_texts)
                )
                streams.append(stream)
            for each in lags:
                each.expect(stream.id, stream.sent + PIECE, due)
            await stream.append()

    async def all_shown() -> None:
        for tab in tabs:
            for stream in streams:
                await tab.until_it_shows(stream.id, stream.so_far)

    async with _default_server(machine) as server, AsyncExitStack() as stack:
        print(f"fleet: Crewline is process {server.process.pid}", flush=True)
        owner = await server.user("owner")
        agents = await server.accounts(AGENTS, owner)
        channels = [await server.channel([owner, agent]) for agent in agents]
        tabs = [await stack.enter_async_context(open_tab(server, owner)) for _ in range(TABS)]
        lags = [_Lags(tab) for tab in tabs]
        # They begin at every stage of a message, so that a short run is like a long one.
        for place, text in enumerate(spare_texts):
            first = PIECE * (1 + place * (LENGTH // PIECE) // AGENTS)
            streams.append(await Stream.start(server, agents[place], channels[place], text, first))
        await all_shown()
        await server.settle()

        cpu_before, start = server.cpu_seconds(), time.perf_counter()
        await asyncio.gather(
            *(write(streams[place], channels[place], place / AGENTS) for place in range(AGENTS))
        )
        await all_shown()
        took, cpu = time.perf_counter() - start, server.cpu_seconds() - cpu_before

    share = len(lags[0].seconds) / (wanted * AGENTS)
    p50, p99 = percentiles_ms([lag for each in lags for lag in each.seconds])
    kept_up = share >= KEPT_UP_SHARE and p99 <= KEPT_UP_LAG_MS
    work = f"{AGENTS} agents stream {PIECES_A_SECOND} pieces a second each, to {TABS} tabs"
    return [
        [f"{work}: kept up", "yes" if kept_up else "NO", "yes"],
        ["Pieces sent, of those due", f"{share:.1%}", ""],
        ["Lag from due to shown: p50 ms", p50, ""],
        ["Lag from due to shown: p99 ms", p99, ""],
        ["Cores used, together", cpu.total / took, "At most 0.5"],
        ["Cores used by the server", cpu.server / took, ""],
        ["Cores used by PostgreSQL", cpu.postgres / took, ""],
    ]


async def _bytes(machine: Machine, options: Options) -> list[Line]:
    async with _default_server(machine) as server:
        owner = await server.user("owner")
        [agent] = await server.accounts(1, owner)
        channel, text = await server.channel([owner, agent]), chat_text(random.Random(0), LENGTH)
        async with open_tab(server, owner) as tab:
            await stream_to(tab, await Stream.start(server, agent, channel, text))
    work = f"Bytes to a tab for {LENGTH:,} characters in pieces of {PIECE}, as MessageGrew"
    return [[work, f"{number(tab.bytes_received / LENGTH)}× the text", "At most 20×"]]


async def _round_trips(machine: Machine, options: Options) -> list[Line]:
    """The proxy cannot tell whose a round trip is, so those that an append waits for are timed."""
    async with (
        Proxy.before(machine.postgres_url) as proxy,
        _default_server(replace(machine, postgres_url=proxy.url)) as server,
    ):
        [agent] = await server.accounts(1)
        text = chat_text(random.Random(0), LENGTH)
        stream = await Stream.start(server, agent, await server.channel([agent]), text)
        for _ in range(COUNTED_APPENDS // 2):  # each connection prepares a statement once
            await stream.append()
        before = proxy.round_trips
        for _ in range(COUNTED_APPENDS):
            await stream.append()
        counted = (proxy.round_trips - before) / COUNTED_APPENDS

        async def lone_append_ms() -> float:
            await asyncio.sleep(4 * LONG_DELAY_SECONDS)  # until the last one's work is over
            return await elapsed_ms(stream.append())

        proxy.delay = LONG_DELAY_SECONDS
        waited = median([await lone_append_ms() for _ in range(7)]) / (LONG_DELAY_SECONDS * 1e3)
        proxy.delay = 0
    return [
        ["Round trips to the database that an append waits for", round(waited), "1"],
        ["All the server's round trips for each append, with its log reader's", counted, ""],
    ]


ROWS = {"fleet": _fleet, "bytes": _bytes, "round-trips": _round_trips}


async def run(machine: Machine, options: Options) -> None:
    lines = [line for row in options.chosen(ROWS) for line in await ROWS[row](machine, options)]
    print_table("Streaming", ["Measure", "Result", "Target"], lines)
