"""Finds due work in the outbox. With none, it costs one indexed statement a tick."""

import asyncio
import importlib
import logging
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING

from crewline.core.background import survive
from crewline.core.errors import Refusal
from crewline.core.settings import Settings
from crewline.live.hub import Hub
from crewline.store.integrations import destinations, outbox
from crewline.store.integrations.outbox import Lease

if TYPE_CHECKING:
    from crewline.jobs.integrations.dispatch import Courier

log = logging.getLogger(__name__)

_DESTINATIONS_AT_ONCE = 32
_TIDY_EVERY = 120  # ticks
_SECONDS_TO_STOP = 2


async def run(hub: Hub, settings: Settings) -> None:
    async with AsyncExitStack() as stack:
        worker = _Worker(hub, settings, stack)
        try:
            while True:
                await asyncio.sleep(settings.tick_seconds)
                await survive(worker.prune)
                for _ in range(_TIDY_EVERY):
                    await survive(worker.start_what_is_due)
                    await asyncio.sleep(settings.tick_seconds)
        finally:
            await worker.stop()


class _Worker:
    def __init__(self, hub: Hub, settings: Settings, stack: AsyncExitStack) -> None:
        self._hub = hub
        self._settings = settings
        self._stack = stack
        self._courier: Courier | None = None
        self._turns: dict[asyncio.Task[None], Lease] = {}
        self._under_other_keys = 0

    async def start_what_is_due(self) -> None:
        busy = [lease.destination_id for lease in self._turns.values()]
        room = _DESTINATIONS_AT_ONCE - len(busy)
        if self._courier is None:
            if not await self._hub.database.run(outbox.has_due):
                return
            self._courier = await self._load_courier()
        for lease in await self._hub.database.run(outbox.lease_due, room, busy):
            turn = asyncio.create_task(survive(partial(self._courier.take_turn, lease)))
            self._turns[turn] = lease
            turn.add_done_callback(self._turns.pop)

    async def prune(self) -> None:
        await self._hub.database.run(outbox.forget_old_failures)
        count = await self._hub.database.run(destinations.count_under_other_keys)
        if count > self._under_other_keys:
            log.warning(
                "Wrong key: %d webhooks, browsers or repositories were encrypted with another key"
                " than this server's. Their work is kept, but this server cannot send it. Restore"
                " secret.key in the data folder, or give every server the same"
                " CREWLINE_SECRET_KEY.",
                count,
            )
        self._under_other_keys = count

    async def stop(self) -> None:
        """Hands the leases back, so that the next server need not wait them out."""
        if turns := dict(self._turns):
            for turn in turns:
                turn.cancel()
            await asyncio.wait(turns)
            with suppress(Refusal, TimeoutError):
                async with asyncio.timeout(_SECONDS_TO_STOP):
                    await self._hub.database.run(outbox.release, list(turns.values()))

    async def _load_courier(self) -> "Courier":
        """The HTTP client is slow to import, and many servers never call out."""
        await asyncio.to_thread(importlib.import_module, "crewline.jobs.integrations.dispatch")
        from crewline.jobs.integrations.dispatch import open_courier

        return await self._stack.enter_async_context(open_courier(self._hub, self._settings))
