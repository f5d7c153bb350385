"""The PostgreSQL and Redis that every measured server shares, and the CPU that they all use."""

import asyncio
import signal
import socket
import subprocess
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import asyncpg
import psutil
from sqlalchemy import make_url

from bench.measure import Cpu
from crewline.server.postgres import embedded_postgres
from crewline.server.postgres.cluster import Cluster


@dataclass
class Machine:
    folder: Path
    postgres_url: str
    postgres: psutil.Process
    redis_url: str | None = None
    redis: psutil.Process | None = None

    def url_of(self, database: str) -> str:
        url = make_url(self.postgres_url).set(database=database)
        return url.render_as_string(hide_password=False)

    @asynccontextmanager
    async def connected(self, database: str) -> AsyncIterator["asyncpg.Connection[Any]"]:
        connection = await asyncpg.connect(self.url_of(database))
        try:
            yield connection
        finally:
            await connection.close()

    async def sql(self, statements: str, database: str = "postgres") -> None:
        async with self.connected(database) as connection:
            await connection.execute(statements)

    async def value(self, query: str, database: str = "postgres") -> Any:
        async with self.connected(database) as connection:
            return await connection.fetchval(query)

    def without_redis(self) -> "Machine":
        return Machine(self.folder, self.postgres_url, self.postgres)

    async def new_database(self, name: str, like: str = "template0") -> str:
        await self.sql(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        await self.sql(f"CREATE DATABASE {name} TEMPLATE {like} STRATEGY file_copy")
        return self.url_of(name)

    async def settle(self, database: str) -> None:
        """Does now the housekeeping that filling has made due, so that no measurement pays it."""
        await self.sql("VACUUM ANALYZE", database)
        await self.sql("CHECKPOINT")

    def cpu_seconds(self, server: psutil.Process) -> Cpu:
        redis = _cpu_seconds(self.redis) if self.redis else 0
        return Cpu(_cpu_seconds(server) + redis, _cpu_seconds(self.postgres))


def _cpu_seconds(root: psutil.Process) -> float:
    """With its living and ended children."""
    total = 0.0
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess, OSError):
            times = process.cpu_times()
            # Linux's clock_getcpuclockid(3), since psutil counts only in hundredths of a second.
            own = time.clock_gettime(~process.pid << 3 | 2)
            total += own + times.children_user + times.children_system
    return total


@asynccontextmanager
async def machine_in(folder: Path) -> AsyncIterator[Machine]:
    port = free_port()
    redis = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    async with embedded_postgres(folder) as url, listening(redis, port, cwd=folder) as cache:
        postmaster = Cluster(folder).postmaster()
        assert postmaster is not None
        yield Machine(folder, url, postmaster, f"redis://127.0.0.1:{port}", cache)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@asynccontextmanager
async def listening(
    command: Sequence[object], port: int, stop: int = signal.SIGTERM, **options: Any
) -> AsyncIterator[psutil.Process]:
    """Runs a server until the block ends. The block starts once the port is open."""
    async with _running([str(part) for part in command], stop, **options) as process:
        async with asyncio.timeout(180):
            while not _is_open(port):
                if process.poll() is not None:
                    raise RuntimeError(f"{command[0]} ended with status {process.returncode}")
                await asyncio.sleep(0.1)
        yield psutil.Process(process.pid)


@asynccontextmanager
async def _running(
    command: list[str], stop: int, **options: Any
) -> AsyncIterator[subprocess.Popen[bytes]]:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        process.send_signal(stop)
        # It may need a proxy in this event loop until it has ended.
        await asyncio.to_thread(process.wait)


def _is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
