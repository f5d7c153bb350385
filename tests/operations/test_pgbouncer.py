"""Crewline behind the real PgBouncer."""

import asyncio

import asyncpg
import pytest

from crewline.core.errors import StartupError
from crewline.store import stalls
from tests.support.clients import refused
from tests.support.pgbouncer import pgbouncer
from tests.support.races import HeldLock
from tests.support.waiting import eventually

SETTINGS = "SELECT name, setting FROM pg_settings WHERE source = 'session'"


async def test_session_mode_serves_with_the_same_settings_backs_up_and_restores(
    deployment, empty_database, terminal, tmp_path
):
    async def settings_of(server):
        return await server.running.services.database.run(lambda db: db.mapping(SETTINGS))

    async with pgbouncer(empty_database, application_name_add_host=1) as url:
        server = await deployment.start(database_url=url)
        settings = await settings_of(server)
        assert settings.items() >= (await settings_of(await deployment.start())).items()
        assert settings["plan_cache_mode"] == "force_generic_plan"
        assert settings["application_name"] == "crewline"
        assert settings["statement_timeout"] == f"{stalls.STATEMENT_SECONDS}000"

        ana = await server.user("ana")
        channel = await ana.channel("log")
        await ana.post(channel, "kept")
        place = ["--data-dir", server.settings.data_dir, "--database-url", url]
        await terminal.text("backup", tmp_path / "one.zip", *place)
        await ana.post(channel, "undone")
        await terminal.text("restore", tmp_path / "one.zip", "--replace", *place)
        await ana.post(channel, "after")
        assert await ana.texts(channel) == ["kept", "after"]
        await server.stop()


async def test_a_slow_statement_is_not_taken_for_a_silent_connection(
    deployment, database, monkeypatch, caplog
):
    """PgBouncer greets with a process id that PostgreSQL does not know."""
    looks = asyncio.Semaphore(0)
    examine = stalls.StallDetector._examine

    async def counted(*arguments):
        await examine(*arguments)
        looks.release()

    monkeypatch.setattr(stalls.StallDetector, "_examine", counted)
    async with pgbouncer(database) as url:
        server = await deployment.start(database_url=url)
        ana = await server.user("ana")
        channel = await ana.channel("log")
        async with database.connect() as holder, holder.transaction():
            await holder.execute(f"SELECT FROM channels WHERE id = {channel} FOR UPDATE")
            renaming = await HeldLock(holder).queue(
                ana.mutate("updateChannel", "name", id=channel, name="slow")
            )
            for _ in range(3):
                await looks.acquire()
        assert await renaming == {"name": "slow"}
        assert "went silent" not in caplog.text
        await server.stop()


async def test_an_outage_behind_the_pooler_is_unavailable_and_then_over(
    cluster, deployment, database
):
    async def is_back():
        return "errors" not in await ana.send("{ channels { nodes { id } } }")

    async with pgbouncer(database, server_login_retry=0.1, query_wait_timeout=1) as url:
        server = await deployment.start(database_url=url)
        ana = await server.user("ana")
        async with cluster.outage(database):
            for _ in range(2):
                with refused("UNAVAILABLE"):
                    await ana.channel("log")
        await eventually(is_back)
        await server.stop()


async def test_a_pool_that_is_too_small_is_named(deployment, database):
    async with pgbouncer(database, default_pool_size=1) as url:
        with pytest.raises(StartupError, match="pool is full"):
            await deployment.start(database_url=f"{url}?connect_timeout=2")


@pytest.mark.parametrize("round_robin", [0, 1])
@pytest.mark.parametrize("mode", ["transaction", "statement"])
async def test_other_modes_are_refused_and_leave_nothing_in_the_pool(
    deployment, empty_database, terminal, tmp_path, mode, round_robin
):
    pooling = {"pool_mode": mode, "server_round_robin": round_robin, "default_pool_size": 2}
    async with pgbouncer(empty_database, **pooling) as url:
        others = [await asyncpg.connect(url, statement_cache_size=0) for _ in "12"]
        await asyncio.gather(*(one.execute("SELECT pg_sleep(0.1)") for one in others))

        with pytest.raises(StartupError, match=r"transaction mode.*pool_mode=session"):
            await deployment.start(database_url=url)
        assert "transaction mode" in await terminal.error("backup", tmp_path, "--database-url", url)

        for one in others:
            assert "crewline" not in await one.fetchval("SHOW search_path")
            assert await one.fetchval("SELECT count(*) FROM pg_prepared_statements") == 0
            assert await one.fetchval("SELECT to_regnamespace('crewline')") is None
            await one.close()
