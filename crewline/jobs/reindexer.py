"""Works off the messages that wait to be reindexed, while the server serves."""

import asyncio
import time
from functools import partial

from crewline.core.background import survive
from crewline.core.settings import Settings
from crewline.store.database import Database
from crewline.store.messages import reindexing


async def run(database: Database, settings: Settings) -> None:
    while True:
        await asyncio.sleep(settings.tick_seconds)
        await survive(partial(_work_off, database))


async def _work_off(database: Database) -> None:
    while await database.run(reindexing.is_due):
        began = time.monotonic()
        if not await database.transact(reindexing.step):
            return
        await asyncio.sleep(time.monotonic() - began)  # half of the time is left to requests
