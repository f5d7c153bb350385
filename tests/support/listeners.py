"""Real `crewline listen` processes."""

import asyncio
import json
import os
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from tests.support.processes import CREWLINE, environment
from tests.support.waiting import PATIENCE


class Listener:
    def __init__(self, process):
        self.process = process

    async def says(self, words):
        """The next line of its standard error that holds these words."""
        async with asyncio.timeout(PATIENCE):
            while words not in (line := (await self.process.stderr.readline()).decode()):
                assert line, f"It ended without saying {words!r}."
        return line

    async def reports(self, event):
        return json.loads(await self.says(f'"event": "{event}"'))

    async def status(self):
        async with asyncio.timeout(PATIENCE):
            return await self.process.wait()


@asynccontextmanager
async def listening(account, folder, command, *flags):
    """The command runs in the folder."""
    path = os.pathsep.join([str(Path(CREWLINE).parent), os.environ["PATH"]])
    variables = {"XDG_STATE_HOME": str(folder), "XDG_CONFIG_HOME": str(folder), "PATH": path}
    process = await asyncio.create_subprocess_exec(
        *(CREWLINE, "listen", "--json", "--exec", command, *flags),
        env=environment(url=account.url, key=account.token) | variables,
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
        await process.communicate()


def batches(file):
    """What a command such as `cat >> file` was given, run by run."""
    return [json.loads(line)["items"] for line in file.read_text().splitlines()]
