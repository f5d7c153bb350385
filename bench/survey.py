"""Most operations, one request at a time, on a small and on a large organization.

Each figure is the median of 3 to 15 timings, and a reply is checked only for errors. Small is a
user with five agents. Large is a tree of 1,000 agents in a channel of 5,000 members, with 200 each
of groups, topics, pending asks, work items and boards. An attachment has 1 or 100 MiB. Commands
include starting Python.
"""

import re
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from itertools import count
from statistics import median
from typing import Any

from bench import interfaces, operations, worlds
from bench.cases import CHALLENGE, MUTATIONS, QUERIES, Case
from bench.crewline_server import UNLIMITED, crewline_on
from bench.machine import Machine
from bench.measure import print_table
from bench.options import Options
from bench.worlds import Size, World
from tests.support.puzzles import solve

SIZES = [Size("small", 5, 0, 5, 1), Size("large", 1_000, 4, 200, 100)]
REPETITIONS = 15

Api = Callable[[World, Case, dict[str, object]], Awaitable[None]]
Timer = Callable[[World, Case], Awaitable[float]]

# The webhooks and the forge are the measured server itself.
_SETTINGS = {**UNLIMITED, "allowed_networks": "127.0.0.1/32"}
_ARGUMENTS = r" (?:[-$]|everyone|tree|hooked|deploy)"
_numbers = count()


def _last_value(reply: Any) -> Any:
    while isinstance(reply, dict | list) and reply:
        reply = [*(reply.values() if isinstance(reply, dict) else reply)][-1]
    return reply or "0"


async def _fresh_values(world: World, case: Case) -> dict[str, object]:
    number = next(_numbers)
    values: dict[str, object] = {"name": f"name{number}", "other": f"other{number}"}
    values["toggle"] = number % 2 == 0
    if case.setup:
        made = await world.call(*case.setup, **values)
        values["made"] = values["secret"] = _last_value(made)
        if case.setup is CHALLENGE:
            values["answer"] = solve(made["question"])
    return values


async def _call_api(world: World, case: Case, values: dict[str, object]) -> None:
    await world.call(case.who, case.document, **values)


async def _until_reply(interface: Api, world: World, case: Case) -> float:
    values = await _fresh_values(world, case)
    start = time.perf_counter()
    await interface(world, case, values)
    return time.perf_counter() - start


async def _until_event(world: World, case: Case) -> float:
    values = await _fresh_values(world, case)
    async with world.server.subscribed(
        world.clients[case.hearer], operations.every_event()
    ) as replies:
        await anext(replies)
        start = time.perf_counter()
        await world.call(case.who, case.document, **values)
        while (await anext(replies))["comms"]["__typename"] != case.event:
            pass
        return time.perf_counter() - start


def _timers() -> Iterator[tuple[str, Timer, Case]]:
    """Tools and commands come first, since later cases rename the channel that they name."""
    for case in interfaces.TOOLS:
        tool = case.label or case.document.split()[0]
        yield f"MCP {tool}", partial(_until_reply, interfaces.call_tool), case
    for case in interfaces.COMMANDS:
        command = case.label or re.split(_ARGUMENTS, case.document)[0]
        yield f"crewline {command}", partial(_until_reply, interfaces.run_command), case
    for case in [*QUERIES, *MUTATIONS]:
        label = case.label or re.findall(r"\{ (\w+)", case.document)[0]
        yield label, partial(_until_reply, _call_api), case
        if case.event:
            yield f"{label}, until {case.event}", _until_event, case


async def run(machine: Machine, options: Options) -> None:
    timings: dict[str, list[float]] = defaultdict(list)
    for size in SIZES:
        await machine.new_database("surveyed")
        async with crewline_on(machine, "surveyed", _SETTINGS) as server:
            world = await worlds.build(server, size, machine.folder)
            for label, timer, case in _timers():
                samples: list[float] = []
                while len(samples) < 3 or (len(samples) < REPETITIONS and sum(samples) < 0.5):
                    samples.append(await timer(world, case))
                timings[label].append(median(samples) * 1e3)
    header = ["Operation", *(f"{size.name}: ms" for size in SIZES)]
    print_table("The survey", header, ([name, *both] for name, both in timings.items()))
