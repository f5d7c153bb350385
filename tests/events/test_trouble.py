"""A lost Redis, a lost database connection and a reader that stops reading."""

import asyncio

import pytest
from redis.asyncio import Redis

from crewline.live import hints
from crewline.live.listeners import MOST_QUEUED
from tests.support.talk import posted_texts
from tests.support.waiting import eventually


async def arrives(events, author, channel, text):
    await author.post(channel, text)
    assert posted_texts([await events.next("MessagePosted")]) == [text]


async def until_two_listen(redis):
    async def both_do():
        async with Redis.from_url(redis.url) as client:
            return len(await client.client_list(_type="pubsub")) == 2

    await eventually(both_do)


async def test_restart_redis_and_post_during_and_after_on_another_server(
    deployment, redis, ana, bo, room
):
    writer = ana.on(await deployment.start(redis_url=redis.url))
    reader = bo.on(await deployment.start(redis_url=redis.url))

    async with reader.subscribe() as events:
        await until_two_listen(redis)
        await arrives(events, writer, room, "before")
        redis.kill()
        await arrives(events, writer, room, "during")
        await redis.start()
        await until_two_listen(redis)
        await arrives(events, writer, room, "after")


async def test_redis_tells_another_server_to_look(deployment, redis):
    writer, reader = [await deployment.start(redis_url=redis.url) for _ in "12"]
    reader.running.services.hub._tick = 3600  # no setting stops it from polling
    ana = await writer.user("ana")
    room = await ana.channel("room")
    async with Redis.from_url(redis.url) as client, ana.on(reader).subscribe() as events:
        await until_two_listen(redis)
        [name] = await client.pubsub_channels()
        await client.publish(name, b"\xff not text")
        await arrives(events, ana, room, "hinted")


async def test_events_flow_even_if_the_redis_client_cannot_work_at_all(
    deployment, redis, ana, room
):
    server = await deployment.start(redis_url=f"{redis.url}?no_such_option=1")
    async with ana.on(server).subscribe() as events:
        for text in ("one", "two"):
            await arrives(events, ana.on(server), room, text)


@pytest.mark.parametrize(
    ("rights", "says"),
    [
        (">pw +@all resetchannels", "&crewline:*"),
        (">pw +@all &* -publish", "+publish"),
        (">pw +@all &* -ping", "+ping"),
        (">other +@all &*", "password"),
    ],
)
async def test_a_redis_user_without_rights_is_told_once_what_to_grant(
    deployment, redis, monkeypatch, caplog, rights, says
):
    def warnings():
        return [one.getMessage() for one in caplog.records if one.name == hints.log.name]

    async def refused_often():
        # A lone server sends nothing more until it hears from another.
        for name in await admin.pubsub_channels() if says == "+publish" else ():
            await admin.publish(name, "another")
        return sum(entry["count"] for entry in await admin.acl_log()) > 3

    async def hinted():
        return await listener.get_message(ignore_subscribe_messages=True)

    for name in ("_PATIENCE", "_REFUSED_RETRY_SECONDS"):
        monkeypatch.setattr(hints, name, 0.1)
    async with Redis.from_url(redis.url) as admin, admin.pubsub() as listener:
        await admin.execute_command(f"ACL SETUSER crew on {rights}")
        server = await deployment.start(redis_url=redis.url.replace("//", "//crew:pw@"))
        ana = await server.user("ana")
        room = await ana.channel("room")
        async with ana.subscribe() as events:
            await arrives(events, ana, room, "polled")
        await eventually(refused_often)
        [warning] = [one for one in warnings() if "unreachable" not in one]
        assert says in warning and len(warnings()) < 3

        await listener.psubscribe("*")
        await admin.execute_command(f"ACL SETUSER crew reset on >pw {hints.RIGHTS}")
        await admin.client_kill_filter(user="crew")
        await eventually(hinted)


async def test_a_subscription_outlives_the_loss_of_every_database_connection(
    database, ana, bo, room
):
    async def posted():
        return "errors" not in await ana.send(
            "mutation($to: ID!) {"
            ' postMessage(input: {channelId: $to, text: "back", idempotencyKey: "k"}) { id } }',
            to=room,
        )

    async with bo.subscribe() as events:
        async with database.connect() as connection:
            await connection.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
        await eventually(posted)
        assert posted_texts([await events.next("MessagePosted")]) == ["back"]


async def test_a_subscriber_that_stops_reading_delays_nobody_and_misses_nothing(
    server, ana, bo, room
):
    # 64 KB an event fills the socket's buffers long before the queue's count is reached.
    heavy = (
        "__typename ... on MessagePosted { message { position a: text b: text c: text d: text } }"
    )
    light = "__typename ... on MessagePosted { message { position } }"
    async with bo.subscribe(heavy) as stalled, ana.subscribe(light) as prompt:
        hub = server.running.services.hub
        [behind] = [one for one in hub.listeners() if one.caller.handle == "bo"]
        posted = 0
        while not behind.fell_behind:
            assert posted < 3 * MOST_QUEUED
            await asyncio.gather(*(ana.post(room, "\U0001d11e" * 4000) for _ in range(50)))
            for _ in range(50):
                posted += 1
                assert (await prompt.next("MessagePosted"))["message"]["position"] == posted
        await ana.post(room, "the end")
        await prompt.next("MessagePosted")
        assert not behind.queue

        for position in range(1, posted + 2):
            assert (await stalled.next("MessagePosted"))["message"]["position"] == position
        await ana.post(room, "live again")
        assert (await stalled.next("MessagePosted"))["message"]["a"] == "live again"
