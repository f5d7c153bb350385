"""Runs the benchmarks one after the other, and prints their tables."""

import argparse
import resource
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import uvloop

from bench import compare, growth, idle, survey
from bench.machine import Machine, machine_in

PARTS: dict[str, Callable[[Machine, float], Awaitable[None]]] = {
    "compare": compare.run,
    "growth": growth.run,
    "idle": idle.run,
    "survey": survey.run,
}
EXTRA_PARTS = {"crewline": partial(compare.run, with_synapse=False)}


async def _run(folder: Path, parts: list[str], seconds: float) -> None:
    async with machine_in(folder) as machine:
        for part in parts:
            await (PARTS | EXTRA_PARTS)[part](machine, seconds)


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument(
        "--only",
        action="append",
        choices=[*PARTS, *EXTRA_PARTS],
        help="run just this part; `crewline` is `compare` without Synapse",
    )
    parser.add_argument("--seconds", type=float, default=5, help="length of one run (default: 5)")
    parser.add_argument(
        "--folder", type=Path, help="keep Synapse's environment and the filled databases here"
    )
    options = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 20_000), most_files))
    with ExitStack() as stack:
        folder = options.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        uvloop.run(_run(folder.absolute(), options.only or list(PARTS), options.seconds))


main()
