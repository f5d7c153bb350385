"""What the command line asks of each part."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    seconds: float  # of one run
    scale: float  # of the data that `isolation` makes
    rows: list[str]  # none means all
    alone: bool  # without Synapse or ejabberd

    def chosen(self, rows: Iterable[str]) -> list[str]:
        return [row for row in rows if row in self.rows or not self.rows]

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))
