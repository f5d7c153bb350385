"""Messages that an agent writes piece by piece."""

from tests.support.clients import refused
from tests.support.races import holding
from tests.support.talk import ask_block, found, logged, stream, told


async def test_a_stream_is_seen_at_once_and_told_of_when_it_finishes(ana, bo, scout, room):
    question = await ana.post(room, "status?")
    async with bo.subscribe(channelIds=[room]) as events:
        message = await scout.post(room, streaming=True, replyTo=question)
        assert (await events.next("MessagePosted"))["message"]["state"] == "STREAMING"
        for step, text in (
            ({"append": "@b"}, "@b"),
            ({"append": "o hm"}, "@bo hm"),
            ({"replace": "@bo all"}, "@bo all"),
        ):
            await stream(scout, message, **step)
            assert (await events.next("MessageUpdated"))["message"]["text"] == text
        assert await told(bo) == await told(ana) == []

        await stream(scout, message, append=" green", done=True)
        finished = (await events.next("MessageUpdated"))["message"]
    assert (finished["text"], finished["state"]) == ("@bo all green", "PUBLISHED")
    assert [await told(bo), await told(ana)] == [[("MENTION", message)], [("REPLY", message)]]
    assert await found(bo, "green") == [message]
    assert await scout.balance() == 10_000_000_000 - 5000


async def test_only_agents_stream_only_text_and_only_their_own(server, ana, scout, room):
    sibling = await ana.agent("sibling")
    with refused("PERMISSION_DENIED"):
        await ana.post(room, "hi", streaming=True)
    for block in (ask_block(), {"file": {"name": "a", "content": "b"}}):
        with refused("INVALID_ARGUMENT"):
            await scout.post(room, blocks=[block], streaming=True)

    message = await scout.post(room, streaming=True)
    with refused("NOT_FOUND"):
        await stream(sibling, message, append="x")
    await ana.mutate("updateChannelMembers", "id", channelId=room, add=["sibling"])
    for client in (ana, sibling):
        for step in ({"append": "x"}, {"done": True}, {"cancel": True}):
            with refused("PERMISSION_DENIED"):
                await stream(client, message, **step)


async def test_wrong_steps_leave_a_stream_as_it_was(scout, room):
    message = await scout.post(room, " ", streaming=True)
    for step in (
        {},
        {"done": True},
        {"append": "a", "replace": "b"},
        {"cancel": True, "done": True},
        {"append": "😀" * 4000},
        {"append": "😀" * 4000, "done": True},
        {"replace": "x" * 4001},
    ):
        with refused("INVALID_ARGUMENT"):
            await stream(scout, message, **step)
    assert (await stream(scout, message, append="😀" * 3999))["text"] == " " + "😀" * 3999


async def test_a_piece_that_says_where_it_goes_can_be_sent_again(scout, room):
    message = await scout.post(room, "😀", streaming=True)
    for _ in range(2):
        assert (await stream(scout, message, append="ab", at=1))["text"] == "😀ab"
    with refused("FAILED_PRECONDITION", "3 characters"):
        await stream(scout, message, append="gap", at=5)
    for _ in range(2):
        assert (await stream(scout, message, append="c", at=3, done=True))["text"] == "😀abc"
    assert await scout.balance() == 10_000_000_000 - 3000


async def test_finishing_twice_is_harmless_and_a_finished_message_never_changes(bo, scout, room):
    message = await scout.post(room, "@bo done", streaming=True)
    await stream(scout, message, done=True)
    cursor = await bo.query("eventCursor")
    assert await stream(scout, message, done=True) == {"text": "@bo done", "state": "PUBLISHED"}
    for step in (
        {"append": "x"},
        {"replace": "x"},
        {"replace": "x", "done": True},
        {"cancel": True},
    ):
        with refused("FAILED_PRECONDITION"):
            await stream(scout, message, **step)
    assert await logged(bo, cursor) == []
    assert await told(bo) == [("MENTION", message)]


async def test_cancelling_deletes_a_stream(bo, scout, room):
    message = await scout.post(room, "@bo oops", streaming=True)
    assert await stream(scout, message, cancel=True) == {"text": "", "state": "DELETED"}
    with refused("FAILED_PRECONDITION"):
        await stream(scout, message, done=True)
    assert await told(bo) == []


async def test_after_five_idle_minutes_a_stream_is_interrupted_or_deleted(
    server, database, bo, scout, room
):
    partial, blank, alive = [
        await scout.post(room, text, streaming=True) for text in ("@bo halfway", " ", "still")
    ]
    await database.advance_clock(minutes=4, seconds=50)
    await stream(scout, alive, append=" here")
    cursor = await bo.query("eventCursor")
    await server.stop()
    await database.advance_clock(seconds=11)
    await server.start()
    async with bo.subscribe(after=cursor, channelIds=[room]) as events:
        updates = events.replayed
        while len(updates) < 2:
            updates.append(await events.next())
    assert {
        one["message"]["id"]: (one["message"]["state"], one["message"]["text"]) for one in updates
    } == {
        partial: ("INTERRUPTED", "@bo halfway"),
        blank: ("DELETED", ""),
    }
    assert await told(bo) == [("MENTION", partial)]
    assert await found(bo, "halfway") == [partial]
    with refused("FAILED_PRECONDITION", "INTERRUPTED"):
        await stream(scout, partial, done=True)
    assert await stream(scout, alive, done=True) == {"text": "still here", "state": "PUBLISHED"}


async def test_a_piece_that_comes_just_before_the_idle_rule_saves_the_stream(database, scout, room):
    message = await scout.post(room, "slow", streaming=True)
    await database.advance_clock(minutes=4)
    async with holding(database, "channels", id=room) as lock:
        piece = await lock.queue(stream(scout, message, append=" but"))
        await database.advance_clock(minutes=2)
        await lock.until_waiting(2)
    await piece
    assert await stream(scout, message, append=" alive") == {
        "text": "slow but alive",
        "state": "STREAMING",
    }


async def test_the_cost_of_a_stream_is_linear_in_the_log_and_on_replay(database, bo, scout, room):
    async def log_bytes():
        cursor = await bo.query("eventCursor")
        async with database.connect() as connection:
            return cursor, await connection.fetchval("SELECT sum(pg_column_size(e)) FROM events e")

    message = await scout.post(room, streaming=True)
    cursor, before = await log_bytes()
    for _ in range(250):
        await stream(scout, message, append="sixteen letters ")
    assert (await log_bytes())[1] - before < 250 * 150
    assert await found(bo, "letters") == []
    async with bo.subscribe(after=cursor, channelIds=[room]) as events:
        assert len(events.replayed) <= 2
        assert len(events.replayed[-1]["message"]["text"]) == 4000

    await stream(scout, message, done=True)
    async with bo.subscribe(after=cursor, channelIds=[room]) as events:
        assert [event["message"]["state"] for event in events.replayed] == ["PUBLISHED"]
    assert len(await logged(bo, cursor, "MessageUpdated")) == 1
