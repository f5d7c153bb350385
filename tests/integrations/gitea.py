"""A real Gitea on a loopback port, with one private repository."""

import asyncio
import base64
import os
import secrets
from asyncio.subprocess import DEVNULL, STDOUT
from contextlib import suppress
from pathlib import Path

import aiohttp

from crewline.server.postgres.privileges import as_owner_of
from tests.integrations.helpers import REPOSITORY
from tests.support.processes import run
from tests.support.programs import free_port, require_program
from tests.support.waiting import eventually

OWNER, NAME = REPOSITORY.split("/")
INSTALL = "micromamba create -p ./.tools -c conda-forge gitea && PATH=$PATH:$PWD/.tools/bin"
PASSWORD = "only-for-this-test"
CONFIGURATION = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = MEMORY
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
DISABLE_GIT_HOOKS = true
[service]
AUTO_WATCH_NEW_REPOS = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    kind = "GITEA"

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    async def start(self):
        program = Path(require_program("gitea", INSTALL)).resolve()
        (self.folder / "custom/conf").mkdir(parents=True)
        (self.folder / "custom/conf/app.ini").write_text(CONFIGURATION.format(port=self.port))
        # Like PostgreSQL, Gitea does not run as root.
        command = [*as_owner_of(self.folder), program, "--work-path", self.folder]
        path = f"{program.parent}{os.pathsep}{os.environ['PATH']}"  # its own git comes first
        env = {"PATH": path, "HOME": str(self.folder), "USER": "gitea"}
        log = self.folder / "gitea.log"
        with log.open("w") as output:
            self.process = await asyncio.create_subprocess_exec(
                *command, "web", env=env, stdin=DEVNULL, stdout=output, stderr=STDOUT
            )
        self.http = aiohttp.ClientSession(f"{self.url}/api/v1/")

        async def serves():
            assert self.process.returncode is None, log.read_text()
            with suppress(aiohttp.ClientConnectionError):
                async with self.http.get("version") as reply:
                    return reply.ok

        await eventually(serves)
        made = await run(
            *(*command, "admin", "user", "create", "--admin", "--username", OWNER),
            *("--password", PASSWORD, "--email", f"{OWNER}@example.com"),
            env=env,
        )
        assert made.returncode == 0, made
        await self.call("POST", "user/repos", name=NAME, private=True, auto_init=True)
        self.token = await self.new_token("write:issue", "read:repository")

    async def stop(self):
        if hasattr(self, "process"):
            await self.http.close()
            with suppress(ProcessLookupError):
                self.process.kill()
            await self.process.wait()

    async def call(self, method, path, /, user=OWNER, **fields):
        basic = base64.b64encode(f"{user}:{PASSWORD}".encode()).decode()
        headers = {"Authorization": f"Basic {basic}"}
        async with self.http.request(method, path, json=fields or None, headers=headers) as reply:
            assert reply.ok, await reply.text()
            return await reply.json(content_type=None)

    async def in_repository(self, method, path, /, **fields):
        return await self.call(method, f"repos/{REPOSITORY}/{path}", **fields)

    async def new_token(self, *scopes):
        name = secrets.token_hex(4)
        return (await self.call("POST", f"users/{OWNER}/tokens", name=name, scopes=scopes))["sha1"]

    async def issue(self, title):
        """A new issue's number."""
        return (await self.in_repository("POST", "issues", title=title))["number"]

    async def comments(self, number):
        return await self.in_repository("GET", f"issues/{number}/comments")
