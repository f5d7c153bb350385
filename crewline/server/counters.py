"""The numbers behind the metrics, in memory that a server's processes share.

Each process writes only its own row, so counting takes no lock. prometheus-client's counters take
one, and its multi-process mode leaves a file behind for every worker that has ever run.
"""

import mmap
import os
from bisect import bisect_left
from collections.abc import Iterable
from itertools import count

from crewline.core.errors import Code

DURATION_BOUNDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 5, 30)

_columns = count()


def _columns_for(names: Iterable[str]) -> dict[str, int]:
    return {name: next(_columns) for name in names}


KINDS = ("query", "mutation", "wait")
SECONDS = _columns_for(KINDS)
BUCKETS = {kind: [next(_columns) for _ in range(len(DURATION_BOUNDS) + 1)] for kind in KINDS}
ERRORS = _columns_for(code.value for code in Code)
CUT_OFF = _columns_for(("slow", "headers", "flood", "busy"))
CONNECTIONS, LISTENERS, MEMORY, WORKER_RESTARTS, LOG_LAG = (next(_columns) for _ in range(5))
_WIDTH = next(_columns)


class Counters:
    def __init__(self) -> None:
        self._table = self.row = memoryview(bytearray(8 * _WIDTH)).cast("d")

    def share(self, file: int, rows: int, own: int) -> None:
        """A replacement for a worker takes over its row, so no counter goes back."""
        os.ftruncate(file, 8 * _WIDTH * rows)
        self._table = memoryview(mmap.mmap(file, 0)).cast("d")
        self.row = self._table[own * _WIDTH : (own + 1) * _WIDTH]

    def add(self, column: int) -> None:
        self.row[column] += 1

    def operation(self, kind: str, seconds: float) -> None:
        self.row[SECONDS[kind]] += seconds
        self.row[BUCKETS[kind][bisect_left(DURATION_BOUNDS, seconds)]] += 1

    def total(self, column: int) -> float:
        return sum(self._table[column::_WIDTH])

    def highest(self, column: int) -> float:
        return max(self._table[column::_WIDTH])


counters = Counters()
