"""Requests whose cost should not follow what has piled up."""

from collections.abc import AsyncIterator
from functools import partial
from itertools import count

from bench import operations, page_documents, web_app
from bench.client import Connection, check
from bench.crewline_server import Crewline, call, text_of
from bench.isolation.storage import Storage
from bench.measure import Line, elapsed_ms, median_ms
from bench.options import Options
from bench.streams import PIECE, Stream
from bench.workloads import CLIENTS, fill

UNREAD_ITEMS = (1_000, 100_000)
TOPICS = 10_000
PIECES = (5_000, 500_000)
REPEATS = 9


async def inbox(server: Crewline, options: Options) -> AsyncIterator[Line]:
    owner, reader = await server.user("owner"), await server.user("reader")
    agents = await server.accounts(CLIENTS, owner)
    channel, unread = await server.channel([owner, reader, *agents]), 0
    mentions = [partial(server.post, agent, channel, "@reader It is ready.") for agent in agents]

    async def read(expected: int) -> None:
        page = (await call(reader, page_documents.inbox()))["notices"]
        check(len(page["nodes"]) == expected, page)

    for size in map(options.scaled, UNREAD_ITEMS):
        await fill(mentions, size - unread)
        unread = size
        await server.settle()
        took = await median_ms(partial(read, min(size, 50)), REPEATS)
        yield [f"The web app's inbox query with {size:,} unread items, ms", took]
    leave = operations.leave(channel=channel, handle="reader")
    yield ["Leaving that channel, ms", await elapsed_ms(call(reader, leave))]
    yield ["The inbox query then, which is empty, ms", await median_ms(partial(read, 0), REPEATS)]


async def mark_read(server: Crewline, options: Options) -> AsyncIterator[Line]:
    owner, topics, numbers = await server.user("owner"), options.scaled(TOPICS), count()
    agents = await server.accounts(CLIENTS, owner)
    channel, storage = await server.channel([owner, *agents]), Storage(server)

    async def post(agent: Connection) -> str:
        topic = f"topic {next(numbers)}"
        return await server.post_input(
            agent, {"channelId": channel, "topic": topic, "text": "Done."}
        )

    await fill([partial(post, agent) for agent in agents], topics - 1)
    mark = partial(call, owner, operations.mark_all_read(message=await post(agents[0])))
    await mark()
    await server.settle()
    await mark()  # the first change to a page after a checkpoint logs all of it
    before = await storage.wal_bytes()
    took = await median_ms(mark, REPEATS)
    yield [f"`markRead(allTopics)` that changes nothing, with {topics:,} topics, ms", took]
    yield ["Its WAL, KiB", (await storage.wal_bytes() - before) / REPEATS / 1024]


async def resume(server: Crewline, options: Options) -> AsyncIterator[Line]:
    owner, storage = await server.user("owner"), Storage(server)
    [agent] = await server.accounts(1, owner)
    channel = await server.channel([owner, agent])

    async def catch_up(cursor: str, text: str) -> None:
        seen = []
        async with server.subscribed(owner, operations.listen(after=cursor)) as replies:
            while (event := (await anext(replies))["comms"])["__typename"] != "CaughtUp":
                if event["__typename"] == "MessagePosted":
                    seen.append(text_of(event["message"]))
        check(seen == [text], seen)

    for pieces in map(options.scaled, PIECES):
        cursor = (await call(owner, operations.present()))["eventCursor"]
        async with web_app.open_tab(server, owner) as tab:
            stream = await Stream.start(server, agent, channel, "x" * 2 * PIECE)
            await stream.append()
            await storage.log_pieces(stream.id, pieces - 1)
            await stream.finish()
            await tab.until(partial(tab.published.__contains__, stream.id))
        await storage.age(hours=1)
        await server.settle()
        took = await median_ms(partial(catch_up, cursor, stream.text), 5)
        yield [f"Resuming across {pieces:,} pieces of a stream that ended an hour ago, ms", took]
