"""What callers are told while PostgreSQL cannot serve them."""

from tests.support.races import outcome
from tests.support.waiting import eventually


async def test_a_database_that_takes_no_connections_is_unavailable(cluster, database, ana):
    channel = await ana.channel("ops")
    await cluster.execute(f"ALTER DATABASE {database.name} ALLOW_CONNECTIONS false")

    async def is_refused_twice():
        """A connection that was being made at that moment gets in, and is not listed at first."""
        await cluster.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
            f" WHERE datname = '{database.name}'"
        )
        codes = [await outcome(ana.post(channel, "hello", idempotencyKey="once")) for _ in range(2)]
        assert set(codes) <= {"OK", "UNAVAILABLE"}
        return "OK" not in codes

    await eventually(is_refused_twice)

    await cluster.execute(f"ALTER DATABASE {database.name} ALLOW_CONNECTIONS true")
    await ana.post(channel, "hello", idempotencyKey="once")
    assert await ana.texts(channel) == ["hello"]
