"""Legal requests that are very costly, and what they do to a bystander."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Any

import orjson

from bench import page_documents, web_app
from bench.chat import HITS, PAGE
from bench.client import Connection, check
from bench.crewline_server import Crewline
from bench.measure import Line, elapsed_ms, number
from bench.options import Options
from bench.streams import LENGTH, Stream, stream_to
from bench.texts import texts
from bench.workloads import CLIENTS, fill
from crewline.client.requests import Json, Request
from crewline.client.types import FileInput

SEARCHED_MESSAGES = 30_000
ALIASES = 20
FILE_PAGES = 4
FILES_A_PAGE = 200
FILE_BYTES = 512 * 1024
MIB = 2**20

_SEARCH = f"""searchMessages(query: "deploy", order: RELEVANCE, first: {HITS}) {{
    nodes {{ message {{ id }} }} }}"""
_FILES = """messages(channelId: "%s", first: %d) {
    nodes { blocks { ... on FileBlock { content(limit: %d) } } } }"""


def many_searches() -> Request[Json]:
    return _aliased([_SEARCH] * ALIASES)


def all_files(channels: list[str]) -> Request[Json]:
    return _aliased([_FILES % (channel, FILES_A_PAGE, FILE_BYTES) for channel in channels])


def _aliased(fields: list[str]) -> Request[Json]:
    return Request("{" + " ".join(f"field{n}: {one}" for n, one in enumerate(fields)) + "}", {})


async def _sampled(work: Awaitable[object], sample: Callable[[], Awaitable[float]]) -> list[float]:
    """Samples taken throughout the work, with pauses of 5 ms."""
    working, samples = asyncio.ensure_future(work), []
    while not working.done():
        samples.append(await sample())
        await asyncio.wait([working], timeout=0.005)
    await working
    return samples


async def _bystander(server: Crewline) -> Callable[[], Awaitable[float]]:
    """Times a post by another user's agent, in a channel of its own."""
    [agent] = await server.accounts(1)
    post = partial(server.post, agent, await server.channel([agent]), "Still here.")
    for _ in range(20):
        await post()
    return lambda: elapsed_ms(post())


class _Request:
    """One that the server may answer or refuse."""

    def __init__(self, caller: Connection, request: Request[Any]) -> None:
        self._caller = caller
        self._body = request.body

    async def send(self) -> None:
        self.ms = await elapsed_ms(self._exchange())

    async def _exchange(self) -> None:
        self.reply = await self._caller.exchange("POST", "/graphql", self._body)

    def outcome(self, wanted: bytes, times: int) -> str:
        """An answer must hold `wanted` so many times."""
        if b'"errors":' in self.reply:
            code = orjson.loads(self.reply)["errors"][0]["extensions"]["code"]
            return f"{code} after {number(self.ms)} ms"
        check(self.reply.count(wanted) == times, self.reply[:500])
        return f"answered in {number(self.ms)} ms"


async def searches(server: Crewline, options: Options) -> AsyncIterator[Line]:
    owner, text = await server.user("searcher"), texts(1)
    count = max(options.scaled(SEARCHED_MESSAGES), HITS)

    async def post(agent: Connection, channel: str) -> None:
        await server.post(agent, channel, f"deploy {text()}")

    agents = await server.accounts(CLIENTS, owner)
    await fill([partial(post, one, await server.channel([owner, one])) for one in agents], count)
    bystander = await _bystander(server)
    await server.settle()
    request = _Request(owner, many_searches())
    slowest = max(await _sampled(request.send(), bystander))
    work = f"{ALIASES} aliased RELEVANCE searches of {count:,} matches"
    yield [work, request.outcome(b'"id"', ALIASES * HITS)]
    yield ["A bystander's slowest post meanwhile, ms", slowest]


async def markup(server: Crewline, options: Options) -> AsyncIterator[Line]:
    def awkward(number: int) -> str:
        """Each differs, so that no cache helps."""
        return f"{number:03} {'![*_' * options.scaled(LENGTH // 4 - 1)}"

    owner = await server.user("reader")
    [agent] = await server.accounts(1, owner)
    channel, bystander = await server.channel([owner, agent]), await _bystander(server)
    request = _Request(owner, page_documents.messages(channel, PAGE))

    async def post_and_read() -> None:
        """Both are watched, since a server could render at either time."""
        for place in range(PAGE):
            await server.post(agent, channel, awkward(place))
        await request.send()

    slowest = max(await _sampled(post_and_read(), bystander))
    yield [f"A page of {PAGE} messages of `![*_`, as HTML", request.outcome(b'"html"', PAGE)]
    yield ["A bystander's slowest post meanwhile, ms", slowest]

    async with web_app.open_tab(server, owner) as tab:
        stream = await Stream.start(server, agent, channel, awkward(PAGE))
        slowest = max(await _sampled(stream_to(tab, stream), bystander))
    yield ["A bystander's slowest post while one is streamed to a tab, ms", slowest]


async def files(server: Crewline, options: Options) -> AsyncIterator[Line]:
    owner = await server.user("reader")
    channels = [await server.channel([owner]) for _ in range(FILE_PAGES)]
    file: FileInput = {"name": "build.log", "content": "all is well " * (FILE_BYTES // 12)}
    count = FILE_PAGES * options.scaled(FILES_A_PAGE)
    for place in range(count):
        channel = channels[place % FILE_PAGES]
        await server.post_input(owner, {"channelId": channel, "blocks": [{"file": file}]})

    async def resident_mib() -> float:
        return server.process.memory_info().rss / MIB

    before, request = await resident_mib(), _Request(owner, all_files(channels))
    most = max(*await _sampled(request.send(), resident_mib), await resident_mib())
    yield [f"One query over {count} files", request.outcome(b'"content"', count)]
    yield ["Its reply, MiB", len(request.reply) / MIB]
    yield ["The server's resident MiB, before and at most", f"{number(before)}, {number(most)}"]
