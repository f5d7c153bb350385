"""The one log reader of a process, which hands each event to the listeners that may hear it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from crewline.core.errors import Code, Refusal, credential_ended, paused
from crewline.core.settings import Settings
from crewline.live.hints import Hints
from crewline.live.listeners import Listener
from crewline.store import callers, event_log
from crewline.store.callers import Caller
from crewline.store.database import Database
from crewline.store.events import Event, Place

log = logging.getLogger(__name__)

_SWEEP_EVERY = 2048  # events
# After a busy pass the reader rests a little, so that the next one takes more at once.
_REST_PER_EVENT = 0.001
_LONGEST_REST = 0.01


class Hub:
    def __init__(self, database: Database, settings: Settings, name: str, head: Place) -> None:
        """`name` is the same on all servers of one database, and on no others."""
        self.database = database
        self._tick = settings.tick_seconds
        self._hints = Hints(settings.redis_url, name, self.look)
        self._read_through = head
        self._listeners: dict[int, set[Listener]] = {}
        self._should_look = asyncio.Event()
        self._closed = False

    def look(self) -> None:
        """Call it after a commit that may have written events."""
        self._should_look.set()

    async def head(self) -> Place:
        """A place after everything that has committed so far."""
        head, numbered = await self._number()
        if numbered:
            self.look()
        return head

    @contextmanager
    def listening(
        self, caller: Caller, wants: Callable[[Event], bool] | None = None
    ) -> Iterator[Listener]:
        listener = Listener(caller, wants)
        if self._closed:
            listener.end(_stopping())
        self._listeners.setdefault(caller.id, set()).add(listener)
        try:
            yield listener
        finally:
            self._listeners[caller.id].remove(listener)
            if not self._listeners[caller.id]:
                del self._listeners[caller.id]

    def close(self) -> None:
        """Ends every subscription and wait, so that the server can stop."""
        self._closed = True
        for listener in self.listeners():
            listener.end(_stopping())

    def listeners(self) -> list[Listener]:
        return [listener for group in self._listeners.values() for listener in group]

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._hints.run())
            tasks.create_task(self._keep_ticking())
            while await self._should_look.wait():
                self._should_look.clear()
                await survive(self._read_log)

    async def _keep_ticking(self) -> None:
        while True:
            await asyncio.sleep(self._tick)
            self.look()
            await survive(self._check_credentials)

    async def _number(self) -> tuple[Place, int]:
        head, numbered = await self.database.run(event_log.number)
        if numbered:
            self._hints.send()
            if head.position % _SWEEP_EVERY < numbered:
                await self.database.run(event_log.sweep_numbered)
        return head, numbered

    async def _read_log(self) -> None:
        head, numbered = await self._number()
        while self._read_through != head:
            # Whoever starts listening later reads up to a head at least this new for itself.
            if not self._listeners:
                self._read_through = head
            else:
                await self._hand_out_batch(head)
                if self._read_through.position >= head.position:
                    break
        if numbered > 1:
            await asyncio.sleep(min(numbered * _REST_PER_EVENT, _LONGEST_REST))

    async def _hand_out_batch(self, head: Place) -> None:
        recipients: dict[Event, list[Listener]] = {}

        def wants(event: Event, hearers: list[int]) -> bool:
            recipients[event] = [
                listener
                for account_id in self._listeners.keys() & hearers
                for listener in self._listeners[account_id]
                if listener.wants is None or listener.wants(event)
            ]
            return bool(recipients[event])

        batch = await self.database.run(event_log.read_for_all, self._read_through, wants)
        if batch is None:  # the database was restored under us; each cursor is judged afresh
            self._read_through = head
            for listener in self.listeners():
                listener.fall_behind()
            return
        if any(event.kind == "CredentialsEnded" for event in recipients):
            await self._check_credentials()
        for event in batch.events:
            for listener in recipients[event]:
                listener.offer(event)
        self._read_through = batch.end

    async def _check_credentials(self) -> None:
        """Ends listeners that have lost their credential or approval, and notes who is here."""
        held = [(one, id) for one in self.listeners() if (id := one.caller.credential_id)]
        if not held:
            return
        present = await self.database.run(callers.by_credential, list({id for _, id in held}))
        for listener, credential_id in held:
            if (caller := present.get(credential_id)) is None:
                listener.end(credential_ended())
            elif caller.paused:
                listener.end(paused())
        await self.database.run(callers.record_sightings, present.values())


async def survive(step: Callable[[], Awaitable[object]]) -> None:
    """Runs one round of background work. The next round tries again whatever failed."""
    try:
        await step()
    except Refusal as refusal:
        log.warning("Background work put off: %s", refusal.message)
    except Exception:
        log.exception("Background work failed")


def _stopping() -> Refusal:
    return Refusal(Code.UNAVAILABLE, "The server is stopping. Connect again and resume.")
