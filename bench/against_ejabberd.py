"""Crewline and ejabberd in turns on one PostgreSQL, under each condition, against the targets.

ejabberd has no shapers, no busy waiting and anonymous accounts, and may use every core. Crewline
has no Redis. Tables are vacuumed before each row, and not during it. Crewline's post carries an
idempotency key and is done at its reply; ejabberd's when the room echoes it with its archive id.
"""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import astuple, dataclass
from functools import partial
from typing import Any

from bench import operations, workloads
from bench.chat import ChatServer
from bench.client import Connection, check
from bench.conditions import DISTANT, SLOW_DISK, THIS_DISK, Condition, machine_under
from bench.crewline_server import Crewline, call, crewline_on
from bench.ejabberd_server import ejabberd_on
from bench.machine import Machine
from bench.measure import FIGURE_NAMES, Figures, in_turns, print_table
from bench.options import Options
from bench.texts import texts

# Taking turns often cancels drift better than long runs do.
TURNS = 5
SHARE_OF_SECONDS = 0.3

Sides = dict[str, Figures]  # the ratio is the first to the second


@dataclass
class Row:
    title: str
    workload: workloads.Workload | None  # none compares two kinds of post on Crewline
    condition: Condition
    figure: str
    at_least: float | None = None
    at_most: float | None = None

    def verdict(self, sides: Sides) -> list[str | float]:
        ours, theirs = (getattr(side, self.figure) for side in sides.values())
        ratio, target, met = ours / theirs, "None set", ""
        if self.at_least:
            target, met = f"At least {self.at_least:g}×", "yes" if ratio >= self.at_least else "NO"
        if self.at_most:
            target, met = f"At most {self.at_most:g}×", "yes" if ratio <= self.at_most else "NO"
        return [self.title, ours, theirs, f"{ratio:.2f}×", target, met]


ROWS = {
    "post": Row(
        "16 post, each in its own channel: CPU ms a post",
        workloads.post_apart,
        THIS_DISK,
        "cpu_ms",
        at_most=1,
    ),
    "converse": Row(
        "16 post into one channel, and all receive: posts a second",
        workloads.converse,
        THIS_DISK,
        "per_second",
        at_least=2,
    ),
    "converse-slow": Row(
        "The same, on the slow disk", workloads.converse, SLOW_DISK, "per_second", at_least=5
    ),
    "converse-distant": Row(
        "The same, with the distant database", workloads.converse, DISTANT, "per_second"
    ),
    "deliver": Row(
        "One channel, 200 subscribers: CPU ms a delivery",
        workloads.deliver,
        THIS_DISK,
        "cpu_ms",
        at_most=0.5,
    ),
    "deliver-slow": Row(
        "The same on the slow disk: p50 ms from post to delivery",
        workloads.deliver,
        SLOW_DISK,
        "p50_ms",
        at_most=1,
    ),
    "read": Row(
        "Read the newest 50: pages a second", workloads.read, THIS_DISK, "per_second", at_least=8
    ),
    "mention": Row(
        "A post with a mention and a key, against a bare one: CPU ms in PostgreSQL",
        None,
        THIS_DISK,
        "postgres_cpu_ms",
        at_most=1.3,
    ),
}


async def _compare_servers(
    servers: Sequence[ChatServer[Any]], workload: workloads.Workload, seconds: float
) -> Sides:
    async with AsyncExitStack() as stack:
        runs = [await stack.enter_async_context(workload(server)) for server in servers]
        for server in servers:
            await server.settle()
        figures = await in_turns(runs, seconds, TURNS)
    return {server.name: each for server, each in zip(servers, figures, strict=True)}


async def _compare_posts(server: Crewline, seconds: float) -> Sides:
    """Agents mention their owner, since the loop guard holds back what they send each other."""
    user = await server.user("reader")
    agents = await server.accounts(workloads.CLIENTS, user)
    pairs = [(agent, await server.channel([user, agent])) for agent in agents]
    text, mentions = texts(7), 0

    async def mention(agent: Connection, channel: str) -> None:
        nonlocal mentions
        mentions += 1
        await server.post(agent, channel, f"@reader {text()[8:]}")

    async def bare(agent: Connection, channel: str) -> None:
        await server.post_input(agent, {"channelId": channel, "text": text()})

    runs = [
        workloads.loaded(server, [partial(post, *pair) for pair in pairs])
        for post in (mention, bare)
    ]
    await server.settle()
    figures = await in_turns(runs, seconds, TURNS)
    inbox = (await call(user, operations.mention_count()))["inbox"]
    check(0 < inbox["totalCount"] <= mentions, inbox)  # a large count may be capped
    return dict(zip(["Crewline, mention and key", "Crewline, bare"], figures, strict=True))


async def _measure(machine: Machine, names: list[str], options: Options) -> dict[str, Sides]:
    seconds, results = options.seconds * SHARE_OF_SECONDS, {}
    async with AsyncExitStack() as stack:
        await machine.new_database("compared")
        crewline = await stack.enter_async_context(crewline_on(machine, "compared"))
        servers: list[ChatServer[Any]] = [crewline]
        if not options.alone:
            servers.append(await stack.enter_async_context(ejabberd_on(machine)))
        for name in names:
            print(f"{name}: Crewline is process {crewline.process.pid}", flush=True)
            if workload := ROWS[name].workload:
                results[name] = await _compare_servers(servers, workload, seconds)
            else:
                results[name] = await _compare_posts(crewline, seconds)
    return results


async def run(machine: Machine, options: Options) -> None:
    chosen = options.chosen(ROWS)
    results: dict[str, Sides] = {}
    for condition in (THIS_DISK, SLOW_DISK, DISTANT):
        if names := [name for name in chosen if ROWS[name].condition is condition]:
            async with machine_under(condition, machine.folder) as conditioned:
                results |= await _measure(conditioned, names, options)

    print_table(
        "Against ejabberd: the figures",
        ["Row", "Server", *FIGURE_NAMES],
        ([name, side, *astuple(each)] for name in chosen for side, each in results[name].items()),
    )
    if compared := [name for name in chosen if len(results[name]) == 2]:
        print_table(
            "Against ejabberd: the targets",
            ["Work", "Crewline", "Against", "Ratio", "Target", "Met"],
            (ROWS[name].verdict(results[name]) for name in compared),
        )
