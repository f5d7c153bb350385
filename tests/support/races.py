"""Races with a known outcome: requests queue behind a row's lock, in the order given."""

import asyncio
from contextlib import asynccontextmanager

from tests.support.clients import Refused
from tests.support.waiting import eventually

_WAITING = """
    SELECT count(*) >= $1 FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock'
"""


async def outcome(request):
    """The refusal's code, or "OK"."""
    try:
        await request
    except Refused as refusal:
        return refusal.code
    return "OK"


@asynccontextmanager
async def locked(database, table, id, key="id"):
    async with database.connect() as holder, holder.transaction():
        await holder.execute(f"SELECT FROM {table} WHERE {key} = $1 FOR NO KEY UPDATE", int(id))
        yield


async def race(database, table, id, *requests, key="id"):
    """Each request's outcome, when all have got as far as the lock before any goes on."""
    tasks = []
    async with database.connect() as watcher, locked(database, table, id, key):
        for request in requests:
            tasks.append(asyncio.create_task(outcome(request)))
            await eventually(lambda: watcher.fetchval(_WAITING, len(tasks)))
    return await asyncio.gather(*tasks)
