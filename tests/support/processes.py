"""Real `crewline serve` processes, for what a server inside the test's process cannot show."""

import asyncio
import os
import re
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import CompletedProcess

import aiohttp
import psutil

from crewline.cli.agent_shells import MARKERS
from crewline.server.data_folder import ADMIN_SOCKET_NAME
from crewline.server.socket_paths import connectable
from tests.support.forks import ForkedProcess
from tests.support.servers import TEST_SETTINGS, Reachable
from tests.support.waiting import PATIENCE, eventually

CREWLINE = str(Path(sys.executable).with_name("crewline"))
NEW_INTERPRETER = (sys.executable,)


def environment(**settings):
    """This process's, but with only these fields of Settings as `CREWLINE_…` variables."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("CREWLINE_")}
    # With the first, each process would compile all its imports again.
    for name in ("PYTHONDONTWRITEBYTECODE", *MARKERS):
        kept.pop(name, None)
    return kept | {f"CREWLINE_{name.upper()}": str(value) for name, value in settings.items()}


def _may_fork(command):
    return tuple(command[:2]) == (CREWLINE, "serve")


async def run(*command, **options):
    """Runs a command to its end, without holding up the servers in this event loop."""
    options = {"stdin": DEVNULL, "env": environment()} | options
    if _may_fork(command) and options.keys() == {"stdin", "env"}:
        process = await ForkedProcess.start(*command, env=options["env"])
    else:
        process = await asyncio.create_subprocess_exec(
            *command, stdout=PIPE, stderr=PIPE, **options
        )
    try:
        async with asyncio.timeout(PATIENCE):
            out, err = await process.communicate()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    return CompletedProcess(command, process.returncode, out.decode(), err.decode())


@asynccontextmanager
async def started(*command, **options):
    """A command that runs beside the test. It is killed afterwards, with its children."""
    process = await asyncio.create_subprocess_exec(
        *command, stdin=DEVNULL, stdout=PIPE, start_new_session=True, **options
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()


async def next_line(process):
    async with asyncio.timeout(PATIENCE):
        line = await process.stdout.readline()
    assert line, "The command ended."
    return line.decode().rstrip("\n")


async def ended(processes):
    """Waits until none of these psutil processes runs."""

    def runs(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    async def none_runs():
        return not any(map(runs, processes))

    await eventually(none_runs)


class ServerProcess(Reachable):
    """`async with` it, or call `start`.

    `flags` go to the command, and `settings` into its environment. Without a `database_url` it
    runs its own PostgreSQL. `prefix` is a command to run it under. Without one it is forked, so a
    test of the interpreter's own start or exit passes `prefix=NEW_INTERPRETER`.
    """

    def __init__(self, data_dir, *flags, prefix=(), **settings):
        super().__init__(http=None)
        self.data_dir = data_dir
        self.command = [*prefix, CREWLINE, "serve", "--data-dir", str(data_dir), *flags]
        self.settings = TEST_SETTINGS | settings

    async def launch(self):
        """Starts the process, without waiting until it serves."""
        self.http = self.http or aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        env = environment(**self.settings)
        if _may_fork(self.command):
            self.process = await ForkedProcess.start(*self.command, env=env)
        else:
            self.process = await asyncio.create_subprocess_exec(
                *self.command,
                env=env,
                stdin=DEVNULL,
                stdout=PIPE,
                stderr=PIPE,
                start_new_session=True,
            )
        self._stderr = asyncio.create_task(self.process.stderr.read())
        self._stack.push_async_callback(self.end)

    async def start(self):
        """Afterwards `greeting` holds what it printed. A restart keeps the port."""
        await self.launch()
        try:
            async with asyncio.timeout(PATIENCE):
                self.greeting = (await self.process.stdout.readuntil(b"to stop.\n")).decode()
        except (asyncio.IncompleteReadError, TimeoutError):
            await self.kill()
            raise AssertionError(f"The server did not start:\n{self.stderr}") from None
        socket_path = self._stack.enter_context(connectable(self.data_dir / ADMIN_SOCKET_NAME))
        await self._connect(re.search(r"running at (\S+)", self.greeting)[1], socket_path)
        self.settings["port"] = self.port
        return self

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    async def end(self, number=signal.SIGTERM):
        """Signals its process group, as a terminal does, and gives the exit status.

        Afterwards `stderr` holds what it logged.
        """
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, number)
        try:
            async with asyncio.timeout(PATIENCE):
                await self.process.wait()
        except TimeoutError:
            self.process.kill()
            raise
        self.stderr = (await self._stderr).decode()
        return self.process.returncode

    async def kill(self):
        """`kill -9`. `start` brings it back, and its clients keep working."""
        await self.end(signal.SIGKILL)
        await self.stop()

    async def close(self):
        await self.stop()
        await self.http.close()

    async def __aenter__(self):
        try:
            return await self.start()
        except BaseException:
            await self.close()
            raise

    async def __aexit__(self, *_):
        await self.close()
