"""Cursors that cannot be honoured."""

import pytest

from tests.support.clients import refused
from tests.support.servers import Deployment
from tests.support.streams import StreamEnded
from tests.support.talk import logged, posted_texts
from tests.support.waiting import eventually


async def needs_resync(client, cursor):
    async with client.subscribe(after=cursor) as events:
        return events.opening["__typename"] == "ResyncRequired"


async def test_a_malformed_cursor_is_refused(ana, room):
    await ana.post(room, "hi")
    page = await ana.query("messages", "pageInfo { endCursor }", channelId=room)
    for cursor in ("", "junk", "é", page["pageInfo"]["endCursor"]):
        with refused("INVALID_ARGUMENT", "cursor"):
            await logged(ana, cursor)
        with pytest.raises(StreamEnded) as caught:
            await needs_resync(ana, cursor)
        assert caught.value.code == "INVALID_ARGUMENT"


async def test_a_cursor_from_another_database_needs_a_resync(
    cluster, deployment, tmp_path, ana, room
):
    async with (
        cluster.migrated_database() as other,
        Deployment(other, tmp_path / "other", deployment.http) as elsewhere,
    ):
        foreign = await (await (await elsewhere.start()).user("ana")).query("eventCursor")
    async with ana.subscribe(after=foreign) as events:
        assert (events.replayed, events.opening["__typename"]) == ([], "ResyncRequired")
        with pytest.raises(StreamEnded):
            await events.next()
    assert [event["__typename"] for event in await logged(ana, foreign)] == ["ResyncRequired"]
    assert not await needs_resync(ana, events.opening["cursor"])


async def test_back_up_read_on_restore_write_further_and_resume(
    cluster, deployment, server, database, ana, room
):
    at_backup = await ana.query("eventCursor")
    await server.stop()
    backup = await cluster.create(database.name)
    try:
        await server.start()
        for _ in range(5):
            await ana.post(room, "undone")
        undone = await ana.query("eventCursor")

        restored = await deployment.start(database_url=backup.url)
        ana = ana.on(restored)
        assert await needs_resync(ana, undone)
        for _ in range(6):
            await ana.post(room, "kept")
            assert await needs_resync(ana, undone)
        assert posted_texts(await logged(ana, at_backup)) == ["kept"] * 6
        await restored.stop()
    finally:
        await cluster.drop(backup)


async def test_a_restore_under_a_running_server_ends_its_streams_with_a_resync(database, ana, room):
    async with ana.subscribe() as events:
        await ana.post(room, "undone")
        await events.next("MessagePosted")
        async with database.connect() as connection:
            await connection.execute("DELETE FROM events WHERE kind = 'MessagePosted'")
        resync = await events.next("ResyncRequired")
    async with ana.subscribe(after=resync["cursor"]) as events:
        await ana.post(room, "kept")
        assert posted_texts([await events.next("MessagePosted")]) == ["kept"]


async def test_a_cursor_works_for_as_long_as_events_are_kept(deployment, database, ana, room):
    ancient = await ana.query("eventCursor")
    await ana.post(room, "old")
    await database.advance_clock(days=3650)
    await ana.post(room, "recent")
    recent = await ana.query("eventCursor")
    await ana.post(room, "newest")
    assert posted_texts(await logged(ana, ancient)) == ["old", "recent", "newest"]

    await deployment.start(event_retention_days=30, tick_seconds=0.001)
    await eventually(lambda: needs_resync(ana, ancient))
    assert posted_texts(await logged(ana, recent)) == ["newest"]
    assert await ana.texts(room) == ["old", "recent", "newest"]


async def test_a_cursor_in_one_query_with_a_list_is_read_before_it(server, ana, room, monkeypatch):
    hub = server.running.services.hub
    head = hub.head

    async def head_after_a_post():
        monkeypatch.undo()
        await ana.post(room, "in between")
        return await head()

    monkeypatch.setattr(hub, "head", head_after_a_post)
    data = await ana.execute(
        f"{{ messages(channelId: {room}) {{ nodes {{ text }} }} eventCursor }}"
    )
    assert list(data) == ["messages", "eventCursor"]
    assert data["messages"]["nodes"] == [{"text": "in between"}]
