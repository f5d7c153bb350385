"""Races in a chosen order: a row is locked, requests queue behind it, and it is let go."""

import asyncio
from contextlib import asynccontextmanager

from tests.support.clients import Refused
from tests.support.waiting import eventually


class HeldLock:
    def __init__(self, connection):
        self.connection = connection

    async def queue(self, request):
        """Starts a request, and returns its task once it waits for a lock."""
        before = await self._waiting()
        task = asyncio.ensure_future(request)
        await self.until_waiting(before + 1)
        return task

    async def until_waiting(self, count):
        async def enough():
            return await self._waiting() >= count

        await eventually(enough)

    async def _waiting(self):
        await self.connection.execute("SELECT pg_stat_clear_snapshot()")
        return await self.connection.fetchval(
            "SELECT count(*) FROM pg_stat_activity"
            " WHERE datname = current_database() AND wait_event_type = 'Lock'"
        )


@asynccontextmanager
async def holding(database, table, **key):
    """Locks one row until the block ends, as in `holding(database, "channels", id=channel)`."""
    [(column, value)] = key.items()
    async with database.connect() as connection, connection.transaction():
        lock = f"SELECT true FROM {table} WHERE {column} = $1 FOR NO KEY UPDATE"
        assert await connection.fetchval(lock, int(value))
        yield HeldLock(connection)


async def outcome(request):
    """The refusal's code, or "OK"."""
    try:
        await request
    except Refused as refusal:
        return refusal.code
    return "OK"


async def race(database, table, id, *requests, key="id"):
    """Each request's outcome, after all have queued for one row's lock in the order given."""
    async with holding(database, table, **{key: id}) as lock:
        tasks = [await lock.queue(outcome(request)) for request in requests]
    return await asyncio.gather(*tasks)
