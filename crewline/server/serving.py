"""One process's serving, which stops for a restore and starts again on the restored data."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from crewline.core.settings import Settings
from crewline.migrations.runner import RESTORE_LOCK, migrate
from crewline.schema.services import Services
from crewline.server.app import create_app
from crewline.server.background import kept_alive
from crewline.server.http import serving
from crewline.server.monitoring import take_readings
from crewline.server.services import open_services
from crewline.store.database import Db

logger = logging.getLogger(__name__)


class Serving:
    services: Services  # replaced after each restore

    def __init__(self, settings: Settings, database_url: str, listeners: list[socket.socket]):
        self._settings = settings
        self._database_url = database_url
        self._listeners = listeners
        for listener in listeners:
            # Otherwise `dup` would make it block for a moment, in every worker.
            listener.setblocking(False)

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Serving"]:
        async with kept_alive(self._serve_until_restore):
            try:
                yield self
            finally:
                # During a restore these stay open, so that callers queue. Now they must be refused.
                for listener in self._listeners:
                    listener.close()

    async def _serve_until_restore(self, started: asyncio.Event) -> None:
        await migrate(self._database_url)  # which waits for a restore to end
        async with AsyncExitStack() as stack:
            self.services = services = await stack.enter_async_context(
                open_services(self._settings, self._database_url)
            )
            for listener in self._listeners:
                app = create_app(services, local=listener.family == socket.AF_UNIX)
                await stack.enter_async_context(serving(app, listener.dup(), self._settings))
            # First to run on the way out: subscriptions and waits would keep their requests open.
            stack.callback(services.hub.close)
            started.set()
            await _until_a_restore_begins(services)


async def _until_a_restore_begins(services: Services) -> None:
    while True:
        take_readings(services)
        await asyncio.sleep(services.settings.tick_seconds)
        with suppress(Exception):  # the hub reports trouble with the database
            if await services.database.run_reserved(_is_being_restored):
                logger.warning("A restore has begun. Serving resumes when it ends.")
                return


async def _is_being_restored(db: Db) -> bool:
    return not await db.value(f"SELECT pg_try_advisory_xact_lock_shared({RESTORE_LOCK})")
