"""Nothing that one test did reaches the next through the database that they share."""

from contextlib import asynccontextmanager

import aiohttp
import pytest

from tests.support.clients import refused
from tests.support.servers import Deployment


@pytest.fixture
def one_test(cluster, reused_database, tmp_path_factory):
    if not cluster.is_superuser:
        pytest.skip("Only a superuser's tests share a database.")

    @asynccontextmanager
    async def served(**settings):
        async with (
            reused_database.lent() as database,
            aiohttp.ClientSession() as http,
            Deployment(database, tmp_path_factory.mktemp("served"), http) as deployment,
        ):
            yield await deployment.start(**settings), database

    return served


async def value_of(database, statement):
    async with database.connect() as connection:
        return await connection.fetchval(statement)


async def test_the_pool_stays_but_not_the_rows_the_clock_or_the_settings(one_test):
    async with one_test(max_agents_per_owner=1) as (first, database):
        at_first = await first.admin.history()
        ana = await first.user("ana")
        await ana.agent("scout")
        with refused("FAILED_PRECONDITION"):
            await ana.agent("second")
        await database.advance_clock(days=3)

    async with one_test() as (second, database):
        assert second.running.services.database is first.running.services.database
        assert await second.admin.history() == at_first
        assert await value_of(database, "SELECT clock() = statement_timestamp()")
        with refused("UNAUTHENTICATED"):
            await second.client(ana.token).balance()
        ana = await second.user("ana")
        await ana.agent("scout")
        await ana.agent("second")


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE messages ADD CHECK (text <> 'x')",
        "ALTER FUNCTION prepare_to_serve SET lock_timeout = 1",
    ],
)
async def test_a_database_whose_definitions_changed_is_not_lent_again(one_test, change):
    async with one_test() as (_, changed):
        await value_of(changed, change)
    async with one_test() as (_, database):
        assert database.name != changed.name
