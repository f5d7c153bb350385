"""What one test's server leaves warm for the next: a database, its pool, and compiled documents.

Those are what make a first request slow, and none of them holds anything that a test did, once
the rows are put back. Everything else (hub, jobs, rate limits, sockets, settings) is made anew by
the product's own start-up, so it cannot leak. A stop or restart that a test asks for is a real one.
"""

from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from functools import cache
from unittest.mock import patch

import typer.testing

from crewline.migrations import runner
from crewline.server import mcp_endpoint, services, serving
from crewline.server.graphql import routes
from crewline.server.graphql.engine import Engine
from crewline.store.database import Database
from tests.support.snapshots import Snapshot


def _chosen(settings, *words):
    """The values of the settings that have one of these words in their names."""
    return tuple(value for name, value in settings if any(word in name for word in words))


class _CurrentSettings:
    """What a pool and its connections hold, so that they follow the server that has them now."""

    def __init__(self, settings):
        self.current = settings

    def __getattr__(self, name):
        return getattr(self.current, name)


class _Pool:
    def __init__(self, settings):
        self.settings = _CurrentSettings(settings)
        self.made_for = _chosen(settings, "pool", "database")
        self.stack = AsyncExitStack()


class ReusedDatabase:
    """`async with` it for the run, and with `lent()` for each test."""

    def __init__(self, cluster):
        self._cluster = cluster
        self._database = None
        self._spare_pool = None
        self._is_untouched = False

    async def __aenter__(self):
        self._patches = ExitStack()
        self._patches.enter_context(patch.object(services, "Database", self._open_pool))
        self._patches.enter_context(patch.object(serving, "migrate", self._migrate))
        return self

    async def __aexit__(self, *_):
        self._patches.close()
        await self._discard()

    @asynccontextmanager
    async def lent(self):
        if not self._database:
            self._database = await self._cluster.create(self._cluster.template.name)
            self._snapshot = await Snapshot.of(self._database)
        self._database.is_finished = False
        self._is_untouched = True
        try:
            yield self._database
        finally:
            if not await self._snapshot.put_back():
                await self._discard()

    async def _discard(self):
        database, self._database = self._database, None
        if database:
            await self._close_spare_pool()
            await self._snapshot.close()
            await self._cluster.drop(database)

    def _is_at(self, url):
        return self._database and self._database.url == url

    async def _migrate(self, url):
        if self._is_at(url) and self._is_untouched:
            self._is_untouched = False
        else:
            await runner.migrate(url)

    @asynccontextmanager
    async def _open_pool(self, url, settings):
        pool = _Pool(settings)
        if self._is_at(url) and self._spare_pool and self._spare_pool.made_for == pool.made_for:
            pool, self._spare_pool = self._spare_pool, None
            pool.settings.current = settings
        else:
            if self._is_at(url):
                await self._close_spare_pool()
            pool.database = await pool.stack.enter_async_context(Database(url, pool.settings))
        try:
            yield pool.database
        finally:
            if self._is_at(url) and self._database.is_finished and not self._spare_pool:
                self._spare_pool = pool
            else:
                await pool.stack.aclose()

    async def _close_spare_pool(self):
        pool, self._spare_pool = self._spare_pool, None
        if pool:
            await pool.stack.aclose()


@contextmanager
def compiling_once():
    """Servers with equal limits share their compiled documents.

    Revisions are read once too, and the command line's parser is built once.
    """
    compiled = {}

    def engine(schema, settings):
        made = Engine(schema, settings)
        limits = _chosen(settings, "max_document", "max_query")
        made._compiler, made._cache = compiled.setdefault(limits, (made._compiler, made._cache))
        return made

    read_scripts = runner._scripts
    scripts_at = cache(lambda _location: read_scripts())
    with (
        patch.object(routes, "Engine", engine),
        patch.object(mcp_endpoint, "Engine", engine),
        patch.object(typer.testing, "_get_command", cache(typer.testing._get_command)),
        patch.object(runner, "_scripts", lambda: scripts_at(runner.SCRIPT_LOCATION)),
    ):
        yield
