"""Three server processes, a Redis and a PostgreSQL, and the ways to hurt them."""

import asyncio
import signal
from contextlib import AsyncExitStack, suppress

import aiohttp
import asyncpg
import psutil

from crewline.core.settings import Settings
from crewline.server.postgres import embedded_postgres
from crewline.server.postgres.cluster import Cluster
from tests.support.databases import Database
from tests.support.processes import ServerProcess, ended
from tests.support.redis import RedisServer

SERVERS = 3
RECOVERY_SECONDS = 120
FAULTS = ("kill a server", "kill Redis", "freeze Redis", "crash PostgreSQL")


class Rig:
    def __init__(self, folder):
        self.folder = folder
        self.serving = []
        self.logs = []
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
            for number in range(SERVERS):
                server = ServerProcess(self.folder / f"server{number}", **settings)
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

    async def suffer(self, faults, random):
        """Strikes with all of these at once, and returns when everything runs again."""
        victim, outage = random.choice(self.serving), random.uniform(0.3, 1.5)
        async with AsyncExitStack() as repairs:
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
