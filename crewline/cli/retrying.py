"""Going on through a server's restart, and an agent's pause."""

import math
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from crewline.cli.output import note
from crewline.client.api import is_pause
from crewline.core.errors import Code, Refusal

T = TypeVar("T")

PASSING = frozenset({Code.UNAVAILABLE, Code.RATE_LIMITED, Code.INTERNAL})
# Under the 60 seconds after which proxies commonly drop a silent request.
LONGEST_POLL_SECONDS = 50


def pauses(first: float, longest: float) -> Iterator[float]:
    while True:
        yield first
        first = min(first * 2, longest)


def passes(refusal: Refusal, through_pause: bool) -> bool:
    return refusal.code in PASSING or (through_pause and is_pause(refusal))


def persist(attempt: Callable[[], T], seconds: float = math.inf, through_pause: bool = False) -> T:
    """Tries until it works or time is up. The attempt must be safe to repeat."""
    deadline, told, waits = time.monotonic() + seconds, None, pauses(0.1, 5)
    while True:
        try:
            return attempt()
        except Refusal as refusal:
            left = deadline - time.monotonic()
            if not passes(refusal, through_pause) or left <= 0:
                raise
            if refusal.code != told:
                note(f"crewline: {refusal.message} Trying again.")
            told = refusal.code
            time.sleep(min(next(waits), left))


def poll(look: Callable[[int], T], is_done: Callable[[T], bool], seconds: float | None) -> T | None:
    """Long-polls with `look(wait)`. What it last saw, once that is done or time is up.

    None if time is up while the caller is paused.
    """
    deadline = time.monotonic() + (math.inf if seconds is None else seconds)

    def left() -> float:
        return max(deadline - time.monotonic(), 0)

    while True:
        try:
            seen = persist(
                lambda: look(math.ceil(min(left(), LONGEST_POLL_SECONDS))),
                left(),
                through_pause=True,
            )
        except Refusal as refusal:
            if not is_pause(refusal):
                raise
            note("crewline: Time is up, and you are still paused.")
            return None
        if is_done(seen) or not left():
            return seen
