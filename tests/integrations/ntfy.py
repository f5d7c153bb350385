"""A real ntfy on a loopback port, whose topics only one user may use."""

import json
import re
from asyncio.subprocess import STDOUT
from collections.abc import Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import aiohttp

from tests.support.processes import run, started
from tests.support.programs import free_port, require_program
from tests.support.waiting import eventually

INSTALL = "micromamba create -p ./.tools -c conda-forge ntfy && PATH=$PATH:$PWD/.tools/bin"
USER, PASSWORD = "ana", "only-for-this-test"


@dataclass
class Ntfy:
    host: str
    token: str
    http: aiohttp.ClientSession
    command: Callable  # runs `ntfy …` as its operator

    async def messages(self, topic):
        """What a phone that subscribes to it is given."""
        login = {"Authorization": f"Bearer {self.token}"}
        async with self.http.get(f"/{topic}/json?poll=1", headers=login) as reply:
            assert reply.ok, await reply.text()
            return [json.loads(line) async for line in reply.content]


@asynccontextmanager
async def serving_ntfy(folder, **settings):
    program, host = require_program("ntfy", INSTALL), f"127.0.0.1:{free_port()}"
    settings |= {"listen_http": host, "base_url": f"http://{host}", "log_level": "error"}
    settings |= {"auth_file": str(folder / "users.db"), "auth_default_access": "deny-all"}
    configuration = folder / "server.yml"
    configuration.write_text(json.dumps(settings))  # JSON is YAML
    env = {"NTFY_CONFIG_FILE": str(configuration), "NTFY_PASSWORD": PASSWORD}
    async with (
        started(program, "serve", env=env, stderr=STDOUT) as process,
        aiohttp.ClientSession(f"http://{host}") as http,
    ):

        async def serves():
            assert process.returncode is None, await process.stdout.read()
            with suppress(aiohttp.ClientConnectionError):
                async with http.get("/v1/health") as reply:
                    return reply.ok

        async def command(*words):
            done = await run(program, *words, env=env)
            assert done.returncode == 0, done
            return done.stdout + done.stderr

        await eventually(serves)
        await command("user", "add", "--role=admin", USER)
        token = re.search(r"tk_\w+", await command("token", "add", USER))[0]
        yield Ntfy(host, token, http, command)
