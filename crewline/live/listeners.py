"""One subscription's or one wait's place in the fan-out."""

import asyncio
from collections import deque
from collections.abc import Callable

from crewline.core.errors import Refusal
from crewline.store.accounts.callers import Caller
from crewline.store.events.entries import Event

MOST_QUEUED = 400


class Listener:
    __slots__ = (
        "_waiter",
        "caller",
        "ended",
        "fell_behind",
        "push",
        "queue",
        "wants",
        "with_presence",
    )

    def __init__(
        self, caller: Caller, wants: Callable[[Event], bool] | None, with_presence: bool
    ) -> None:
        self.caller = caller
        self.wants = wants
        self.with_presence = with_presence
        # Delivers an event at once if it can, which saves waking an idle subscriber's task.
        self.push: Callable[[Event], bool] | None = None
        self.queue: deque[Event] = deque()
        self.fell_behind = False
        self.ended: Refusal | None = None
        self._waiter: asyncio.Future[None] | None = None

    def offer(self, event: Event) -> None:
        if self._waiter is not None and self.push is not None and self.push(event):
            return
        if len(self.queue) == MOST_QUEUED:
            self.fall_behind()
        elif not self.fell_behind:
            self.queue.append(event)
            self._wake()

    def fall_behind(self) -> None:
        """From here on it must read the log for itself, which is what bounds its memory."""
        self.queue.clear()
        self.fell_behind = True
        self._wake()

    def end(self, why: Refusal) -> None:
        self.ended = why
        self.fall_behind()

    def catch_up(self) -> None:
        """Call it before reading the log or the state, so that what follows is queued."""
        if self.ended:
            raise self.ended
        self.queue.clear()
        self.fell_behind = False

    def news(self) -> asyncio.Future[None]:
        """Done when there is something in the queue, or it has fallen behind."""
        self._waiter = waiter = asyncio.get_running_loop().create_future()
        if self.queue or self.fell_behind:
            self._wake()
        return waiter

    def _wake(self) -> None:
        if (waiter := self._waiter) is not None:
            self._waiter = None
            if not waiter.done():
                waiter.set_result(None)
