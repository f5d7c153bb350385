"""The `crewline` command, run in a thread of the test's process while its servers keep serving."""

import asyncio
import json
import os

from typer.testing import CliRunner

from crewline.cli.agent_shells import MARKERS
from crewline.cli.main import app


class Terminal:
    """A shell with its own home folder. Only one command runs at a time in a test."""

    def __init__(self, home, **variables):
        self.home = home
        self.variables = {"HOME": str(home), "XDG_CONFIG_HOME": str(home / ".config")} | variables

    def of(self, client):
        """The same shell, holding this account's key."""
        return self.having(CREWLINE_URL=client.url, CREWLINE_KEY=client.token)

    def beside(self, server):
        """The same shell, on the server's machine."""
        return self.having(CREWLINE_DATA_DIR=str(server.settings.data_dir))

    def having(self, **variables):
        return Terminal(self.home, **self.variables | variables)

    async def run(self, *arguments, stdin=None):
        """The result has `exit_code`, `stdout` and `stderr`."""
        unset = [*MARKERS, *(name for name in os.environ if name.startswith("CREWLINE_"))]
        env = dict.fromkeys(unset) | self.variables
        return await asyncio.to_thread(
            CliRunner().invoke, app, [*map(str, arguments)], stdin, env, catch_exceptions=False
        )

    async def text(self, *arguments, stdin=None):
        result = await self.run(*arguments, stdin=stdin)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    async def json(self, *arguments, stdin=None):
        return json.loads(await self.text(*arguments, "--json", stdin=stdin))

    async def error(self, *arguments, stdin=None):
        result = await self.run(*arguments, stdin=stdin)
        assert (result.exit_code, result.stdout) == (1, ""), result.output
        return result.stderr
