"""The proxy on which the fault run and the benchmark rely does what they take it to do."""

import asyncio

import asyncpg
import pytest

from tests.support.proxy import Proxy


async def test_counts_round_trips_and_delays_each(database):
    async with Proxy.before(database.url) as proxy:
        connection = await asyncpg.connect(proxy.url)
        before, clock = proxy.round_trips, asyncio.get_running_loop().time
        proxy.delay, start = 0.02, clock()
        for _ in range(3):
            await connection.execute("SELECT 1")
        assert proxy.round_trips - before == 3
        assert clock() - start > 0.05
        await connection.close()


async def test_a_silenced_connection_hears_nothing_while_a_new_one_works(database):
    async with Proxy.before(database.url) as proxy:
        old = await asyncpg.connect(proxy.url)
        proxy.silence()
        unanswered = asyncio.create_task(old.execute("SELECT 1"))
        new = await asyncpg.connect(proxy.url)
        assert await new.fetchval("SELECT pg_terminate_backend($1, 5000)", old.get_server_pid())
        await new.close()
        assert not unanswered.done() and not old.is_closed()
    with pytest.raises((asyncpg.PostgresConnectionError, ConnectionError)):
        await unanswered
