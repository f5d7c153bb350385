"""A PostgreSQL on a loopback port, as it is, on a slow disk, or at a distance."""

import asyncio
import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import asyncpg

from bench.client import check
from bench.machine import Machine, free_port, listening
from crewline.server.postgres import embedded_postgres
from crewline.server.postgres.cluster import BINARIES, SUPERUSER, Cluster
from crewline.server.postgres.privileges import as_owner_of

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Condition:
    name: str
    sync_seconds: float = 0  # added to each sync
    distance_seconds: float = 0  # added to each round trip


THIS_DISK = Condition("this disk")
SLOW_DISK = Condition("slow disk", sync_seconds=0.002)
DISTANT = Condition("distant database", distance_seconds=0.002)


@asynccontextmanager
async def machine_under(condition: Condition, parent: Path) -> AsyncIterator[Machine]:
    """Crewline's embedded PostgreSQL, but on TCP, which ejabberd needs. There is no Redis."""
    folder, port = parent / "conditions", free_port()
    password = await _prepare_cluster(folder)
    data = Cluster(folder).folder
    settings = {
        "listen_addresses": "127.0.0.1",
        "port": port,
        "unix_socket_directories": "",
        "hba_file": folder / "hba.conf",
        # Otherwise one server's run could pay for vacuuming after the other's.
        "autovacuum": "off",
    }
    command = [*as_owner_of(data), BINARIES / "postgres", "-D", data]
    command += [f"--{name}={value}" for name, value in settings.items()]
    environment = dict(os.environ)
    if condition.sync_seconds:
        environment["LD_PRELOAD"] = str(_compile_slow_disk(folder, condition.sync_seconds))

    async with AsyncExitStack() as stack:
        log = stack.enter_context(Cluster(folder).log.open("w"))
        postgres = await stack.enter_async_context(
            listening(command, port, stop=signal.SIGINT, env=environment, cwd="/", stderr=log)
        )
        while not Cluster(folder).is_ready():
            check(postgres.status() != "zombie", Cluster(folder).log.read_text())
            await asyncio.sleep(0.01)
        if condition.distance_seconds:
            target, port = port, free_port()
            proxy = [sys.executable, "-m", "tests.support.proxy", port, target]
            await stack.enter_async_context(
                listening([*proxy, condition.distance_seconds], port, cwd=_HERE.parent)
            )
        url = f"postgresql://{SUPERUSER}:{password}@127.0.0.1:{port}/postgres"
        await _confirm(condition, url)
        yield Machine(folder, url, postgres)


async def _prepare_cluster(folder: Path) -> str:
    """Gives the password, which keeps the machine's other users out."""
    password = secrets.token_hex(16)
    async with embedded_postgres(folder) as url:
        connection = await asyncpg.connect(url)
        await connection.execute(f"ALTER ROLE {SUPERUSER} PASSWORD '{password}'")
        await connection.close()
    (folder / "hba.conf").write_text("host all all 127.0.0.1/32 password\n")
    return password


def _compile_slow_disk(folder: Path, seconds: float) -> Path:
    library, wait = folder / "slow_disk.so", f"-DSYNC_MICROSECONDS={round(seconds * 1e6)}"
    command = ["cc", "-shared", "-fPIC", wait, "-o", str(library), str(_HERE / "slow_disk.c")]
    subprocess.run(command, check=True)
    return library


async def _confirm(condition: Condition, url: str) -> None:
    """A library that failed to preload would only leave a line in a log."""
    connection = await asyncpg.connect(url)
    commits = []
    for _ in range(20):
        start = time.perf_counter()
        await connection.execute("SELECT pg_logical_emit_message(true, 'bench', '')")
        commits.append(time.perf_counter() - start)
    await connection.close()
    least = condition.sync_seconds + condition.distance_seconds
    check(min(commits) >= least, f"{condition.name}: a commit took only {min(commits)} s")
    print(f"{condition.name}: the quickest commit took {min(commits) * 1e3:.2f} ms", flush=True)
