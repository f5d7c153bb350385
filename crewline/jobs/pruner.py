"""Prunes bookkeeping and applies retention, while the server serves."""

import asyncio
import time
from functools import partial

from crewline.core.background import survive
from crewline.core.settings import Settings
from crewline.store import pruning
from crewline.store.accounts import credentials, failed_attempts
from crewline.store.database import Database
from crewline.store.messages import retention

_EVERY_TICKS = 120


async def run(database: Database, settings: Settings) -> None:
    while True:
        await asyncio.sleep(_EVERY_TICKS * settings.tick_seconds)
        await survive(partial(prune, database))


async def prune(database: Database) -> None:
    """Does all that is due. The steps take turns, so that one backlog holds up no other."""
    await database.run(credentials.forget_expired)
    await database.run(failed_attempts.forget_expired)
    channel_ids = await database.run(retention.due_channels)
    due = list(pruning.STEPS)
    due += (partial(retention.step, id) for id in channel_ids)

    async def take(step: pruning.Step) -> None:
        began = time.monotonic()
        if await database.run(step):
            due.append(step)
            await asyncio.sleep(time.monotonic() - began)  # half of the time is left to requests

    while due:
        await survive(partial(take, due.pop(0)))
