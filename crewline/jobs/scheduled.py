"""Work that falls due with time. Each step rechecks under a lock, so it happens once."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from crewline.core.background import survive
from crewline.core.settings import Settings
from crewline.jobs import attachment_sweeper, pruner, reindexer, stall_watch
from crewline.live.hub import Hub
from crewline.store.database import Db
from crewline.store.fleet import leases, roster, work_changes
from crewline.store.messages import asks, reindexing, streaming

_Find = Callable[[Db], Awaitable[list[int]]]
_Settle = Callable[[Db, int], Awaitable[None]]

_DUE: list[tuple[_Find, _Settle]] = [
    (asks.overdue, asks.expire),
    (streaming.idle, streaming.interrupt),
    (roster.gone_silent, roster.announce),
    (work_changes.silent_claims, work_changes.free_if_silent),
    (leases.ended, leases.settle_scope_of),
]
_RARELY_DUE: list[tuple[_Find, _Settle]] = [
    (asks.abandoned, asks.cancel_if_abandoned),
    (leases.queued, leases.settle_scope_of),
]
_RARELY_EVERY = 120  # ticks
_MERGE_WORDS_SECONDS = 0.5


async def run(hub: Hub, settings: Settings) -> None:
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(reindexer.run(hub.database, settings))
        tasks.create_task(pruner.run(hub.database, settings))
        tasks.create_task(attachment_sweeper.run(hub.database, settings))
        tasks.create_task(stall_watch.run(hub, settings))
        tasks.create_task(_keep_merging_words(hub))
        await _keep_time(hub, settings)


async def _keep_merging_words(hub: Hub) -> None:
    while True:
        await asyncio.sleep(_MERGE_WORDS_SECONDS)
        await survive(partial(hub.database.run, reindexing.merge_new_words))


async def _keep_time(hub: Hub, settings: Settings) -> None:
    while True:
        await survive(partial(_settle, hub, _RARELY_DUE))
        for _ in range(_RARELY_EVERY):
            await asyncio.sleep(settings.tick_seconds)
            await survive(partial(_settle, hub, _DUE))


async def _settle(hub: Hub, work: list[tuple[_Find, _Settle]]) -> None:
    for find, settle in work:
        for due in await hub.database.run(find):
            # One that keeps failing must not hold up those behind it.
            await survive(partial(hub.database.transact, settle, due))
            hub.announce()
