"""Opens what a process's requests share, and runs its background work."""

import asyncio
import hmac
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from crewline.core.settings import Settings
from crewline.jobs import outbox, scheduled
from crewline.live.hub import Hub
from crewline.schema.services import Services
from crewline.server.secret_key import with_secret_key
from crewline.store.accounts import credentials
from crewline.store.database import Database
from crewline.store.events import log


@asynccontextmanager
async def open_services(settings: Settings, database_url: str) -> AsyncIterator[Services]:
    settings = with_secret_key(settings)
    async with Database(database_url, settings) as database:
        secret = await database.run(credentials.server_secret)
        head, _ = await database.run(log.head)
        # Deployments that share a Redis do not wake each other.
        name = f"crewline:{hmac.digest(secret, b'hints', 'sha256').hex()[:16]}"
        hub = Hub(database, settings, name, head)
        works = (hub.run(), scheduled.run(hub, settings), outbox.run(hub, settings))
        background = [asyncio.create_task(work) for work in works]
        try:
            yield Services(settings, database, hub, secret)
        finally:
            for task in background:
                task.cancel()
            await asyncio.wait(background)
