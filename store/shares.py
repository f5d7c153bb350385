"""Divides a number of connections fairly among those who want them."""

import asyncio
from collections import deque
from collections.abc import Hashable
from time import monotonic

from crewline.core.errors import Code, Refusal


class Shares:
    """No caller holds over half of the connections, and the last few go to those who hold none.

    Those who must wait take turns, however many requests each has waiting.
    """

    def __init__(self, size: int) -> None:
        self._free = size
        self._most_each = (size + 1) // 2
        self._kept_for_newcomers = max(1, size // 5)
        self._held: dict[Hashable, int] = {}
        # In the order of their turns, each request with the time at which it came.
        self._waiting: dict[Hashable, deque[tuple[float, asyncio.Future[None]]]] = {}

    def try_take(self, holder: Hashable) -> bool:
        """Jumps no queue, since whoever waits is given a share as soon as the rules allow it."""
        if held := self._held.get(holder, 0):
            if held >= self._most_each or self._free <= self._kept_for_newcomers:
                return False
        elif not self._free:
            return False
        self._held[holder] = held + 1
        self._free -= 1
        return True

    async def wait_for_turn(self, holder: Hashable) -> None:
        """Takes a share, after `try_take` could not."""
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(holder, deque()).append((monotonic(), turn))
        try:
            await turn
        except asyncio.CancelledError:
            if turn.done() and not turn.cancelled() and not turn.exception():
                self.give_back(holder)
            raise

    def give_back(self, holder: Hashable) -> None:
        self._release(holder)
        while self._waiting and self._free and self._serve_next():
            pass

    def refuse_those_waiting_since(self, time: float) -> None:
        for holder, queue in list(self._waiting.items()):
            while queue and queue[0][0] <= time:
                if not (turn := queue.popleft()[1]).done():
                    turn.set_exception(busy())
            if not queue:
                del self._waiting[holder]

    def _release(self, holder: Hashable) -> None:
        self._free += 1
        if held := self._held.pop(holder) - 1:
            self._held[holder] = held

    def _serve_next(self) -> bool:
        for holder in self._waiting:
            if self.try_take(holder):
                break
        else:
            return False
        queue = self._waiting.pop(holder)
        _, turn = queue.popleft()
        if queue:
            self._waiting[holder] = queue
        if turn.cancelled():
            self._release(holder)
        else:
            turn.set_result(None)
        return True


def busy() -> Refusal:
    return Refusal(
        Code.UNAVAILABLE, "The database is too busy. Try again, with fewer requests at once."
    )
