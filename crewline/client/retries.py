"""Whether a refused call is tried again, and when."""

import logging
import math
import time
from collections.abc import Callable, Iterator

from crewline.core.errors import Code, Refusal

OnRetry = Callable[[Refusal], None]

TEMPORARY = frozenset({Code.UNAVAILABLE, Code.RATE_LIMITED, Code.INTERNAL})
# Under the 60 seconds after which proxies commonly drop a silent request.
LONGEST_POLL_SECONDS = 50


class Unreachable(Refusal):
    """The connection failed. Unless it `was_made`, the server has not seen the request."""

    def __init__(self, message: str, was_made: bool) -> None:
        super().__init__(Code.UNAVAILABLE, message)
        self.was_made = was_made


def log_retry(refusal: Refusal) -> None:
    logging.getLogger("crewline").warning("%s Trying again.", refusal.message)


def is_pause(refusal: Refusal) -> bool:
    """Whether the caller was refused only because its owner has paused it."""
    return bool(refusal.extensions.get("paused"))


def growing_delays(first: float, longest: float) -> Iterator[float]:
    while True:
        yield first
        first = min(first * 2, longest)


class Deadline:
    """`seconds` from now. None is never."""

    def __init__(self, seconds: float | None) -> None:
        self._end = time.monotonic() + (math.inf if seconds is None else seconds)

    def end_now(self) -> None:
        self._end = time.monotonic()

    @property
    def seconds_left(self) -> float:
        return max(self._end - time.monotonic(), 0)

    @property
    def poll_seconds(self) -> int:
        """How long the server may hold the next request."""
        return math.ceil(min(self.seconds_left, LONGEST_POLL_SECONDS))


class Backoff:
    """The tries of one call. `on_retry` hears of each kind of refusal once in a row."""

    def __init__(self, deadline: Deadline, on_retry: OnRetry, through_pauses: bool = False) -> None:
        self._deadline = deadline
        self._on_retry = on_retry
        self._through_pauses = through_pauses
        self.reset()

    def reset(self) -> None:
        """After a success, the next failure starts with a short delay again."""
        self._delays = growing_delays(0.1, 2)
        self._reported: Code | None = None

    def delay_after(self, refusal: Refusal, repeatable: bool = True) -> float:
        """Seconds until the next try. Raises the refusal if there is to be none.

        A call that is not `repeatable` is tried again only if it certainly changed nothing.
        """
        may_pass = refusal.code in TEMPORARY or (self._through_pauses and is_pause(refusal))
        never_arrived = isinstance(refusal, Unreachable) and not refusal.was_made
        changed_nothing = never_arrived or refusal.code is Code.RATE_LIMITED
        if not (may_pass and (repeatable or changed_nothing) and self._deadline.seconds_left):
            raise refusal
        if refusal.code != self._reported:
            self._on_retry(refusal)
        self._reported = refusal.code
        asked_for = refusal.extensions.get("retryAfterSeconds")
        delay = max(next(self._delays), asked_for if isinstance(asked_for, int) else 0)
        return min(delay, self._deadline.seconds_left)
