"""Fixtures: one PostgreSQL for the run, and a database and a server for each test."""

import os
from contextlib import AsyncExitStack

import aiohttp
import pytest
from hypothesis import settings

from crewline.server.postgres import embedded_postgres
from tests.support.cli import Terminal
from tests.support.databases import Cluster
from tests.support.manual import ROOT
from tests.support.programs import require_program
from tests.support.redis import RedisServer
from tests.support.servers import Deployment

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
async def cluster(tmp_path_factory):
    """The embedded PostgreSQL, or the one that TEST_DATABASE_URL names."""
    async with AsyncExitStack() as stack:
        url = os.environ.get("TEST_DATABASE_URL") or await stack.enter_async_context(
            embedded_postgres(tmp_path_factory.mktemp("postgres"))
        )
        yield await stack.enter_async_context(Cluster(url))


@pytest.fixture
async def database(cluster):
    async with cluster.migrated_database() as made:
        yield made


@pytest.fixture
async def deployment(database, tmp_path):
    """Starts any number of servers on this test's database."""
    async with (
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http,
        Deployment(database, tmp_path, http) as made,
    ):
        yield made


@pytest.fixture
async def server(deployment):
    return await deployment.start()


@pytest.fixture
async def redis(tmp_path):
    async with RedisServer(tmp_path) as started:
        yield started


@pytest.fixture(scope="session")
def node_modules():
    require_program("node", "apt-get install npm && npm install")
    require_program(str(ROOT / "node_modules" / ".bin" / "graphql-codegen"), "npm install")
    return ROOT / "node_modules"


@pytest.fixture
async def ana(server):
    return await server.user("ana")


@pytest.fixture
async def bo(server):
    return await server.user("bo")


@pytest.fixture
def terminal(tmp_path):
    return Terminal(tmp_path / "home")


@pytest.fixture
async def scout(ana):
    return await ana.agent("scout")
