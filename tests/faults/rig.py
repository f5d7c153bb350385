"""Three server processes, a Redis and a PostgreSQL, and the ways to hurt them."""

import asyncio
import signal
from contextlib import AsyncExitStack, suppress
from time import monotonic
from typing import NamedTuple

import aiohttp
import asyncpg
import psutil

from crewline.core.settings import Settings
from crewline.server.postgres import embedded_postgres
from crewline.server.postgres.cluster import Cluster
from tests.operations.helpers import status_of
from tests.support.databases import Database
from tests.support.processes import ServerProcess, ended
from tests.support.proxy import Proxy
from tests.support.redis import RedisServer

SERVERS = 3
RECOVERY_SECONDS = 120
FREEZE_SECONDS = 6  # longer than the others put up with
FAULTS = (
    *("kill a server", "freeze a server", "silence a server"),
    *("kill Redis", "freeze Redis", "crash PostgreSQL"),
)


class Strike(NamedTuple):
    name: str
    spared: ServerProcess


class Rig:
    def __init__(self, folder):
        self.folder = folder
        self.serving = []
        self.logs = []
        self.strike = None  # the one under way
        self.freezes_with_a_lock = 0
        self.longest_silence = 0  # until the server was ready again
        self._stack = AsyncExitStack()

    async def __aenter__(self):
        async with AsyncExitStack() as stack:
            url = await stack.enter_async_context(embedded_postgres(self.folder / "database"))
            self.database = Database("postgres", url)
            async with self.database.connect() as connection:
                for setting in ("fsync", "synchronous_commit", "full_page_writes"):
                    assert await connection.fetchval(f"SHOW {setting}") == "on", setting
            self.redis = await stack.enter_async_context(RedisServer(self.folder))
            self.http = await stack.enter_async_context(
                aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
            )
            settings = {
                name: Settings.model_fields[name].default for name in ("tick_seconds", "pool_size")
            } | {"database_url": url, "redis_url": self.redis.url}
            self.proxy = await stack.enter_async_context(Proxy.before(url))
            for number in range(SERVERS):
                server = ServerProcess(self.folder / f"server{number}", **settings)
                if number == 0:
                    self.behind_proxy, server.settings["database_url"] = server, self.proxy.url
                server.http = self.http
                stack.push_async_callback(server.stop)
                await self._start(server)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()
        self.logs += [server.stderr for server in self.serving]

    def client_on_any(self, client, random):
        """As a load balancer would: any server that is not known to be dead."""
        return client.on(random.choice(self.serving))

    async def suffer(self, faults, random, while_frozen):
        """Strikes with all of these at once, and returns when everything runs again."""
        victim, outage = random.choice(self.serving), random.uniform(0.3, 1.5)
        if "silence a server" in faults:
            victim = self.behind_proxy
        spared = next(server for server in reversed(self.serving) if server is not victim)
        self.strike = Strike(" and ".join(sorted(faults)), spared)
        async with AsyncExitStack() as repairs:
            repairs.callback(setattr, self, "strike", None)
            if "freeze a server" in faults:
                await self._freeze_holding_a_lock(victim)
                self.serving.remove(victim)
                repairs.callback(self.serving.append, victim)
                repairs.callback(victim.process.send_signal, signal.SIGCONT)
                repairs.push_async_callback(asyncio.sleep, FREEZE_SECONDS)
                while_frozen(spared)
            if "silence a server" in faults:
                self.proxy.silence()
                repairs.push_async_callback(self._await_readiness, victim, monotonic())
            if "kill a server" in faults:
                self.serving.remove(victim)
                await victim.kill()
                self.logs.append(victim.stderr)
                repairs.push_async_callback(self._start, victim)
            if "kill Redis" in faults:
                self.redis.kill()
                repairs.push_async_callback(self.redis.start)
            elif "freeze Redis" in faults:
                self.redis.process.send_signal(signal.SIGSTOP)
                repairs.callback(self.redis.process.send_signal, signal.SIGCONT)
            if "crash PostgreSQL" in faults:
                await self._crash_postgres()
                repairs.push_async_callback(self._await_postgres)
            if any("Redis" in fault for fault in faults):
                await asyncio.sleep(outage)

    async def _start(self, server):
        # Its old port may be another program's by now.
        server.settings["port"] = 0
        self.serving.append(await server.start())

    async def _freeze_holding_a_lock(self, server):
        """A freeze at a random moment seldom catches a transaction, so it tries a few moments."""
        async with self.database.connect() as connection:
            for _ in range(50):
                server.process.send_signal(signal.SIGCONT)
                await asyncio.sleep(0.01)
                server.process.send_signal(signal.SIGSTOP)
                await asyncio.sleep(0.04)
                if await connection.fetchval("""
                    SELECT count(*) FROM pg_stat_activity
                    WHERE state = 'idle in transaction' AND backend_xid IS NOT NULL
                        AND state_change < now() - interval '30 milliseconds'
                """):
                    self.freezes_with_a_lock += 1
                    return

    async def _await_readiness(self, server, silenced_at):
        async with asyncio.timeout(RECOVERY_SECONDS):
            while await status_of(server.admin, "/readyz") != 200:
                await asyncio.sleep(0.05)
        self.longest_silence = max(self.longest_silence, monotonic() - silenced_at)

    async def _crash_postgres(self):
        """No process gets to write anything out. The embedded supervisor starts it again."""
        postmaster = Cluster(self.folder / "database").postmaster()
        postmaster.suspend()
        processes = [*postmaster.children(recursive=True), postmaster]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        await ended(processes)

    async def _await_postgres(self):
        async with asyncio.timeout(RECOVERY_SECONDS):
            while True:
                with suppress(OSError, asyncpg.PostgresError):
                    async with self.database.connect():
                        return
                await asyncio.sleep(0.05)
