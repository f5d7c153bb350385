"""However an ask ends, its author hears of it."""

import asyncio

from tests.support.clients import refused
from tests.support.races import holding
from tests.support.talk import (
    answer,
    ask,
    ask_block,
    ask_state,
    from_now,
    logged,
    post_asks,
    reasons,
    until_listening,
)

ITEM = "reason from { handle } ask { state questions { answer { optionKeys } } }"


def item(sender, state, given=None):
    questions = [{"answer": given and {"optionKeys": given}}]
    return {
        "reason": "ANSWER",
        "from": {"handle": sender},
        "ask": {"state": state, "questions": questions},
    }


def cancel(client, made):
    return client.mutate("cancelAsk", "state", askId=made)


async def test_an_ask_answered_hours_and_two_restarts_later_reaches_its_asker(
    server, database, ana, scout, room
):
    made = await ask(scout, room)
    cursor = await scout.query("eventCursor")
    for _ in range(2):
        await database.advance_clock(hours=5)
        await server.restart()
    assert await ana.nodes("inbox", "ask { id }") == [{"ask": {"id": made}}]
    await answer(ana, made)
    await server.restart()

    assert await scout.nodes("inbox", ITEM, waitSeconds=300) == [item("ana", "ANSWERED", ["o1"])]
    assert await scout.query("ask", "state", id=made, waitSeconds=300) == {"state": "ANSWERED"}
    assert len(await logged(scout, cursor, "MessageUpdated")) == 1
    assert await reasons(ana) == []


async def test_an_agent_that_died_asks_again_with_the_same_key_and_gets_the_answer(
    database, ana, scout, room
):
    def ask_once():
        block = ask_block(expiresAt=from_now(database, hours=1))
        return scout.mutate(
            "postMessage",
            "blocks { ... on Ask { id state } }",
            input={"channelId": room, "blocks": [block], "idempotencyKey": "deploy"},
        )

    [first] = (await ask_once())["blocks"]
    await answer(ana, first["id"])
    await database.advance_clock(hours=3)
    assert (await ask_once())["blocks"] == [first | {"state": "ANSWERED"}]
    assert await ana.nodes("asks", "id") == [{"id": first["id"]}]


async def test_a_wait_on_an_ask_ends_with_the_ask_and_not_before(deployment, ana, scout, room):
    other = await deployment.start()
    _, made, neighbour = await post_asks(scout, room, ask_block(), ask_block())
    wait = asyncio.create_task(scout.on(other).query("ask", "state", id=made, waitSeconds=10**6))
    await until_listening(other)
    await ana.post(room, "chatter")
    await ana.mutate("updateChannel", "id", id=room, name="renamed")
    await answer(ana, neighbour)
    assert await scout.query("ask", "state", id=made, waitSeconds=1) == {"state": "PENDING"}
    assert not wait.done()
    await answer(ana, made)
    assert await wait == {"state": "ANSWERED"}
    with refused("INVALID_ARGUMENT", "waitSeconds"):
        await scout.query("ask", "state", id=made, waitSeconds=-1)


async def test_a_wait_ends_when_its_caller_is_removed_or_the_server_stops(
    server, ana, bo, scout, room
):
    made = await ask(scout, room)
    removed, stopped = [
        asyncio.create_task(client.query("ask", "state", id=made, waitSeconds=300))
        for client in (bo, scout)
    ]
    await until_listening(server, 2)
    await ana.mutate("updateChannelMembers", "id", channelId=room, remove=["bo"])
    assert await removed is None
    await server.stop()
    assert await stopped == {"state": "PENDING"}


async def test_the_author_or_its_owner_may_cancel(ana, bo, scout, room):
    by_author, by_owner, answered = [await ask(scout, room) for _ in range(3)]
    with refused("PERMISSION_DENIED"):
        await cancel(bo, by_author)
    cursor = await bo.query("eventCursor")
    assert await cancel(scout, by_author) == await cancel(ana, by_owner) == {"state": "CANCELLED"}
    assert await scout.nodes("inbox", ITEM) == [item("ana", "CANCELLED")]
    assert len(await logged(bo, cursor, "MessageUpdated")) == 2
    assert await ana.nodes("inbox", "ask { id }") == [{"ask": {"id": answered}}]

    await answer(bo, answered)
    for late in (answer(ana, by_author), cancel(scout, answered)):
        with refused("FAILED_PRECONDITION"):
            await late


async def test_the_authors_leaving_the_channel_cancels_its_asks(ana, bo, scout, room):
    by_scout, by_bo = await ask(scout, room), await ask(bo, room)
    at_home = await ask(scout, await scout.home())
    await bo.mutate("updateChannelMembers", "id", channelId=room, remove=["scout", "bo"])
    states = [await ask_state(ana, made) for made in (by_scout, by_bo, at_home)]
    assert states == ["CANCELLED", "CANCELLED", "PENDING"]

    await ana.mutate("updateChannelMembers", "id", channelId=room, add=["scout", "bo"])
    assert await scout.nodes("inbox", ITEM) == [item("bo", "CANCELLED")]
    assert await reasons(bo) == []
    await ana.mutate("retireAgent", "id", handle="scout")
    assert await ask_state(ana, at_home) == "CANCELLED"
    assert await reasons(ana) == []


async def test_silence_is_never_approval(server, database, ana, scout, room):
    question = {"text": "Ship it?", "options": [{"label": "Yes"}], "recommended": "o1"}
    made = await ask(scout, room, question, expiresAt=from_now(database, hours=1))
    later = await ask(scout, room, expiresAt=from_now(database, hours=2))
    wait = asyncio.create_task(scout.query("ask", "state", id=made, waitSeconds=300))
    await until_listening(server)
    await database.advance_clock(minutes=61)
    assert await wait == {"state": "EXPIRED"}
    assert await scout.nodes("inbox", ITEM, waitSeconds=20) == [item("scout", "EXPIRED")]
    assert await ana.nodes("inbox", "ask { id }") == [{"ask": {"id": later}}]
    for late in (answer(ana, made), cancel(scout, made)):
        with refused("FAILED_PRECONDITION", "expired"):
            await late


async def test_the_answer_item_outlives_a_deletion_of_the_message(ana, scout, room):
    message, answered, _ = await post_asks(scout, room, ask_block(), ask_block())
    await answer(ana, answered)
    await ana.mutate("deleteMessage", "id", id=message)
    first, second = await scout.nodes("inbox", ITEM)
    assert first == item("ana", "ANSWERED", ["o1"])
    assert (second["reason"], second["ask"]["state"]) == ("ANSWER", "CANCELLED")


async def test_timed_work_runs_once_however_many_servers_there_are(
    deployment, database, ana, bo, scout, room
):
    for _ in range(2):
        await deployment.start()
    await ask(scout, room, expiresAt=from_now(database, minutes=2))
    await scout.post(room, "@bo halfway", streaming=True)
    cursor = await ana.query("eventCursor")

    # Each time, all three servers have found the work before any can do it.
    for table, key, seconds, kind in (
        ("presences", {"agent_id": scout.id}, 100, "AgentPresenceChanged"),
        ("channels", {"id": room}, 100, "MessageUpdated"),
        ("channels", {"id": room}, 200, "MessageUpdated"),
    ):
        async with ana.subscribe() as events:
            async with holding(database, table, **key) as lock:
                await database.advance_clock(seconds=seconds)
                await lock.until_waiting(3)
            await events.next(kind)
    await ana.post(room, "behind the other two servers")
    events = await logged(ana, cursor, "AgentPresenceChanged", "MessageUpdated")
    assert [event["__typename"] for event in events] == [
        "AgentPresenceChanged",
        *["MessageUpdated"] * 2,
    ]
    assert [await reasons(scout), await reasons(bo)] == [["ANSWER"], ["MENTION"]]


async def test_one_piece_of_timed_work_that_fails_holds_up_no_other(database, ana, scout, room):
    broken = await ask(scout, room, expiresAt=from_now(database, minutes=1))
    healthy = await ask(scout, room, expiresAt=from_now(database, minutes=2))
    async with database.connect() as connection:
        await connection.execute(
            f"ALTER TABLE asks ADD CHECK (id <> {broken} OR state = 'PENDING')"
        )
    await database.advance_clock(minutes=3)
    assert await scout.nodes("inbox", "ask { id }", waitSeconds=5) == [{"ask": {"id": healthy}}]
