"""Runs the benchmarks one after the other, and prints their tables."""

import argparse
import resource
import tempfile
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import ExitStack
from pathlib import Path

import uvloop

from bench import (
    against_ejabberd,
    against_synapse,
    browser,
    claims,
    growth,
    idle,
    isolation,
    streaming,
    survey,
)
from bench.ejabberd_server import require_installed
from bench.machine import Machine, machine_in
from bench.options import Options

PARTS: dict[str, Callable[[Machine, Options], Awaitable[None]]] = {
    "synapse": against_synapse.run,
    "ejabberd": against_ejabberd.run,
    "streaming": streaming.run,
    "browser": browser.run,
    "isolation": isolation.run,
    "growth": growth.run,
    "claims": claims.run,
    "idle": idle.run,
    "survey": survey.run,
}
ROWS: dict[str, Collection[str]] = {
    "ejabberd": against_ejabberd.ROWS,
    "streaming": streaming.ROWS,
    "browser": browser.ROWS,
    "isolation": isolation.ROWS,
}


async def _run(folder: Path, parts: list[str], options: Options) -> None:
    async with machine_in(folder) as machine:
        for part in parts:
            start = time.monotonic()
            await PARTS[part](machine, options)
            print(f"\n{part} took {time.monotonic() - start:.0f} s", flush=True)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--only", action="append", choices=PARTS, help="run just this part")
    which.add_argument(
        "--row",
        action="append",
        default=[],
        choices=[row for rows in ROWS.values() for row in rows],
        help=f"run just this row of {', '.join(ROWS)}",
    )
    parser.add_argument("--alone", action="store_true", help="leave out Synapse and ejabberd")
    parser.add_argument("--seconds", type=float, default=5, help="scales each run (default: 5)")
    parser.add_argument(
        "--scale", type=float, default=1, help="scales the data of `isolation` (default: 1)"
    )
    parser.add_argument(
        "--folder", type=Path, help="keep Synapse's environment and the filled databases here"
    )
    return parser


def main() -> None:
    given = _parser().parse_args()
    options = Options(given.seconds, given.scale, given.row, given.alone)
    with_chosen_rows = [part for part, rows in ROWS.items() if set(rows) & set(given.row)]
    parts = given.only or with_chosen_rows or list(PARTS)
    if "ejabberd" in parts and not options.alone:
        require_installed()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 20_000), most_files))
    with ExitStack() as stack:
        folder = given.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        uvloop.run(_run(folder.absolute(), parts, options))


main()
