"""What 5,000 idle subscribers cost: in memory, and to posts elsewhere."""

from statistics import median

from bench.client import check
from bench.crewline_server import crewline_on
from bench.machine import Machine
from bench.measure import RUNS, print_table, under_load
from bench.options import Options
from bench.workloads import CLIENTS, listening_all, posters

SUBSCRIBERS = 5_000
FLEET = 50


async def run(machine: Machine, options: Options) -> None:
    seconds = options.seconds
    await machine.new_database("idle")
    async with crewline_on(machine, "idle") as server:
        idlers = [one for _ in range(SUBSCRIBERS // FLEET) for one in await server.accounts(FLEET)]
        agents = await server.accounts(CLIENTS)
        clients = posters(server, agents, [await server.channel([one]) for one in agents], seed=1)

        async def posts_a_second() -> float:
            await server.settle()
            await under_load(clients, seconds / 4, server.cpu_seconds)
            return (await under_load(clients, seconds, server.cpu_seconds)).per_second

        alone, beside_idlers, growth = [], [], []
        for _ in range(RUNS):
            alone.append(await posts_a_second())
            before = server.process.memory_info().rss
            async with listening_all(server, idlers, lambda _, text: check(False, text)):
                growth.append(server.process.memory_info().rss - before)
                beside_idlers.append(await posts_a_second())

    slower = median(1 - beside / base for base, beside in zip(alone, beside_idlers, strict=True))
    print_table(
        f"{SUBSCRIBERS:,} idle subscribers",
        ["Measure", "Result"],
        [
            # Later rounds reuse the memory of the first.
            ["Server memory each, KiB", growth[0] / SUBSCRIBERS / 1024],
            ["Posts a second without them", median(alone)],
            ["Posts a second beside them", median(beside_idlers)],
            ["Slower by", f"{slower:.1%}"],
        ],
    )
