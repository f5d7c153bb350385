"""No frozen server, dead connection or greedy caller stalls the rest."""

import asyncio
import signal
from contextlib import asynccontextmanager, contextmanager

import pytest

from crewline.core.batching import Batcher
from crewline.core.settings import Settings
from crewline.server import monitoring
from crewline.store.database import Database, Db
from tests.operations.helpers import metrics, status_of
from tests.support.processes import ServerProcess
from tests.support.proxy import Proxy
from tests.support.races import HeldLock, holding, outcome
from tests.support.waiting import eventually

DEFAULTS = {name: Settings.model_fields[name].default for name in ("pool_size", "tick_seconds")}
# Generous: these tell a stall from none. The fault run measures the waits.
AT_ONCE, SOON = 2.5, 10


@contextmanager
def frozen(server):
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


async def becomes_ready(server, status=200):
    async def has_status():
        return await status_of(server.admin, "/readyz") == status

    await eventually(has_status)


def rename(client, channel, name):
    return client.mutate("updateChannel", "id", id=channel, name=name)


async def test_a_frozen_server_loses_its_locks(deployment, database, tmp_path):
    healthy = await deployment.start(**DEFAULTS)
    ana, bo = await healthy.user("ana"), await healthy.user("bo")
    crowd = [await healthy.user(f"user{number}") for number in range(15)]
    stuck, other = await ana.channel("stuck", *crowd), await bo.channel("other")

    async with ServerProcess(tmp_path / "victim", database_url=database.url, **DEFAULTS) as victim:
        async with database.connect() as connection:
            await connection.execute(f"BEGIN; SELECT FROM channels WHERE id = {stuck} FOR UPDATE")
            # Each of these would take the lock in turn, and keep it.
            interrupted = [
                await HeldLock(connection).queue(rename(ana.on(victim), stuck, f"name{number}"))
                for number in range(4)
            ]
            with frozen(victim):
                await connection.execute("COMMIT")
                waiting = asyncio.gather(
                    ana.post(stuck, "through"),
                    *(one.change_members(stuck, remove=[one]) for one in crowd),
                )
                await HeldLock(connection).until_waiting(3 + 5)
                async with asyncio.timeout(AT_ONCE):
                    mistake = await bo.post(other, "unaffected")
                    await bo.mutate("deleteMessage", "id", id=mistake)
                    assert await bo.sees(other)
                assert not waiting.done()
                await asyncio.wait_for(waiting, SOON)

        # None had sent its COMMIT, so the server does them again when it wakes.
        await asyncio.gather(*interrupted)
    assert await ana.members(stuck) == ["ana"]


async def test_a_server_frozen_during_a_large_result_loses_its_locks(database, ana):
    channel = await ana.channel("ops")
    large = f"SELECT repeat('x', 20000000) FROM channels WHERE id = {channel} FOR NO KEY UPDATE"

    async with Database(database.url, Settings(database_url=database.url)) as other_server:
        db = await other_server.connect()
        async with holding(database, "channels", id=channel) as lock:
            reading = await lock.queue(outcome(db.rows(large)))
            db.driver._transport.pause_reading()
        await asyncio.wait_for(ana.post(channel, "through"), SOON)
        db.driver.terminate()
        await asyncio.gather(reading, return_exceptions=True)


async def test_slow_work_is_left_alone(database, ana):
    channel = await ana.channel("ops")
    locked = asyncio.Event()

    async def dawdle(db):
        await db.rows(f"SELECT FROM channels WHERE id = {channel} FOR NO KEY UPDATE")
        assert not locked.is_set(), "It was ended, and tried again."
        locked.set()
        await asyncio.sleep(1)
        await db.rows("SELECT pg_sleep(3.5)")

    async with Database(database.url, Settings(database_url=database.url)) as slow_server:
        slow = asyncio.create_task(slow_server.transact(dawdle))
        await locked.wait()
        await ana.post(channel, "after the wait")
        await slow


async def test_silent_connections_are_replaced_and_do_not_prevent_a_stop(database, tmp_path):
    async with (
        Proxy.before(database.url) as proxy,
        ServerProcess(tmp_path, database_url=proxy.url, **DEFAULTS) as server,
    ):
        ana = await server.user("ana")
        channel = await ana.channel("ops")
        await asyncio.gather(*(ana.texts(channel) for _ in range(20)))  # fills the pool

        async def is_posted():
            return await outcome(ana.post(channel, "hello", idempotencyKey="once")) == "OK"

        async with ana.subscribe() as events:
            # This one takes the channel's lock, and nobody tells PostgreSQL that it has gone.
            async with holding(database, "channels", id=channel) as lock:
                renaming = await lock.queue(rename(ana, channel, "renamed"))
                proxy.silence()
            async with asyncio.timeout(SOON + 5):
                await eventually(is_posted)
                await renaming
                await events.next("MessagePosted")
        await becomes_ready(server)
        assert await ana.texts(channel) == ["hello"]

        proxy.silence()
        assert await status_of(server.admin, "/readyz") == 503
        await becomes_ready(server)
        proxy.silence()
        posting = asyncio.create_task(ana.post(channel, "last"))
        await asyncio.wait([posting], timeout=0.2)
        assert await server.end() == 0
        await asyncio.gather(posting, return_exceptions=True)
    assert "went silent" in server.stderr
    assert "Traceback" not in server.stderr


async def test_lookups_overtake_one_that_hangs():
    hangs = asyncio.Event()

    async def load(keys):
        if "first" in keys:
            await hangs.wait()
        return {key: key.upper() for key in keys}

    batcher = Batcher(load)
    first = batcher.get("first")
    await asyncio.sleep(0)
    assert await asyncio.wait_for(batcher.get("second"), SOON) == "SECOND"
    hangs.set()
    assert await first == "FIRST"


@asynccontextmanager
async def endless_searches(database, monkeypatch, *clients):
    """Twenty in one request of each client, which keep their connections until the block ends."""
    field = 'searchMessages(query: "word", order: RELEVANCE, first: 1) { nodes { highlights } }'
    document = "{" + " ".join(f"s{number}: {field}" for number in range(20)) + "}"
    rows = Db.rows

    async def slowed(db, sql, /, **values):
        if "tsquery" in sql:
            await rows(db, "SELECT pg_advisory_xact_lock_shared(1)")
        return await rows(db, sql, **values)

    monkeypatch.setattr(Db, "rows", slowed)
    async with database.connect() as connection:
        await connection.execute("SELECT pg_advisory_lock(1)")
        searching = asyncio.gather(*(client.execute(document) for client in clients))
        yield HeldLock(connection)
    assert [len(found) for found in await searching] == [20] * len(clients)


async def test_a_greedy_caller_leaves_connections_for_others(deployment, database, monkeypatch):
    server = await deployment.start(**DEFAULTS)
    greedy = [await server.user(f"greedy{number}") for number in range(2)]
    bo = await server.user("bo")
    channel = await bo.channel("ops", *greedy)

    async with endless_searches(database, monkeypatch, *greedy) as searches:
        await searches.until_waiting(6)
        async with asyncio.timeout(SOON):
            await rename(bo, channel, "renamed")
            assert await bo.texts(channel) == []


@pytest.mark.parametrize("size", [1, 2, 5])
async def test_posts_events_and_health_never_wait_behind_callers(
    deployment, database, monkeypatch, size
):
    server = await deployment.start(pool_size=size)
    greedy = [await server.user(f"greedy{number}") for number in range(size + 1)]
    bo = await server.user("bo")
    channel = await bo.channel("ops", *greedy)

    async with (
        bo.subscribe() as events,
        endless_searches(database, monkeypatch, *greedy) as searches,
    ):
        await searches.until_waiting(max(1, size - 1))
        async with asyncio.timeout(SOON):
            await bo.post(channel, "hello")
            await events.next("MessagePosted")
            assert await status_of(bo, "/readyz") == 200


async def test_a_log_reader_that_lags_shows(server, database, ana, monkeypatch):
    monkeypatch.setattr(monitoring, "LONGEST_LAG_SECONDS", 0.5)
    channel = await ana.channel("ops")

    async with database.connect() as connection:
        await connection.execute("SELECT pg_advisory_lock(hashtext('crewline.events'))")
        await ana.post(channel, "stored, but not numbered")
        await becomes_ready(server, 503)
        async with server.http.get(f"{server.url}/readyz") as reply:
            assert "behind the log" in await reply.text()
        assert (await metrics(server.admin))["crewline_event_log_lag_seconds"] > 0.5
    await becomes_ready(server)
