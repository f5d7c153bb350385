"""Looking at a database and at a server's metrics from outside."""

import asyncio
import socket

import asyncpg
from prometheus_client.parser import text_string_to_metric_families

from tests.support.waiting import eventually

WHO = "account { handle }"

_SHAPE = """
    SELECT conname || ' ' || pg_get_constraintdef(oid) FROM pg_constraint
    WHERE connamespace = to_regnamespace('crewline') AND contype <> 'n'
    UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'crewline'
"""


async def contents(url):
    """Every row of every table, and their indexes and constraints, in no order."""
    connection = await asyncpg.connect(url, server_settings={"timezone": "UTC"})
    try:
        found = {"shape": sorted(row[0] for row in await connection.fetch(_SHAPE))}
        for (table,) in await connection.fetch(
            "SELECT tablename FROM pg_tables WHERE schemaname = 'crewline'"
        ):
            rows = await connection.fetch(f'SELECT t::text FROM crewline."{table}" t')
            found[table] = sorted(row[0] for row in rows)
        return found
    finally:
        await connection.close()


async def metrics(client):
    """Samples by name, as in `crewline_errors_total NOT_FOUND`."""
    async with client.http.get(f"{client.url}/metrics", headers=client.headers) as reply:
        assert reply.status == 200
        families = text_string_to_metric_families(await reply.text())
    return {
        " ".join([sample.name, *sample.labels.values()]): sample.value
        for family in families
        for sample in family.samples
    }


async def status_of(client, path):
    async with client.http.get(client.url + path, headers=client.headers) as reply:
        return reply.status


async def stop_during_a_post(server, database, post, stop):
    """Holds the post up until the stopping server refuses connections. Gives both results."""

    async def is_blocked():
        return await holder.fetchval(
            "SELECT bool_or(NOT granted AND mode = 'RowExclusiveLock') FROM pg_locks"
            " WHERE relation = 'messages'::regclass"
        )

    async def refuses_connections():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.port))

    async with database.connect() as holder, holder.transaction():
        await holder.execute("LOCK messages IN EXCLUSIVE MODE")
        posting = asyncio.create_task(post)
        await eventually(is_blocked)
        stopping = asyncio.create_task(stop)
        await eventually(refuses_connections)
    return await posting, await stopping
