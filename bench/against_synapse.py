"""The same five kinds of work on Crewline and on Synapse."""

from dataclasses import astuple

from bench import workloads
from bench.chat import SearchServer
from bench.client import Connection
from bench.crewline_server import crewline_on
from bench.machine import Machine
from bench.measure import FIGURE_NAMES, Figures, in_turns, print_table
from bench.options import Options
from bench.synapse_server import synapse_on

_WORK: dict[str, workloads.Workload] = {
    # Search comes first, while the database holds just its messages.
    "Search 20,000": workloads.search,
    "Post, 16 channels": workloads.post_apart,
    "Post, one channel": workloads.post_together,
    "Read the newest 50": workloads.read,
    "Deliver to one of 200": workloads.deliver,
}


async def _measure(server: SearchServer[Connection], seconds: float) -> dict[str, Figures]:
    results = {}
    for work, workload in _WORK.items():
        async with workload(server) as run:
            await server.settle()
            [results[work]] = await in_turns([run], seconds)
    return results


async def run(machine: Machine, options: Options) -> None:
    await machine.new_database("compared")
    async with crewline_on(machine, "compared") as crewline:
        results = {crewline.name: await _measure(crewline, options.seconds)}
    if not options.alone:
        async with synapse_on(machine) as synapse:
            results[synapse.name] = await _measure(synapse, options.seconds)

    rows: list[list[str | float]] = []
    for work, ours in results["Crewline"].items():
        rows += [[work, name, *astuple(side[work])] for name, side in results.items()]
        if not options.alone:
            better = ours.times_better_than(results["Synapse"][work])
            rows.append([work, "**times better**", *(f"**{ratio:.1f}**" for ratio in better)])
    print_table("Against Synapse", ["Work", "Server", *FIGURE_NAMES], rows)
