"""Work that falls due with time. Each step rechecks under a lock, so it happens once."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial

from crewline.core.settings import Settings
from crewline.jobs import reindexer
from crewline.live.hub import Hub, survive
from crewline.store.accounts import credentials, failed_attempts
from crewline.store.database import Db
from crewline.store.events import log
from crewline.store.fleet import roster
from crewline.store.messages import asks, streaming

_Find = Callable[[Db], Awaitable[list[int]]]
_Settle = Callable[[Db, int], Awaitable[None]]

_DUE: list[tuple[_Find, _Settle]] = [
    (asks.overdue, asks.expire),
    (streaming.idle, streaming.interrupt),
    (roster.gone_silent, roster.announce),
]
_RARELY_DUE: list[tuple[_Find, _Settle]] = [(asks.abandoned, asks.cancel_if_abandoned)]
_PRUNE_EVERY = 120  # ticks


async def run(hub: Hub, settings: Settings) -> None:
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(reindexer.run(hub.database, settings))
        await _keep_time(hub, settings)


async def _keep_time(hub: Hub, settings: Settings) -> None:
    while True:
        await survive(partial(_settle, hub, _RARELY_DUE))
        for _ in range(_PRUNE_EVERY):
            await asyncio.sleep(settings.tick_seconds)
            await survive(partial(_settle, hub, _DUE))
        await survive(partial(hub.database.run, _prune))


async def _settle(hub: Hub, work: list[tuple[_Find, _Settle]]) -> None:
    for find, settle in work:
        for due in await hub.database.run(find):
            # One that keeps failing must not hold up those behind it.
            await survive(partial(hub.database.transact, settle, due))
            hub.announce()


async def _prune(db: Db) -> None:
    await credentials.forget_expired(db)
    await failed_attempts.forget_expired(db)
    if days := db.settings.event_retention_days:
        while await log.forget_older_than(db, timedelta(days=days)):
            pass
    while await log.compact(db):
        pass
