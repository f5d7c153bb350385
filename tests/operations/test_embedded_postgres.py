"""The embedded PostgreSQL by itself. test_serve.py has it inside a server."""

import asyncio
import runpy
import shutil
import subprocess
import sys

import asyncpg
import psutil
import pytest
from sqlalchemy import make_url

from crewline.core.errors import StartupError
from crewline.server.postgres import BINARIES, embedded_postgres, running_postgres, supervisor
from tests.support.processes import ended, run
from tests.support.waiting import eventually

START_IT = """
import asyncio, pathlib, sys
from crewline.server.postgres import embedded_postgres
async def main():
    async with embedded_postgres(pathlib.Path(sys.argv[1])):
        await asyncio.Event().wait()
asyncio.run(main())
"""


async def value_of(url, statement, *arguments):
    connection = await asyncpg.connect(url)
    try:
        return await connection.fetchval(statement, *arguments)
    finally:
        await connection.close()


@pytest.fixture(scope="module")
async def data_dir(tmp_path_factory):
    """A folder whose database is made and stopped."""
    folder = tmp_path_factory.mktemp("embedded") / "a b,c:d%20é"
    async with embedded_postgres(folder):
        pass
    return folder


def test_on_macos_a_commit_passes_the_drives_cache(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    guarantees = runpy.run_path(supervisor.__file__)["GUARANTEES"]
    assert guarantees["wal_sync_method"] == "fsync_writethrough"


async def test_it_is_durable_and_has_no_tcp_port(data_dir):
    async with embedded_postgres(data_dir) as url:
        assert await value_of(url, "SHOW fsync") == "on"
        assert await value_of(url, "SHOW synchronous_commit") == "on"
        assert await value_of(url, "SHOW listen_addresses") == ""
        assert await value_of(url, "SELECT lower('É')") == "é"


async def test_sqlalchemy_and_libpq_accept_the_url_that_another_process_finds(data_dir):
    async with embedded_postgres(data_dir):
        with running_postgres(data_dir) as url:
            other = make_url(url).set(database="template1").render_as_string()
            assert await value_of(other, "SELECT current_database()") == "template1"
            dump = await run(BINARIES / "pg_dump", url)
            assert "database dump complete" in dump.stdout, dump.stderr
    with running_postgres(data_dir) as url:
        assert url is None


async def test_its_log_holds_no_statement_or_value(data_dir):
    async with embedded_postgres(data_dir) as url:
        with pytest.raises(asyncpg.DataError):
            await value_of(url, "SELECT $1::text::int /* hunter1 */", "hunter2")
    log = (data_dir / "postgres.log").read_text()
    assert "ready to accept connections" in log
    assert "hunter" not in log


async def test_a_pid_file_naming_another_program_is_ignored(data_dir):
    """As after a reboot, when its number has gone to another process."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        (data_dir / "postgres/postmaster.pid").write_text(
            f"{bystander.pid}\n" + "\n" * 6 + "ready\n"
        )
        async with embedded_postgres(data_dir) as url:
            assert await value_of(url, "SELECT 1") == 1
        assert bystander.poll() is None


async def test_a_pid_file_naming_another_postgresql_is_ignored(data_dir, tmp_path):
    """As in a copy of a running server's folder, or after a reboot."""
    shutil.copytree(data_dir / "postgres", tmp_path / "postgres")
    async with embedded_postgres(data_dir) as original:
        shutil.copy(data_dir / "postgres/postmaster.pid", tmp_path / "postgres")
        with running_postgres(tmp_path) as url:
            assert url is None
        async with embedded_postgres(tmp_path) as url:
            assert await value_of(url, "SHOW data_directory") == str(tmp_path / "postgres")
        assert await value_of(original, "SELECT 1") == 1


async def test_a_failed_start_gives_postgresqls_reason(data_dir):
    overrides = data_dir / "postgres/postgresql.auto.conf"
    overrides.write_text("shared_buffers = 'plenty'\n")
    try:
        with pytest.raises(
            StartupError, match=r"could not start: .*contains errors.*postgres\.log"
        ):
            async with embedded_postgres(data_dir):
                pass
    finally:
        overrides.write_text("")


@pytest.mark.parametrize("also_initdb", [False, True])
async def test_an_interrupted_first_start_leaves_nothing_broken(tmp_path, also_initdb):
    async def is_half_made():
        return (tmp_path / "postgres.new/global/pg_control").exists()

    starter = await asyncio.create_subprocess_exec(sys.executable, "-c", START_IT, tmp_path)
    try:
        await eventually(is_half_made)
        helpers = psutil.Process(starter.pid).children(recursive=True)
    finally:
        starter.kill()
    if also_initdb:
        for helper in helpers[:2]:  # the watchdog and initdb
            helper.kill()
    await starter.wait()

    async with embedded_postgres(tmp_path) as url:
        assert await value_of(url, "SELECT count(*) FROM pg_database") == 3
    await ended(helpers)
    assert not (tmp_path / "postgres.new").exists()


async def test_variables_reach_a_python_that_needs_them_but_not_postgres(
    data_dir, tmp_path, monkeypatch
):
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\n[ "$PYTHON_NEEDS" ] && exec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.setenv("PYTHON_NEEDS", "this")
    monkeypatch.setenv("PGDATESTYLE", "nonsense")  # PostgreSQL would refuse to start
    async with embedded_postgres(data_dir) as url:
        assert await value_of(url, "SELECT 1") == 1


async def test_another_major_version_is_refused_untouched(tmp_path):
    (tmp_path / "postgres").mkdir()
    (tmp_path / "postgres/PG_VERSION").write_text("16\n")

    def everything():
        return {path: path.stat().st_ctime_ns for path in tmp_path.rglob("*")}

    before = everything()
    with pytest.raises(StartupError, match=r"made by PostgreSQL 16.*--database-url"):
        async with embedded_postgres(tmp_path):
            pass
    assert everything() == before
