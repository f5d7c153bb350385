"""Races with a known outcome, stated as one code for each request."""

import asyncio

from tests.support.clients import Refused
from tests.support.held_locks import holding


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
