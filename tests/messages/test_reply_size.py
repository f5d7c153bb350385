"""Text counts toward the size of a reply, and a file counts before it is loaded."""

import asyncio
import threading
import time

from crewline.core.long_text import in_thread_if_long
from tests.support.clients import refused
from tests.support.statements import recorded_statements

FILES = "blocks { ... on FileBlock { content(limit: %d) } }"


async def test_a_query_over_too_much_text_is_refused(deployment):
    server = await deployment.start(max_query_cost=5_500)  # so a reply holds 704,000 characters
    ana = await server.user("ana")
    logs, prose = await ana.channel("logs"), await ana.channel("prose")
    for _ in range(3):
        await ana.post(logs, blocks=[{"file": {"name": "log", "content": "ok " * 100_000}}])
    await asyncio.gather(*(ana.post(prose, "word " * 800) for _ in range(20)))

    assert len(await ana.nodes("messages", FILES % 200_000, channelId=logs, first=3)) == 3
    with recorded_statements() as statements, refused("INVALID_ARGUMENT", "too large"):
        await ana.nodes("messages", FILES % 300_000, channelId=logs, first=3)
    assert not [sql for sql in statements if "substr" in sql]

    await ana.post(logs, blocks=[{"file": {"name": "escapes", "content": "\x1b" * 150_000}}])
    with refused("INVALID_ARGUMENT", "too large"):  # each takes six bytes in JSON
        await ana.nodes("messages", FILES % 150_000, channelId=logs, first=1)

    def aliases(count):
        return " ".join(f"text{number}: text" for number in range(count))

    assert len(await ana.nodes("messages", aliases(2), channelId=prose, first=20)) == 20
    with refused("INVALID_ARGUMENT", "too large"):
        await ana.nodes(
            "messages",
            "text blocks { ... on TextBlock { text html } } " + aliases(6),
            channelId=prose,
            first=20,
        )
    with refused("INVALID_ARGUMENT", "cost"):
        await ana.query("channels", "nodes { messages(first: 200) { nodes { id } } }", first=2)


async def test_many_short_pieces_of_text_work_leave_the_event_loop_its_turns():
    threads = set()

    def work():
        time.sleep(0.002)
        threads.add(threading.current_thread())

    await asyncio.gather(*(in_thread_if_long(10, work) for _ in range(20)))
    assert threads > {threading.current_thread()}


async def test_a_large_reply_is_compressed_for_a_client_that_takes_that(ana, room):
    await ana.post(room, blocks=[{"file": {"name": "log", "content": "ok " * 20_000}}])
    body = {"query": f"{{ messages(channelId: {room}) {{ nodes {{ {FILES % 60_000} }} }} }}"}
    for accepted, used in [("gzip", "gzip"), ("identity", None)]:
        headers = ana.headers | {"Accept-Encoding": accepted}
        async with ana.http.post(f"{ana.url}/graphql", json=body, headers=headers) as reply:
            assert reply.headers.get("Content-Encoding") == used
            assert "ok " * 20_000 in await reply.text()


async def test_a_browser_gets_a_middling_reply_compressed_too(ana, room):
    await ana.post(room, blocks=[{"file": {"name": "log", "content": "ok " * 4_000}}])
    body = {"query": f"{{ messages(channelId: {room}) {{ nodes {{ {FILES % 60_000} }} }} }}"}
    for more, used in [({"Origin": ana.url}, "gzip"), ({}, None)]:
        headers = ana.headers | more
        async with ana.http.post(f"{ana.url}/graphql", json=body, headers=headers) as reply:
            assert reply.headers.get("Content-Encoding") == used
