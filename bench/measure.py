"""Timing an operation, and printing tables."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import astuple, dataclass
from statistics import median

Operation = Callable[[], Awaitable[object]]
CpuMeter = Callable[[], float]

RUNS = 3


@dataclass
class Figures:
    per_second: float
    p50_ms: float
    p99_ms: float
    cpu_ms: float

    @staticmethod
    def of(latencies: list[float], seconds: float, cpu_seconds: float) -> "Figures":
        ordered, count = sorted(latencies), len(latencies)
        p50, p99 = ordered[count // 2], ordered[count * 99 // 100]
        return Figures(count / seconds, p50 * 1e3, p99 * 1e3, cpu_seconds / count * 1e3)

    @staticmethod
    def median(runs: Iterable["Figures"]) -> "Figures":
        return Figures(*map(median, zip(*map(astuple, runs), strict=True)))

    def times_better_than(self, other: "Figures") -> list[float]:
        costs = zip(astuple(other)[1:], astuple(self)[1:], strict=True)
        return [self.per_second / other.per_second, *(theirs / ours for theirs, ours in costs)]


async def under_load(clients: Sequence[Operation], seconds: float, cpu: CpuMeter) -> Figures:
    """Each client repeats its operation as soon as it has the reply."""
    latencies: list[float] = []

    async def repeat(operation: Operation) -> None:
        while (began := time.perf_counter()) < start + seconds:
            await operation()
            latencies.append(time.perf_counter() - began)

    cpu_before, start = cpu(), time.perf_counter()
    await asyncio.gather(*map(repeat, clients))
    return Figures.of(latencies, time.perf_counter() - start, cpu() - cpu_before)


async def median_of_runs(run: Callable[[float], Awaitable[Figures]], seconds: float) -> Figures:
    await run(seconds / 4)  # fills caches and pools
    return Figures.median([await run(seconds) for _ in range(RUNS)])


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    """In Markdown, as docs/performance.md holds it."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        cells = (cell if isinstance(cell, str) else number(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
