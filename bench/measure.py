"""Timing an operation, and printing tables."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import astuple, dataclass
from statistics import median

Line = Sequence[str | float]  # of a table

RUNS = 3
FIGURE_NAMES = ["A second", "p50 ms", "p99 ms", "CPU ms each", "In the server", "In PostgreSQL"]


@dataclass
class Cpu:
    """Seconds used. Redis, where there is one, counts with the server."""

    server: float
    postgres: float

    def __sub__(self, earlier: "Cpu") -> "Cpu":
        return Cpu(self.server - earlier.server, self.postgres - earlier.postgres)

    @property
    def total(self) -> float:
        return self.server + self.postgres


@dataclass
class Figures:
    per_second: float
    p50_ms: float
    p99_ms: float
    cpu_ms: float
    server_cpu_ms: float
    postgres_cpu_ms: float

    @staticmethod
    def of(latencies: list[float], seconds: float, cpu: Cpu) -> "Figures":
        count = len(latencies)
        costs = (used / count * 1e3 for used in (cpu.total, cpu.server, cpu.postgres))
        return Figures(count / seconds, *percentiles_ms(latencies), *costs)

    @staticmethod
    def median(runs: Iterable["Figures"]) -> "Figures":
        return Figures(*map(median, zip(*map(astuple, runs), strict=True)))

    def shared_among(self, parts: int) -> "Figures":
        """The rate and the cost of one part, where each operation had so many."""
        costs = (cost / parts for cost in (self.cpu_ms, self.server_cpu_ms, self.postgres_cpu_ms))
        return Figures(self.per_second * parts, self.p50_ms, self.p99_ms, *costs)

    def times_better_than(self, other: "Figures") -> list[float]:
        costs = zip(astuple(other)[1:], astuple(self)[1:], strict=True)
        return [self.per_second / other.per_second, *(theirs / ours for theirs, ours in costs)]


Operation = Callable[[], Awaitable[object]]
Run = Callable[[float], Awaitable[Figures]]  # for so many seconds


def percentiles_ms(seconds: Sequence[float]) -> tuple[float, float]:
    """The 50th and the 99th."""
    ordered, count = sorted(seconds), len(seconds)
    return ordered[count // 2] * 1e3, ordered[count * 99 // 100] * 1e3


async def under_load(
    clients: Sequence[Operation],
    seconds: float,
    cpu: Callable[[], Cpu],
    finish: Operation | None = None,
) -> Figures:
    """Each client repeats its operation as soon as it has the reply. `finish` is timed too."""
    latencies: list[float] = []

    async def repeat(operation: Operation) -> None:
        while (began := time.perf_counter()) < start + seconds or not latencies:
            await operation()
            latencies.append(time.perf_counter() - began)

    cpu_before, start = cpu(), time.perf_counter()
    await asyncio.gather(*map(repeat, clients))
    if finish:
        await finish()
    return Figures.of(latencies, time.perf_counter() - start, cpu() - cpu_before)


async def in_turns(runs: Sequence[Run], seconds: float, turns: int = RUNS) -> list[Figures]:
    """The median of each. They alternate, so that the machine's drift hits them all."""
    for run in runs:
        await run(seconds / 3)  # fills caches and pools
    rounds = [[await run(seconds) for run in runs] for _ in range(turns)]
    return [Figures.median(side) for side in zip(*rounds, strict=True)]


async def elapsed_ms(work: Awaitable[object]) -> float:
    start = time.perf_counter()
    await work
    return (time.perf_counter() - start) * 1e3


async def median_ms(operation: Operation, times: int = 9) -> float:
    return median([await elapsed_ms(operation()) for _ in range(times)])


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Line]) -> None:
    """In Markdown, as docs/performance.md holds it."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print_line(row)


def print_line(line: Line) -> None:
    cells = (cell if isinstance(cell, str) else number(cell) for cell in line)
    print(f"| {' | '.join(cells)} |", flush=True)
