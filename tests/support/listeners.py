"""Real `crewline listen` and `run` processes."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from tests.support.processes import CREWLINE, environment
from tests.support.waiting import PATIENCE

SCRIPTED_AGENT = (sys.executable, "-I", str(Path(__file__).with_name("scripted_agent.py")))


class Listener:
    def __init__(self, process):
        self.process = process

    async def says(self, words):
        """The next line of its standard error that holds these words."""
        async with asyncio.timeout(PATIENCE):
            while words not in (line := (await self.process.stderr.readline()).decode()):
                assert line, f"It ended without saying {words!r}."
                print(line, end="", file=sys.stderr)
        return line

    async def reports(self, event):
        return json.loads(await self.says(f'"event": "{event}"'))

    async def status(self):
        async with asyncio.timeout(PATIENCE):
            return await self.process.wait()


def listening(account, folder, command, *flags):
    """The command runs in the folder."""
    return hosting(account, folder, "listen", "--json", "--exec", command, *flags)


def running(account, folder, *flags, agent=SCRIPTED_AGENT, env=None):
    """`agent` is the command that `run` hosts, and `env` replaces this process's variables."""
    return hosting(account, folder, "run", "--json", *flags, "--", *agent, env=env)


@asynccontextmanager
async def hosting(account, folder, *arguments, env=None):
    """Hosts in different folders share no state, as if they were on different machines."""
    path = os.pathsep.join([str(Path(CREWLINE).parent), os.environ["PATH"]])
    variables = {"XDG_STATE_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    variables |= {"CREWLINE_URL": account.url, "CREWLINE_KEY": account.token}
    folder.mkdir(exist_ok=True)
    process = await asyncio.create_subprocess_exec(
        *(CREWLINE, *arguments),
        env=(env or environment() | {"PATH": path}) | variables,
        cwd=folder,
        stdin=DEVNULL,
        stdout=DEVNULL,
        stderr=PIPE,
    )
    try:
        yield Listener(process)
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        async with asyncio.timeout(PATIENCE):
            print((await process.communicate())[1].decode(), file=sys.stderr)


def batches(file):
    """What a command such as `cat >> file` was given, run by run."""
    return [json.loads(line)["items"] for line in file.read_text().splitlines()]
