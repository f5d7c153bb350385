"""Two agents cannot keep each other busy for ever."""

import asyncio

import pytest

from tests.support.clients import refused
from tests.support.talk import acknowledge_all, answer, ask, reasons, stream, told, until_listening


@pytest.fixture
async def server(deployment):
    return await deployment.start(loop_guard_items=3)


@pytest.fixture
async def echo(bo, room):
    """One of bo's agents, in the room."""
    agent = await bo.agent("echo")
    await bo.mutate("updateChannelMembers", "id", channelId=room, add=["echo"])
    return agent


async def ping(client, channel, times):
    return [await client.post(channel, "@echo") for _ in range(times)]


async def held(client, channel):
    return (await client.query("channel", "heldCount", id=channel))["heldCount"]


async def test_items_past_30_are_held_and_both_owners_are_told_once(
    deployment, ana, bo, scout, echo, room
):
    by_default = await deployment.start()
    pings = await ping(scout.on(by_default), room, 30)
    assert await reasons(ana) == []
    pings += await ping(scout.on(by_default), room, 2)
    assert await told(echo) == [("MENTION", message) for message in pings[:30]]
    assert len(await echo.texts(room)) == 32
    assert await reasons(ana) == await reasons(bo) == ["LOOP_GUARD"]
    assert await scout.query("message", "receipts { state }", id=pings[-1]) == {
        "receipts": [{"state": "HELD"}]
    }


@pytest.mark.parametrize("release", ["post", "answer", "releaseHeld"])
async def test_a_user_lets_held_items_through_and_starts_the_count_again(
    server, ana, bo, scout, echo, room, release
):
    made = await ask(scout, room, to=["bo"])
    pings = await ping(scout, room, 5)
    await acknowledge_all(echo)
    wait = asyncio.create_task(told(echo, waitSeconds=300))
    await until_listening(server)
    if release == "post":
        await bo.post(room, "carry on")
    elif release == "answer":
        await answer(bo, made)
    else:
        assert await bo.mutate("releaseHeld", channelId=room) == 2
    assert await wait == [("MENTION", message) for message in pings[3:]]
    assert await reasons(ana) == []

    await ping(scout, room, 3)
    assert await held(ana, room) == 0
    await ping(scout, room, 1)
    assert (await held(ana, room), await reasons(ana)) == (1, ["LOOP_GUARD"])


async def test_only_a_user_in_the_channel_releases(server, database, ana, scout, echo, room):
    await ping(scout, room, 4)
    for client, code in ((scout, "PERMISSION_DENIED"), (await server.user("cy"), "NOT_FOUND")):
        with refused(code):
            await client.mutate("releaseHeld", channelId=room)
    await ana.post(await scout.home(), "in another channel")
    await answer(scout, await ask(echo, room, to=["scout"]))
    await database.advance_clock(hours=2)
    await server.restart()
    await ping(scout, room, 1)
    assert await held(ana, room) == 2


async def test_the_count_is_for_one_pair_one_channel_and_one_hour(
    database, ana, bo, scout, echo, room
):
    await ping(bo, room, 4)
    await ping(scout, await bo.channel("other", scout, echo), 3)
    await ping(scout, room, 2)
    await database.advance_clock(minutes=40)
    await ping(scout, room, 1)
    await database.advance_clock(minutes=21)
    await ping(scout, room, 2)
    for _ in range(3):
        await echo.post(room, "@scout @ana")
    await echo.post(room, "@ana")
    assert await held(ana, room) == 0
    assert await reasons(ana) == ["MENTION"] * 4
    await ping(scout, room, 1)
    assert await held(ana, room) == 1


async def test_asks_and_streams_are_held_too_but_answers_never(ana, scout, echo, room):
    by_echo = await ask(echo, room, to=["scout"])
    await ping(scout, room, 3)
    await acknowledge_all(echo)
    cancelled = await ask(scout, room, to=["echo"])
    await stream(scout, await scout.post(room, "@echo", streaming=True), done=True)
    await answer(scout, by_echo)
    assert await reasons(echo) == ["ANSWER"]

    await scout.mutate("cancelAsk", "id", askId=cancelled)
    assert await ana.mutate("releaseHeld", channelId=room) == 1
    assert await reasons(echo) == ["MENTION", "ANSWER"]
