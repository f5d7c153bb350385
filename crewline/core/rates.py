"""How fast one account may write to one process, and who counts as one sender."""

import math
import time
from ipaddress import IPv6Address, IPv6Network

from crewline.core.errors import rate_limited

PIECE_WEIGHT = 0.1  # of a write, so that streaming at a model's pace stays well within the limit


def network_of(address: str) -> str:
    """One IPv6 machine may use every address of its /64."""
    try:
        parsed = IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))


class WriteLimiter:
    """A token bucket for each account: a minute's writes at once, refilled evenly."""

    def __init__(self, per_minute: int) -> None:
        self._interval = 60 / per_minute if per_minute else 0
        self._full_at: dict[int, float] = {}

    def admit(self, account_id: int, weight: float = 1) -> None:
        if not self._interval:
            return
        now = time.monotonic()
        full_at = max(self._full_at.get(account_id, now), now) + self._interval * weight
        if (excess := full_at - now - 60) > 1e-6:
            raise rate_limited("writes", math.ceil(excess))
        self._full_at[account_id] = full_at
