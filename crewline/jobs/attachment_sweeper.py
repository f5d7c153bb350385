"""Removes the bytes of attachments that were deleted or have expired."""

import asyncio
from functools import partial

from crewline.core.background import survive
from crewline.core.settings import Settings
from crewline.store.bucket import Bucket
from crewline.store.database import Database
from crewline.store.messages import attachments

_EVERY_TICKS = 10


async def run(database: Database, settings: Settings) -> None:
    bucket = Bucket.of(settings)
    while True:
        await asyncio.sleep(_EVERY_TICKS * settings.tick_seconds)
        await survive(partial(_sweep, database, bucket))


async def _sweep(database: Database, bucket: Bucket | None) -> None:
    while await database.run(attachments.remove_discarded_chunks):
        pass
    while bucket and (keys := await database.run(attachments.discarded_objects)):
        await bucket.remove(list(keys.values()))
        await database.run(attachments.forget_discarded, list(keys))
