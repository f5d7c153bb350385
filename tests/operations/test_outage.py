"""What callers are told while PostgreSQL cannot serve them."""

from tests.support.clients import refused


async def test_a_database_that_takes_no_connections_is_unavailable(cluster, database, ana):
    channel = await ana.channel("ops")
    async with cluster.outage(database):
        for _ in range(2):  # on a broken connection, and then on none
            with refused("UNAVAILABLE"):
                await ana.post(channel, "hello", idempotencyKey="once")

    await ana.post(channel, "hello", idempotencyKey="once")
    assert await ana.texts(channel) == ["hello"]
