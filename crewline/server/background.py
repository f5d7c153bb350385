"""Work that goes on for as long as a block does."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from crewline.core.errors import StartupError

logger = logging.getLogger(__name__)

RETRY_SECONDS = 2

Service = Callable[[asyncio.Event], Awaitable[None]]  # sets the event once it is up


@asynccontextmanager
async def kept_alive(*services: Service) -> AsyncIterator[None]:
    """Runs each again whenever it ends. A failure of a first start is raised to the caller."""
    starts = [asyncio.Event() for _ in services]
    tasks = [asyncio.create_task(_repeat(*pair)) for pair in zip(services, starts, strict=True)]
    try:
        for task, started in zip(tasks, starts, strict=True):
            await started.wait()
            if task.done():
                break
        else:
            yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        if failures := [error for t in tasks if not t.cancelled() and (error := t.exception())]:
            raise failures[0]


async def _repeat(service: Service, started: asyncio.Event) -> None:
    task = asyncio.current_task()
    assert task
    last_reason = ""
    try:
        while not task.cancelling():
            try:
                await service(started)
                last_reason = ""
            except Exception as error:
                if task.cancelling() or not started.is_set():
                    raise
                if not isinstance(error, StartupError):
                    logger.exception("A restart failed. Trying again in %d s.", RETRY_SECONDS)
                elif str(error) != last_reason:
                    logger.error("%s Trying again every %d s.", error, RETRY_SECONDS)
                last_reason = str(error)
                await asyncio.sleep(RETRY_SECONDS)
    finally:
        started.set()
