"""Several processes on one port.

A worker reads its options from standard input, and stops when that closes, which it does however
the parent ends. It says on standard output that it is serving, or why it cannot.
"""

import asyncio
import logging
import pickle
import signal
import socket
import sys
from asyncio.subprocess import PIPE
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryFile

import uvloop

from crewline.core.errors import StartupError
from crewline.core.settings import Settings
from crewline.server.background import kept_alive
from crewline.server.counters import CONNECTIONS, WORKER_RESTARTS, counters
from crewline.server.http import GRACE_SECONDS
from crewline.server.interpreter import tune_for_serving
from crewline.server.logs import start_logging
from crewline.server.serving import Serving

logger = logging.getLogger(__name__)

SERVING = "serving"
STOP_SECONDS = GRACE_SECONDS + 3


@dataclass(frozen=True)
class WorkerOptions:
    settings: Settings
    database_url: str
    listener: int  # this and the next are file descriptors
    counters_file: int
    number: int


@asynccontextmanager
async def workers(
    settings: Settings, database_url: str, listener: socket.socket
) -> AsyncIterator[None]:
    """Keeps `settings.workers` processes serving on the listener."""
    with TemporaryFile(dir=settings.data_dir) as counters_file:
        counters.share(counters_file.fileno(), settings.workers + 1, 0)
        options = partial(
            WorkerOptions, settings, database_url, listener.fileno(), counters_file.fileno()
        )
        runs = [partial(_run_worker, options(number + 1)) for number in range(settings.workers)]
        async with kept_alive(*runs):
            try:
                yield
            finally:
                listener.close()


async def _run_worker(options: WorkerOptions, started: asyncio.Event) -> None:
    process = await asyncio.create_subprocess_exec(
        # -P: a folder named `crewline` where the server was started must not be imported.
        *[sys.executable, "-P", "-c", f"from {__name__} import main; main()"],
        stdin=PIPE,
        stdout=PIPE,
        pass_fds=[options.listener, options.counters_file],
        # Ctrl-C is for the parent, which stops things in order.
        start_new_session=True,
    )
    assert process.stdin and process.stdout
    try:
        process.stdin.write(pickle.dumps(options))
        report = (await process.stdout.readline()).decode().strip()
        if report != SERVING:
            raise StartupError(report or f"Worker {options.number} ended while it was starting.")
        started.set()
        status = await process.wait()
        logger.error("Worker %d ended with status %d; starting another.", options.number, status)
        counters.add(WORKER_RESTARTS)
    finally:
        process.stdin.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), STOP_SECONDS)
        if process.returncode is None:
            process.kill()
            await process.wait()


def main() -> None:
    # A service manager signals every process at once.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    with suppress(EOFError, BrokenPipeError):  # the parent has gone already
        options: WorkerOptions = pickle.load(sys.stdin.buffer)
        start_logging(options.settings)
        counters.share(options.counters_file, options.settings.workers + 1, options.number)
        counters.row[CONNECTIONS] = 0
        try:
            uvloop.run(_serve_until_input_closes(options))
        except StartupError as error:
            print(error, flush=True)


async def _serve_until_input_closes(options: WorkerOptions) -> None:
    async def work() -> None:
        listener = socket.socket(fileno=options.listener)
        async with Serving(options.settings, options.database_url, [listener]).running():
            tune_for_serving()
            print(SERVING, flush=True)
            await asyncio.Event().wait()

    def stop() -> None:
        loop.remove_reader(sys.stdin.fileno())
        task.cancel()
        signal.alarm(STOP_SECONDS)  # an orphan has nobody else to end it if it hangs

    loop, task = asyncio.get_running_loop(), asyncio.create_task(work())
    loop.add_reader(sys.stdin.fileno(), stop)
    with suppress(asyncio.CancelledError):
        await task
