"""Stored messages are indexed again in the background, and no writer loses by it."""

import asyncio

import pytest

from crewline.store.messages import reindexing
from tests.support.talk import found, tables_holding
from tests.support.waiting import eventually


async def outdate(database):
    """Leaves the messages as a revision does that comes with new word rules."""
    async with database.connect() as connection:
        await connection.execute("""
            UPDATE messages SET words = 'outdated' WHERE words IS NOT NULL;
            INSERT INTO reindex_ranges (first_message_id, last_message_id)
            SELECT min(id), max(id) FROM messages
        """)


async def reindexed(database):
    async with database.connect() as connection:
        await eventually(lambda: connection.fetchval("SELECT NOT EXISTS (TABLE reindex_ranges)"))


@pytest.fixture
def pause(monkeypatch):
    """A step stops between reading and writing: `await pause.get()` gives what lets it go on."""
    stopped, compute = asyncio.Queue(), reindexing.in_thread_if_long

    async def paused(*arguments):
        stopped.put_nowait(go_on := asyncio.Event())
        await go_on.wait()
        return await compute(*arguments)

    monkeypatch.setattr(reindexing, "in_thread_if_long", paused)
    return stopped


async def test_it_goes_on_after_a_restart_and_several_servers_do_each_step_once(
    deployment, server, database, ana, room, pause, monkeypatch
):
    monkeypatch.setattr(reindexing, "_MESSAGES_A_STEP", 2)
    log = {"file": {"name": "a.log", "content": "numbat"}}
    posted = [await ana.post(room, blocks=[log]) for _ in range(5)][::-1]
    await outdate(database)
    (await pause.get()).set()
    await pause.get()
    assert await found(ana, "numbat") == posted[:2]

    await server.restart()
    await deployment.start()
    for _ in range(2):
        (await pause.get()).set()
    await reindexed(database)
    assert pause.empty()
    assert await found(ana, "numbat") == posted


async def test_what_changes_during_a_step_is_neither_undone_nor_skipped(
    database, ana, scout, room, pause
):
    edited, deleted = await ana.post(room, "wombat"), await ana.post(room, "quokka")
    touched = await ana.post(room, "numbat")
    await scout.post(room, "unfinished", streaming=True)
    await outdate(database)
    go_on = await pause.get()
    await ana.mutate("editMessage", "id", id=edited, text="bilby")
    await ana.mutate("deleteMessage", "id", id=deleted)
    async with database.connect() as connection:  # a change that writes no words
        await connection.execute(f"UPDATE messages SET edited_at = clock() WHERE id = {touched}")
    go_on.set()
    (await pause.get()).set()
    await reindexed(database)
    assert [await found(ana, word) for word in ("bilby", "numbat", "unfinished")] == [
        [edited],
        [touched],
        [],
    ]
    for word in ("wombat", "quokka"):
        assert await tables_holding(database, word) == []
