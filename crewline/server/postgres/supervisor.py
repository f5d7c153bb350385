"""Creating, starting, restarting and stopping the embedded PostgreSQL."""

import asyncio
import logging
import re
import shutil
import signal
import sys
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

import psutil

from crewline.core.errors import StartupError
from crewline.server.background import kept_alive
from crewline.server.data_folder import try_lock
from crewline.server.files import sync_name
from crewline.server.postgres import watchdog
from crewline.server.postgres.cluster import BINARIES, PORT, SUPERUSER, Cluster
from crewline.server.postgres.privileges import as_owner_of
from crewline.store.disk import is_out_of_space

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.01
PREDECESSOR_SECONDS = 60

INITDB_OPTIONS = [
    f"--username={SUPERUSER}",
    "--auth-local=trust",
    "--auth-host=reject",
    "--encoding=UTF8",
    "--locale=C",
    "--locale-provider=builtin",
    "--builtin-locale=C.UTF-8",
    "--no-instructions",
]

# Written to postgresql.conf once, where an operator may change them.
TUNING = {
    "max_connections": "200",
    "shared_buffers": "256MB",
    "max_wal_size": "2GB",
    "work_mem": "16MB",
    "random_page_cost": "1.1",
    # Both take longer to start than Crewline's statements take to run.
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
    "timezone": "UTC",
    "log_timezone": "UTC",
    "log_checkpoints": "off",
    # A failed statement, its parameters and its error can all quote a message or a secret.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_parameter_max_length": "0",
}

# Given at every start, so that no file overrides them.
GUARANTEES = {
    "fsync": "on",
    "listen_addresses": "",
    "port": str(PORT),
    # The cluster's own folder, named so that the length of its path does not matter.
    "unix_socket_directories": ".",
    "unix_socket_permissions": "0700",
}
if sys.platform == "darwin":
    # Any other method leaves a commit in the drive's cache, where a power cut loses it.
    GUARANTEES["wal_sync_method"] = "fsync_writethrough"


@asynccontextmanager
async def embedded_postgres(data_dir: Path) -> AsyncIterator[str]:
    """Keeps PostgreSQL running in a folder that the caller has locked, and gives its URL."""
    cluster = Cluster(data_dir)
    async with AsyncExitStack() as stack:
        try:
            if cluster.folder.exists():
                cluster.check_version()
            else:
                await _create(cluster)
            await stack.enter_async_context(kept_alive(partial(_run_once, cluster)))
            url = stack.enter_context(cluster.url())
        except OSError as error:
            raise StartupError(f"PostgreSQL could not start: {error}.") from error
        yield url


async def _create(cluster: Cluster) -> None:
    """The folder gets its name only when it is whole."""
    draft = cluster.unfinished_folder
    draft.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    async with _sole_use(cluster) as lock:
        if draft.exists():
            shutil.rmtree(draft)
        draft.mkdir(mode=0o700)
        tuning = [f"--set={name}={value}" for name, value in TUNING.items()]
        async with _watched(cluster, lock, "initdb", draft, INITDB_OPTIONS + tuning) as initdb:
            if await initdb.wait() != 0:
                raise _failure(cluster, "be created")
        draft.rename(cluster.folder)
        sync_name(cluster.folder)


async def _run_once(cluster: Cluster, started: asyncio.Event) -> None:
    options = [f"--{name}={value}" for name, value in GUARANTEES.items()]
    async with _sole_use(cluster) as lock:
        cluster.forget_postmaster()
        # A copied folder often comes with a wider mode, which PostgreSQL refuses.
        cluster.folder.chmod(0o700)
        async with _watched(cluster, lock, "postgres", cluster.folder, options) as postgres:
            # No deadline: recovery after a crash takes as long as it takes.
            while not cluster.is_ready():
                if postgres.returncode is not None:
                    raise _failure(cluster, "start")
                await asyncio.sleep(POLL_SECONDS)
            started.set()
            await postgres.wait()
    logger.error("PostgreSQL stopped; starting it again. See %s.", cluster.log)


@asynccontextmanager
async def _sole_use(cluster: Cluster) -> AsyncIterator[BinaryIO]:
    """Ends what an earlier run left behind.

    Every process of a run inherits this lock, so it comes free only when the last has gone.
    """
    deadline = time.monotonic() + PREDECESSOR_SECONDS
    with cluster.lock.open("ab") as lock:
        while not (locked := try_lock(lock)) or cluster.postmaster():
            postmaster = cluster.postmaster()
            if time.monotonic() > deadline:
                holder = f"process {postmaster.pid}" if postmaster else "an earlier run"
                raise StartupError(f"PostgreSQL ({holder}) still uses {cluster.folder}. Stop it.")
            # One that does not hold the lock was started by hand, and is not ours to stop.
            if postmaster and not locked:
                with suppress(psutil.Error):
                    postmaster.send_signal(signal.SIGINT)
            await asyncio.sleep(POLL_SECONDS)
        yield lock


@asynccontextmanager
async def _watched(
    cluster: Cluster, lock: BinaryIO, program: str, folder: Path, options: list[str]
) -> AsyncIterator[asyncio.subprocess.Process]:
    """Runs one of PostgreSQL's programs under the watchdog, until the block ends."""
    command = [*as_owner_of(folder), str(BINARIES / program), "-D", str(folder), *options]
    # The log starts afresh with each run, and the one before is kept to explain a crash.
    with suppress(FileNotFoundError):
        cluster.log.replace(cluster.log.with_suffix(".previous.log"))
    with cluster.log.open("ab") as log:
        process = await asyncio.create_subprocess_exec(
            *[sys.executable, "-I", "-S", watchdog.__file__, *command],
            stdin=asyncio.subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            cwd="/",
            # Ctrl-C must not reach it while the server still has requests to finish.
            start_new_session=True,
        )
    try:
        yield process
    finally:
        assert process.stdin
        process.stdin.close()
        await process.wait()


def _failure(cluster: Cluster, action: str) -> StartupError:
    if is_out_of_space(cluster.log.parent):  # and then its log may be empty
        return StartupError(f"PostgreSQL could not {action}: the disk of {cluster.folder} is full.")
    log = cluster.log.read_text(errors="replace").strip()
    stated = re.search(r"(?:FATAL|PANIC|error): +(.+)", log)
    reason = stated[1] if stated else log.rpartition("\n")[2]
    return StartupError(f"PostgreSQL could not {action}: {reason}. See {cluster.log}.")
