"""The PostgreSQL and Redis that every measured server shares, and the CPU that they all use."""

import asyncio
import socket
import subprocess
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import asyncpg
import psutil
from sqlalchemy import make_url

from crewline.server.postgres import embedded_postgres
from crewline.server.postgres.cluster import Cluster


@dataclass
class Machine:
    folder: Path
    postgres_url: str
    redis_url: str
    services: list[psutil.Process]

    def url_of(self, database: str) -> str:
        return make_url(self.postgres_url).set(database=database).render_as_string()

    async def sql(self, statement: str, database: str = "postgres") -> None:
        connection = await asyncpg.connect(self.url_of(database))
        try:
            await connection.execute(statement)
        finally:
            await connection.close()

    async def new_database(self, name: str, like: str = "template0") -> str:
        await self.sql(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        await self.sql(f"CREATE DATABASE {name} TEMPLATE {like} STRATEGY file_copy")
        return self.url_of(name)

    async def settle(self, database: str) -> None:
        """Does now the housekeeping that filling has made due, so that no measurement pays it."""
        await self.sql("VACUUM ANALYZE", database)
        await self.sql("CHECKPOINT")

    def cpu_seconds(self, server: psutil.Process) -> float:
        """Of the server, Postgres and Redis, with their living and ended children."""
        total = 0.0
        for root in [server, *self.services]:
            for process in [root, *root.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    total += sum(process.cpu_times()[:4])
        return total


@asynccontextmanager
async def machine_in(folder: Path) -> AsyncIterator[Machine]:
    port = free_port()
    redis = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    async with embedded_postgres(folder) as url, listening(redis, port, cwd=folder) as cache:
        postmaster = Cluster(folder).postmaster()
        assert postmaster is not None
        yield Machine(folder, url, f"redis://127.0.0.1:{port}", [postmaster, cache])


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@asynccontextmanager
async def listening(
    command: Sequence[object], port: int, **options: Any
) -> AsyncIterator[psutil.Process]:
    """Runs a server until the block ends. The block starts once the port is open."""
    with _running([str(part) for part in command], **options) as process:
        async with asyncio.timeout(180):
            while not _is_open(port):
                if process.poll() is not None:
                    raise RuntimeError(f"{command[0]} ended with status {process.returncode}")
                await asyncio.sleep(0.1)
        yield psutil.Process(process.pid)


@contextmanager
def _running(command: list[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def _is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
