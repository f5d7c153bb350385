"""Each event arrives once, in one order, from any cursor."""

import asyncio
from contextlib import AsyncExitStack
from unittest.mock import patch

import pytest
from gql import Client, gql
from gql.transport.websockets import WebsocketsTransport
from redis.asyncio import Redis

from crewline.store.channels import channels
from tests.support.races import holding
from tests.support.streams import StreamEnded
from tests.support.talk import logged, patch_board, posted_texts


async def next_posts(events, count):
    return [await events.next("MessagePosted") for _ in range(count)]


async def test_the_stock_gql_client_subscribes(server, ana, bo, room):
    transport = WebsocketsTransport(
        f"ws://127.0.0.1:{server.port}/graphql",
        init_payload={"authorization": f"Bearer {bo.token}"},
    )
    document = gql(
        "subscription { comms { __typename ... on MessagePosted { message { text } } } }"
    )
    await ana.post(room, "before: without `after` the stream starts now")
    async with Client(transport=transport) as session:
        events = session.subscribe(document)
        assert await anext(events) == {"comms": {"__typename": "CaughtUp"}}
        await ana.post(room, "live")
        assert (await anext(events))["comms"]["message"] == {"text": "live"}
        await events.aclose()


async def test_disconnect_250_posts_and_resume_on_another_server(deployment, server, ana, bo, room):
    async with bo.subscribe() as events:
        await ana.post(room, "seen")
        cursor = (await events.next("MessagePosted"))["cursor"]
    for number in range(250):
        await ana.post(room, str(number))
    await server.stop()
    other = await deployment.start()
    async with bo.on(other).subscribe(after=cursor) as events:
        await ana.on(other).post(room, "live")
        received = [*events.replayed, await events.next("MessagePosted")]
    assert posted_texts(received) == [*map(str, range(250)), "live"]


async def test_writer_a_starts_first_and_commits_after_writer_b(database, ana, bo, scout, room):
    other = await ana.channel("other", bo)
    await scout.home()
    async with bo.subscribe() as events:
        # The wallet is the last lock of a post, taken when its event is already written.
        async with holding(database, "wallets", agent_id=scout.id) as lock:
            slow = await lock.queue(scout.post(room, "A"))
            await ana.post(other, "B")
            first = await events.next("MessagePosted")
        await slow
        assert posted_texts([first, await events.next("MessagePosted")]) == ["B", "A"]
    assert posted_texts(await logged(bo, first["cursor"])) == ["A"]


async def test_two_servers_agree_on_one_order_whenever_a_subscriber_joins(
    deployment, server, ana, bo
):
    servers = [server, await deployment.start()]
    rooms = [await ana.channel(f"room-{n}", bo) for n in range(4)]
    cursor = await bo.query("eventCursor")

    async def write(number):
        for _ in range(30):
            await ana.on(servers[number % 2]).post(rooms[number], "hi")

    async def read(number):
        await asyncio.sleep(0.03 * number)  # so that replays end at different points of the run
        async with bo.on(servers[number % 2]).subscribe(after=cursor) as events:
            received = events.replayed + await next_posts(events, 120 - len(events.replayed))
        return [(event["cursor"], event["message"]["id"]) for event in received]

    *orders, _ = await asyncio.gather(*map(read, range(6)), asyncio.gather(*map(write, range(4))))
    assert len({message for _, message in orders[0]}) == 120
    assert all(order == orders[0] for order in orders)


async def test_channel_ids_keep_only_events_about_those_channels(ana, bo, scout, room):
    other = await ana.channel("other", bo)
    async with bo.subscribe(channelIds=[room, "junk"]) as live:
        await ana.post(other, "@bo elsewhere")
        await patch_board(scout)
        await ana.post(room, "@bo here")
        received = [await live.next()]
        async with bo.subscribe(channelIds=[room], after=live.opening["cursor"]) as resumed:
            assert resumed.replayed == received and posted_texts(received) == ["@bo here"]
        for channel in (other, room):
            await ana.mutate("updateChannelMembers", "id", channelId=channel, remove=["bo"])
        assert (await live.next())["channelId"] == room


async def test_post_rename_the_topic_and_post_on_one_socket(ana, bo, room):
    async with bo.subscribe() as events:
        await ana.post(room, "one", topic="old")
        assert (await events.next("MessagePosted"))["message"]["topic"] == {"name": "old"}
        [topic] = await ana.nodes("topics", "id", channelId=room)
        await ana.mutate("updateTopic", "id", id=topic["id"], name="new")
        await ana.post(room, "two", topic="new")
        assert (await events.next())["topic"] == topic | {"name": "new"}
        assert (await events.next())["message"]["topic"] == {"name": "new"}


async def test_the_audit_trail_is_paged_and_filtered(ana, bo, room):
    for author, text in ((ana, "1"), (bo, "2"), (ana, "3")):
        await author.post(room, text)
    everything = await logged(bo, None)
    paged, after = [], None
    while page := await bo.nodes("events", "cursor", first=2, after=after):
        paged += [event["cursor"] for event in page]
        after = paged[-1]
    assert paged == [event["cursor"] for event in everything]
    assert posted_texts(everything) == ["1", "2", "3"]
    assert await bo.query("events", "totalCount") == {"totalCount": len(everything)}
    by_bo = await bo.nodes(
        "events", "... on MessagePosted { message { text } }", actor="@BO", channelIds=[room]
    )
    assert by_bo == [{"message": {"text": "2"}}]


async def test_an_exception_holding_a_secret_in_mid_subscription(ana, bo, room):
    async def failing(*_):
        raise RuntimeError("password=hunter2")

    selection = "__typename ... on MessagePosted { message { channel { name } } }"
    async with bo.subscribe(selection) as events:
        with patch.object(channels.lookup, "visible", failing):
            await ana.post(room, "one")
            with pytest.raises(StreamEnded, match="INTERNAL") as caught:
                await events.next("MessagePosted")
        assert "hunter2" not in str(caught.value)
        await ana.post(room, "two")
        assert (await events.next("MessagePosted"))["message"] == {"channel": {"name": "room"}}


async def test_200_subscribers_hold_no_redis_or_postgres_connection(deployment, database, redis):
    server = await deployment.start(redis_url=redis.url, pool_size=10)
    ana = await server.user("ana")
    room = await ana.channel("room")
    async with AsyncExitStack() as stack:
        streams = await asyncio.gather(
            *(stack.enter_async_context(ana.subscribe()) for _ in range(200))
        )
        await ana.post(room, "to all")
        assert (
            posted_texts([await one.next("MessagePosted") for one in streams]) == ["to all"] * 200
        )
        async with database.connect() as connection:
            ours = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
            assert await connection.fetchval(ours) <= 11
        async with Redis.from_url(redis.url) as client:
            assert len(await client.client_list()) <= 3
