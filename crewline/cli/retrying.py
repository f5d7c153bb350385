"""Going on through a server's restart."""

import math
import time
from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

from crewline.cli.output import note
from crewline.core.errors import Code, Refusal

T = TypeVar("T")

PASSING = frozenset({Code.UNAVAILABLE, Code.RATE_LIMITED, Code.INTERNAL})
# Under the 60 seconds after which proxies commonly drop a silent request.
LONGEST_POLL_SECONDS = 50


def pauses(first: float, longest: float) -> Iterator[float]:
    while True:
        yield first
        first = min(first * 2, longest)


def persist(
    attempt: Callable[[], T], seconds: float = math.inf, through: Collection[Code] = PASSING
) -> T:
    """Tries until it works or time is up. The attempt must be safe to repeat."""
    deadline, told, waits = time.monotonic() + seconds, None, pauses(0.1, 5)
    while True:
        try:
            return attempt()
        except Refusal as refusal:
            left = deadline - time.monotonic()
            if refusal.code not in through or left <= 0:
                raise
            if refusal.code != told:
                note(f"crewline: {refusal.message} Trying again.")
            told = refusal.code
            time.sleep(min(next(waits), left))


def poll(look: Callable[[int], T], is_done: Callable[[T], bool], seconds: float | None) -> T:
    """Long-polls with `look(wait)`. What it last saw, once that is done or time is up."""
    deadline = time.monotonic() + (math.inf if seconds is None else seconds)

    def left() -> float:
        return max(deadline - time.monotonic(), 0)

    while True:
        seen = persist(lambda: look(math.ceil(min(left(), LONGEST_POLL_SECONDS))), left())
        if is_done(seen) or not left():
            return seen
