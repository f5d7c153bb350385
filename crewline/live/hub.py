"""The one log reader of a process, which hands each event to the listeners that may hear it."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from crewline.core.background import survive
from crewline.core.errors import Code, Refusal, credential_ended, paused
from crewline.core.event_kinds import EventKind
from crewline.core.settings import Settings
from crewline.live.hints import Hints
from crewline.live.listeners import Listener
from crewline.store.accounts import callers
from crewline.store.accounts.callers import Caller
from crewline.store.database import Database, Db
from crewline.store.events import live, log
from crewline.store.events.entries import Event
from crewline.store.events.positions import LogPosition

_VACUUM_EVERY = 2048  # events
# After a busy pass the reader rests a little, so that the next one takes more at once.
_REST_PER_EVENT = 0.001
_LONGEST_REST = 0.01
_PIECES_EVERY = 0.05  # seconds: streamed text is delivered as often as an eye can follow it
# Checking many accounts' credentials is costly, and an expiry must take effect within two seconds.
_CROWD = 500
_CROWDED_CHECK_EVERY = 1.5

# Callers use the shared connections, and the reader the reserved ones.
_Run = Callable[[Callable[[Db], Awaitable[Any]]], Awaitable[Any]]


class Hub:
    def __init__(
        self, database: Database, settings: Settings, name: str, head: LogPosition
    ) -> None:
        """`name` is the same on all servers of one database, and on no others."""
        self.database = database
        self._tick = settings.tick_seconds
        self._hints = Hints(settings.redis_url, name, self._look)
        self._read_through = head
        self._caught_up_at = monotonic()
        self._listeners: dict[int, set[Listener]] = {}
        self._presence_watchers: Counter[int] = Counter()
        self._should_look = asyncio.Event()
        self._pieces_due: asyncio.TimerHandle | None = None
        self._pieces_announced_at = 0.0
        self._last_batch_was_heard = True
        self._vacuumed_at = head.number
        self._closed = False

    @property
    def lag_seconds(self) -> float:
        """How long ago the reader was last at the head of the log. Up to one tick is normal."""
        return monotonic() - self._caught_up_at

    def announce(self) -> None:
        """Call it after a commit that may have written events."""
        self._hints.send()
        self._look()

    def announce_pieces(self) -> None:
        """Like `announce`, for streamed pieces: a steady flow of them is read in batches."""
        wait = self._pieces_announced_at + _PIECES_EVERY - monotonic()
        if self._pieces_due is None:
            self._pieces_due = asyncio.get_running_loop().call_later(
                wait, self._announce_due_pieces
            )

    async def head(self) -> LogPosition:
        """A position after everything that has committed so far."""
        return await self._head(self.database.run)

    @contextmanager
    def listening(
        self,
        caller: Caller,
        wants: Callable[[Event], bool] | None = None,
        with_presence: bool = False,
    ) -> Iterator[Listener]:
        listener = Listener(caller, wants, with_presence)
        if self._closed:
            listener.end(_stopping())
        self._listeners.setdefault(caller.id, set()).add(listener)
        if with_presence:
            self._presence_watchers[caller.id] += 1
        try:
            yield listener
        finally:
            self._listeners[caller.id].remove(listener)
            if not self._listeners[caller.id]:
                del self._listeners[caller.id]
            if with_presence:
                self._presence_watchers[caller.id] -= 1
                if not self._presence_watchers[caller.id]:
                    del self._presence_watchers[caller.id]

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
            tasks.create_task(self._keep_checking_credentials())
            while await self._should_look.wait():
                self._should_look.clear()
                await survive(self._read_log)

    def _look(self) -> None:
        # With nobody to tell, the next tick is soon enough.
        if self._listeners:
            self._should_look.set()

    def _announce_due_pieces(self) -> None:
        self._pieces_due, self._pieces_announced_at = None, monotonic()
        self.announce()

    async def _keep_ticking(self) -> None:
        while True:
            await asyncio.sleep(self._tick)
            self._should_look.set()

    async def _keep_checking_credentials(self) -> None:
        """For expiry and presence. Other ends of access are events, and are acted on at once."""
        while True:
            is_crowded = len(self._listeners) > _CROWD
            await asyncio.sleep(_CROWDED_CHECK_EVERY if is_crowded else self._tick)
            await survive(self._check_credentials)

    async def _head(self, run: _Run) -> LogPosition:
        found: tuple[LogPosition, bool] = await run(log.head)
        if found[1]:  # some events still wait for their positions
            await self._number(run)
            found = await run(log.head)
        return found[0]

    async def _number(self, run: _Run) -> None:
        if await run(log.number):
            self.announce()

    async def _read_log(self) -> None:
        began, before = monotonic(), self._read_through.number
        if self._listeners:
            while await self._hand_out_batch():
                began = monotonic()
        else:
            head = await self._head(self.database.run_reserved)
            # Whoever started listening meanwhile has read the state before this head.
            if not self._listeners:
                self._read_through = head
        self._caught_up_at = began
        if abs(self._read_through.number - self._vacuumed_at) >= _VACUUM_EVERY:
            self._vacuumed_at = self._read_through.number
            await self.database.run_reserved(log.vacuum_pending)
        if (count := self._read_through.number - before) > 2:
            await asyncio.sleep(min(count * _REST_PER_EVENT, _LONGEST_REST))

    async def _hand_out_batch(self) -> bool:
        """True if there is more to read."""
        # Loading subjects is wasted while the writes concern none of this server's listeners.
        with_content, watchers = self._last_batch_was_heard, set(self._presence_watchers)
        batch = await self.database.run_reserved(
            live.read_next,
            self._read_through,
            presence_watchers=list(watchers),
            with_content=with_content,
        )
        if batch is None:  # the database was restored under us; each cursor is judged afresh
            self._read_through = await self._head(self.database.run_reserved)
            for listener in self.listeners():
                listener.fall_behind()
            return False
        if any(event.kind is EventKind.ACCESS_ENDED for event, _ in batch.events):
            await self._check_credentials()
        for newcomer in self._presence_watchers.keys() - watchers:  # the batch lacks its presence
            for listener in self._listeners[newcomer]:
                listener.fall_behind()
        deliveries = self._with_listeners(batch.events)
        if batch.events:
            self._last_batch_was_heard = bool(deliveries)
        if deliveries and not with_content:
            return True
        for event, listeners in deliveries:
            for listener in listeners:
                listener.offer(event)
        self._read_through = batch.end
        if batch.has_unnumbered and not batch.is_full:
            await self._number(self.database.run_reserved)
        return batch.is_full

    def _with_listeners(
        self, events: list[tuple[Event, frozenset[int]]]
    ) -> list[tuple[Event, list[Listener]]]:
        """The events that somebody here wants. A listener hears of its inbox once, at the last."""
        by_hearers: dict[frozenset[int], list[Listener]] = {}
        told_of_inbox: set[Listener] = set()
        deliveries = []
        for event, hearers in reversed(events):
            if hearers not in by_hearers:
                by_hearers[hearers] = [one for id in hearers for one in self._listeners.get(id, ())]
            listeners = [one for one in by_hearers[hearers] if not one.wants or one.wants(event)]
            if event.kind is EventKind.PRESENCE_CHANGED:
                listeners = [one for one in listeners if one.with_presence]
            if event.type_name == "InboxChanged":
                listeners = [one for one in listeners if one not in told_of_inbox]
                told_of_inbox.update(listeners)
            if listeners:
                deliveries.append((event, listeners))
        return deliveries[::-1]

    async def _check_credentials(self) -> None:
        """Ends listeners that have lost their credential or approval, and notes who is here."""
        held = [(one, id) for one in self.listeners() if (id := one.caller.credential_id)]
        if not held:
            return
        found = await self.database.run_reserved(
            callers.needing_attention, list({id for _, id in held})
        )
        for listener, credential_id in held:
            if credential_id not in found:
                continue
            if (caller := found[credential_id]) is None:
                listener.end(credential_ended())
            elif caller.paused:
                listener.end(paused())
        await self.database.run_reserved(callers.record_last_seen, filter(None, found.values()))


def _stopping() -> Refusal:
    return Refusal(Code.UNAVAILABLE, "The server is stopping. Connect again and resume.")
