"""Fixtures: one PostgreSQL for the run, and clean data and a new server for each test."""

import inspect
import os
from contextlib import AsyncExitStack
from unittest.mock import patch

import aiohttp
import pytest
from argon2 import PasswordHasher, profiles
from hypothesis import settings

from crewline.core import passwords
from crewline.server.interpreter import tune_for_serving
from crewline.server.postgres import embedded_postgres, supervisor
from tests.support.cli import Terminal
from tests.support.databases import Cluster
from tests.support.manual import ROOT
from tests.support.programs import require_program
from tests.support.redis import RedisServer
from tests.support.reuse import ReusedDatabase, compiling_once
from tests.support.s3 import S3Server
from tests.support.servers import Deployment

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The run's PostgreSQL is thrown away. Tests that crash one start their own.
THROWAWAY = {"fsync": "off", "full_page_writes": "off", "autovacuum": "off"}
# These drive browsers, coding agents, other services and whole server processes, and take minutes.
END_TO_END = {
    *("connect", "drill", "examples", "faults", "host", "operations", "stock_clients", "upgrade"),
    *("web", "integrations/test_gitea.py", "integrations/test_ntfy.py"),
    "messages/attachments/test_stores.py",
}
# These hold the longest files. Started last, one would leave the other worker idle.
RUN_FIRST = END_TO_END | {"model"}


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the end-to-end tests")


def runs_end_to_end(config):
    return config.getoption("--all") or config.args_source is config.ArgsSource.ARGS


def pytest_ignore_collect(collection_path, config):
    is_end_to_end = any(collection_path.match(f"tests/{name}") for name in END_TO_END)
    return True if is_end_to_end and not runs_end_to_end(config) else None


def pytest_terminal_summary(terminalreporter, config):
    if not runs_end_to_end(config):
        terminalreporter.line(f"Left out, and run with --all: {', '.join(sorted(END_TO_END))}")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.parent.name not in RUN_FIRST)


@pytest.fixture(scope="session", autouse=True)
def _lower_fixed_costs():
    tune_for_serving()
    cheap_hasher = PasswordHasher.from_parameters(profiles.CHEAPEST)
    with compiling_once(), patch.object(passwords, "_hasher", cheap_hasher):
        yield


@pytest.fixture(scope="session")
async def cluster(tmp_path_factory):
    """The embedded PostgreSQL, or the one that TEST_DATABASE_URL names."""
    async with AsyncExitStack() as stack:
        if not (url := os.environ.get("TEST_DATABASE_URL")):
            with (
                patch.dict(supervisor.GUARANTEES, THROWAWAY),
                patch.object(supervisor, "INITDB_OPTIONS", [*supervisor.INITDB_OPTIONS, "-N"]),
            ):
                folder = tmp_path_factory.mktemp("postgres")
                url = await stack.enter_async_context(embedded_postgres(folder))
        yield await stack.enter_async_context(Cluster(url))


@pytest.fixture(scope="session")
async def reused_database(cluster):
    async with ReusedDatabase(cluster) as made:
        yield made


@pytest.fixture
async def database(request, cluster, reused_database):
    """Newly migrated, as far as a test can tell.

    A test that may work on it before any server does, or is marked `own_database`, gets a copy
    that nothing has been connected to.
    """
    asks_for_it = "database" in inspect.signature(request.function).parameters
    serves_first = "server" in request.fixturenames or (
        "deployment" in request.fixturenames and not asks_for_it
    )
    is_marked = request.node.get_closest_marker("own_database")
    # Only a superuser may put rows back without firing triggers.
    reuses = serves_first and not is_marked and cluster.is_superuser
    async with reused_database.lent() if reuses else cluster.migrated_database() as made:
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
async def s3(tmp_path_factory):
    """One for all tests, since a new one holds writes back for its first 15 seconds."""
    async with S3Server(tmp_path_factory.mktemp("s3")) as started:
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


@pytest.fixture
def sql(database):
    async def value(statement):
        async with database.connect() as connection:
            return await connection.fetchval(statement)

    return value
