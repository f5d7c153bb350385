"""Does a leased destination's jobs, and records how each went."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import aiohttp

from crewline.core.kinds import DeliveryKind
from crewline.core.settings import Settings
from crewline.jobs.integrations import mirror, push, refs, webhooks
from crewline.jobs.integrations.attempt import Attempt
from crewline.jobs.integrations.http import Remote, open_session
from crewline.jobs.integrations.resolver import SeparateResolver
from crewline.live.hub import Hub
from crewline.store.integrations import outbox
from crewline.store.integrations.outbox import Failure, Lease

log = logging.getLogger(__name__)

# Each gives the seconds until it is to run again, or None when it is done.
_WORK: dict[str, Callable[[Attempt], Awaitable[float | None]]] = {
    DeliveryKind.ITEM: webhooks.deliver,
    DeliveryKind.TEST: webhooks.deliver,
    DeliveryKind.MIRROR: mirror.bring_up_to_date,
    DeliveryKind.REF: refs.observe,
    DeliveryKind.REPOSITORY: refs.check_repository,
}
# Then it queues behind the others, so that slow remotes cannot keep every place.
_SECONDS_A_TURN = 5


class Courier:
    def __init__(self, hub: Hub, settings: Settings, session: aiohttp.ClientSession) -> None:
        self._hub = hub
        self._settings = settings
        self._session = session

    async def take_turn(self, lease: Lease) -> None:
        database, ends = self._hub.database, time.monotonic() + _SECONDS_A_TURN
        while job := await database.run(outbox.next_job, lease):
            await self._make(Attempt(job, database, self._settings, Remote(self._session)))
            self._hub.announce()
            if time.monotonic() >= ends:
                break
        await database.run(outbox.release, [lease])

    async def _make(self, attempt: Attempt) -> None:
        job, remote, transact = attempt.job, attempt.remote, attempt.database.transact
        try:
            async with asyncio.timeout(outbox.LONGEST_JOB_SECONDS):
                again_in = await (push.deliver if job.is_push else _WORK[job.kind])(attempt)
        except Exception as error:
            await transact(outbox.fail, job, _as_failure(error), remote.rest_seconds)
        else:
            await transact(outbox.finish, job, again_in, remote.served, remote.rest_seconds)


@asynccontextmanager
async def open_courier(hub: Hub, settings: Settings) -> AsyncIterator[Courier]:
    resolver = SeparateResolver()
    try:
        async with open_session(settings, resolver) as session:
            yield Courier(hub, settings, session)
    finally:
        await resolver.close()


def _as_failure(error: Exception) -> Failure:
    """Whatever went wrong, the job backs off, so that it cannot hold up those behind it."""
    if isinstance(error, Failure):
        return error
    if isinstance(error, TimeoutError):
        return Failure(f"The work took longer than {outbox.LONGEST_JOB_SECONDS} seconds.")
    log.error("A job of the outbox failed", exc_info=error)
    return Failure("Crewline itself failed. The server's log says why.")
