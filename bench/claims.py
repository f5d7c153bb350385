"""Claiming a work item among 1,000 and among 100,000."""

from bench import operations
from bench.client import Connection, check
from bench.crewline_server import Crewline, call, crewline_on
from bench.machine import Machine
from bench.measure import FIGURE_NAMES, Figures, Line, in_turns, print_table, under_load
from bench.options import Options

SIZES = (1_000, 100_000)
_READY = 100


async def _fill(server: Crewline, channel: str, other: Connection, size: int) -> None:
    """All but the newest are in a claim's way: done, not ready, or another agent's."""
    await server.machine.sql(
        f"""
        INSERT INTO work_items (channel_id, created_by_id, assignee_id, created_at, updated_at,
            state, unfinished_before, title, title_words)
        SELECT {int(channel)}, a.id, CASE WHEN kind_of IN (1, 2) THEN a.id END, now(), now(),
            CASE kind_of WHEN 1 THEN 'DONE' ELSE 'OPEN' END,
            CASE kind_of WHEN 0 THEN 1 ELSE 0 END, 'Item ' || n, ''
        FROM accounts a, generate_series(1, {size}) n,
            LATERAL (SELECT CASE WHEN n <= {size - _READY} THEN n % 3 END AS kind_of) k
        WHERE a.handle = '{server.handles[other]}' ORDER BY n
        """,
        server.database,
    )
    await server.settle()


class _Claimer:
    def __init__(self, server: Crewline, agent: Connection, channel: str) -> None:
        self.server, self.agent, self.channel = server, agent, channel

    async def claim_and_release(self) -> None:
        claim = operations.claim_next(channel=self.channel)
        item = (await call(self.agent, claim))["claimWorkItem"]
        check(item, "No item was ready.")
        await call(self.agent, operations.release_item(id=item["id"] if item else ""))

    async def run(self, seconds: float) -> Figures:
        return await under_load([self.claim_and_release], seconds, self.server.cpu_seconds)


async def run(machine: Machine, options: Options) -> None:
    for database in ("few_items", "many_items"):
        await machine.new_database(database)
    async with crewline_on(machine, "few_items") as few, crewline_on(machine, "many_items") as many:
        claimers = []
        for server, size in zip((few, many), SIZES, strict=True):
            agent, other = await server.accounts(2)
            channel = await server.channel([agent, other])
            await _fill(server, channel, other, size)
            claimers.append(_Claimer(server, agent, channel))
        results = await in_turns([one.run for one in claimers], options.seconds)
    rows: list[Line] = [
        [f"{size:,}", *vars(figures).values()] for size, figures in zip(SIZES, results, strict=True)
    ]
    print_table("Claim the next work item, and release it", ["Items", *FIGURE_NAMES], rows)
