"""Runs the check for stalls every few seconds."""

import asyncio
import time
from datetime import timedelta

from crewline.core.background import survive
from crewline.core.settings import Settings
from crewline.live.hub import Hub
from crewline.store.fleet import stall_check

_EVERY = 10  # ticks


async def run(hub: Hub, settings: Settings) -> None:
    interval = timedelta(seconds=settings.tick_seconds * _EVERY)
    checked_at = 0.0  # by the wall clock, which also counts the time that a laptop sleeps

    async def check() -> None:
        nonlocal checked_at
        began = time.time()
        was_away = began - checked_at > stall_check.LONGEST_GAP.total_seconds()
        if await hub.database.transact(stall_check.run, interval, was_away):
            hub.announce()
        checked_at = began

    while settings.stall_seconds:
        await survive(check)
        await asyncio.sleep(interval.total_seconds())
