"""A full disk is named to the caller, in the log and in `/readyz`."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import asyncpg
import pytest

from crewline.server.postgres.cluster import running_postgres
from crewline.store import disk
from tests.operations.helpers import metrics
from tests.support.clients import refused
from tests.support.processes import ServerProcess, run
from tests.support.races import outcome
from tests.support.waiting import eventually

FULL = "disk is full"


async def readiness(server):
    async with server.http.get(f"{server.url}/readyz") as reply:
        return reply.status, await reply.text()


async def test_an_external_database_is_known_by_its_errors(
    server, database, ana, caplog, monkeypatch
):
    channel = await ana.channel("ops")
    async with database.connect() as connection:
        await connection.execute("""
            CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN RAISE disk_full; END $$;
            CREATE TRIGGER fail BEFORE INSERT ON pending_events EXECUTE FUNCTION fail()
        """)
        for number in range(3):
            with refused("UNAVAILABLE", FULL):
                await ana.post(channel, "hello")
            with refused("UNAVAILABLE", FULL):
                await ana.channel(f"room{number}")
        assert await readiness(server) == (503, "The database's disk is full.\n")
        assert (await metrics(server.admin))["crewline_database_disk_full"] == 1
        assert await ana.texts(channel) == []
        assert caplog.text.count(FULL) == 1
        await connection.execute("DROP FUNCTION fail CASCADE")

    await ana.post(channel, "hello")
    monkeypatch.setattr(disk, "REMEMBER_SECONDS", 0)
    assert await readiness(server) == (200, "ok\n")


@pytest.fixture
async def small_disk():
    with TemporaryDirectory() as folder:
        if (await run("mount", "-t", "tmpfs", "-o", "size=160m", "tmpfs", folder)).returncode:
            pytest.skip("Mounting a file system needs root.")
        try:
            yield Path(folder)
        finally:
            await run("umount", "--lazy", folder)


async def test_the_embedded_database_comes_back_when_space_is_freed(small_disk):
    async with ServerProcess(small_disk / "data") as server:
        ana = await server.user("ana")
        channel = await ana.channel("ops")
        with (small_disk / "filler").open("wb") as filler:
            os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(small_disk).free - 2**21)
        assert await readiness(server) == (503, "The database's disk is full.\n")

        stored = []
        with refused("UNAVAILABLE", FULL):
            while True:
                file = {"file": {"name": "noise.txt", "content": os.urandom(200_000).hex()}}
                stored.append(await ana.post(channel, blocks=[file]))

        # Without room for another file of its write-ahead log, PostgreSQL stops altogether.
        with running_postgres(server.data_dir) as url, pytest.raises(asyncpg.PostgresError):
            connection = await asyncpg.connect(url)
            while True:
                await connection.execute("SELECT pg_logical_emit_message(true, '', '')")
                await connection.execute("SELECT pg_switch_wal()")
        with refused("UNAVAILABLE", FULL):
            await ana.post(channel, blocks=[file])

        async def takes_posts():
            return await outcome(ana.post(channel, "again", idempotencyKey="once")) == "OK"

        (small_disk / "filler").unlink()
        await eventually(takes_posts)
        assert await readiness(server) == (200, "ok\n")
        found = await ana.nodes("messages", "id", channelId=channel)
        assert set(stored) < {message["id"] for message in found}
    assert server.stderr.count("Writes fail until space is freed") == 1
    assert "Traceback" not in server.stderr
