"""Pruning removes what has served, and every promise still holds afterwards."""

import pytest

from crewline.jobs import pruner
from tests.support.blocks import count_blocks
from tests.support.talk import acknowledge_all, answer, ask, logged, reasons, stream, told


@pytest.fixture
async def server(deployment):
    return await deployment.start(loop_guard_items=2)


async def opening(client, cursor):
    async with client.subscribe(after=cursor) as events:
        return events.opening["__typename"]


def pieces(message, count):
    return f"""
        SELECT count(emit_message_streamed(channel_id, id, author_id))
        FROM messages, generate_series(1, {count}) WHERE id = {message}"""


async def test_handled_items_go_and_their_receipts_stay(prune, sql, ana, bo, scout, room):
    await scout.mutate("setSubscribed", "id", channelId=room, subscribed=True)
    message = await ana.post(room, "@bo @nobody")
    await ana.mutate("editMessage", "id", id=message, text="@bo @scout @nobody")
    await answer(bo, await ask(scout, room, to=["bo"]))
    await acknowledge_all(bo)
    await acknowledge_all(scout)
    unread = await ana.post(await scout.home(), "still to do")
    selection = """receipts { account { handle } reason state acknowledgedAt }
        delivery { told { account { handle } reason status } warnings }"""
    before = await ana.query("message", selection, id=message)
    assert len(before["receipts"]) == 3

    await prune(days=1, minutes=1)
    assert await sql("SELECT count(*) FROM inbox_items") == 1
    assert await told(scout) == [("DIRECT", unread)]
    assert await ana.query("message", selection, id=message) == before
    for text in ("nobody", "@bo again"):
        await ana.mutate("editMessage", "id", id=message, text=text)
    assert await told(bo) == []


async def test_the_loop_guard_holds_on_and_warns_once(prune, sql, ana, room, scout):
    echo = await ana.agent("echo")
    await ana.change_members(room, add=[echo])
    await echo.post(room, "@scout")
    for _ in range(3):
        await scout.post(room, "@echo")
    assert await acknowledge_all(ana) == 1
    await scout.mutate("requestChallenge", "id")

    await prune(days=2)
    assert await sql("SELECT array_agg(holding) FROM loop_counts") == [True]
    assert await sql("SELECT count(*) FROM challenges") == 0
    await scout.post(room, "@echo")
    assert await reasons(ana) == []
    assert await ana.mutate("releaseHeld", channelId=room) == 2


async def test_pieces_leave_the_log_and_their_cursors_stay_good(prune, sql, bo, scout, room):
    start, cursors = await bo.query("eventCursor"), []
    message = await scout.post(room, streaming=True)
    for _ in range(8):
        await stream(scout, message, append="word ")
        cursors.append(await bo.query("eventCursor"))
    await sql(pieces(message, 12_000))
    await bo.query("eventCursor")

    await prune(minutes=2)
    async with bo.subscribe(after=cursors[0], channelIds=[room]) as events:
        assert [event["message"]["text"] for event in events.replayed] == ["word " * 8]
    await stream(scout, message, done=True)
    later = await scout.post(room, "later")
    await bo.query("eventCursor")
    await prune(minutes=2)

    assert await sql("SELECT count(*) FROM events") < 100
    assert await count_blocks(logged(bo, start)) < 1_000
    for cursor in cursors:
        events = await logged(bo, cursor, "MessagePosted", "MessageUpdated")
        assert [event["message"]["id"] for event in events] == [message, later]


async def test_a_compacted_cursor_outlasts_the_retention_of_older_events(
    deployment, database, prune, bo, scout, room
):
    ancient = await bo.query("eventCursor")
    message = await scout.post(room, streaming=True)
    await database.advance_clock(minutes=4)
    for _ in range(8):  # until every connection of the pool has numbered events before
        await stream(scout, message, append="word ")
    await stream(scout, message, append="end")
    recent = await bo.query("eventCursor")
    await stream(scout, message, done=True)
    await prune(hours=23, minutes=58)

    forgetful = await deployment.start(event_retention_days=1)
    await pruner.prune(forgetful.running.services.hub.database)
    assert await opening(bo, ancient) == "ResyncRequired"
    assert await opening(bo, recent) == "CaughtUp"


async def test_a_cursor_among_undone_pieces_is_never_followed(
    cluster, deployment, server, database, bo, scout, room
):
    message = await scout.post(room, streaming=True)
    await server.stop()
    async with cluster.new_database(database.name) as backup:
        await server.start()
        undone = []
        for _ in range(6):
            await stream(scout, message, append="undone ")
            undone.append(await bo.query("eventCursor"))

        restored = await deployment.start(database_url=backup.url)
        for _ in range(12):
            await stream(scout.on(restored), message, append="kept ")
        await backup.advance_clock(minutes=2)
        await pruner.prune(restored.running.services.hub.database)
        assert {await opening(bo.on(restored), cursor) for cursor in undone} == {"ResyncRequired"}
        await restored.stop()
