"""Throwaway databases, copied from one migrated template."""

import secrets
from contextlib import asynccontextmanager
from datetime import timedelta

import asyncpg
from sqlalchemy import make_url

from crewline.migrations.runner import SEARCH_PATH, migrate

HOUSEKEEPING = "test housekeeping"  # the application name of connections that no test has made


class Database:
    def __init__(self, name, url):
        self.name = name
        self.url = url
        self.clock_offset = timedelta()
        self.is_finished = False  # its test has ended, and the servers are being cleared away

    @asynccontextmanager
    async def connect(self):
        """For what the API cannot do: holding a lock, or looking for leftovers."""
        connection = await asyncpg.connect(self.url, server_settings={"search_path": SEARCH_PATH})
        try:
            yield connection
        finally:
            await connection.close()

    async def advance_clock(self, **duration):
        """Moves time on for every server, since all of them read it from the database."""
        self.clock_offset += timedelta(**duration)
        async with self.connect() as connection:
            await connection.execute(
                "CREATE OR REPLACE FUNCTION crewline_rules.clock() RETURNS timestamptz"
                " LANGUAGE sql STABLE RETURN statement_timestamp()"
                f" + make_interval(secs => {self.clock_offset.total_seconds()})"
            )


class Cluster:
    def __init__(self, url):
        self.url = url

    async def __aenter__(self):
        self.is_superuser = await self.execute("SHOW is_superuser") == "on"
        self.template = await self.create()
        await migrate(self.template.url)
        return self

    async def __aexit__(self, *_):
        await self.drop(self.template)

    async def create(self, template="template0"):
        name = f"test_{secrets.token_hex(6)}"
        # Nobody may be connected to a database that is copied.
        await self.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            f" WHERE datname = '{template}' AND application_name = '{HOUSEKEEPING}'"
        )
        await self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        # Every connection to it commits without waiting for the disk, which only crashes notice.
        await self.execute(f"ALTER DATABASE {name} SET synchronous_commit = off")
        url = make_url(self.url).set(database=name).render_as_string(hide_password=False)
        return Database(name, url)

    async def drop(self, database):
        await self.execute(f"DROP DATABASE {database.name} WITH (FORCE)")

    def migrated_database(self):
        return self.new_database(self.template.name)

    @asynccontextmanager
    async def new_database(self, template="template0"):
        database = await self.create(template)
        try:
            yield database
        finally:
            await self.drop(database)

    @asynccontextmanager
    async def outage(self, database):
        """Its connections are ended, and during the block it takes no new ones."""
        await self.execute(f"ALTER DATABASE {database.name} ALLOW_CONNECTIONS false")
        try:
            await self.execute(
                "SELECT count(pg_terminate_backend(pid, 5000)) FROM pg_stat_activity"
                f" WHERE datname = '{database.name}'"
            )
            yield
        finally:
            await self.execute(f"ALTER DATABASE {database.name} ALLOW_CONNECTIONS true")

    async def execute(self, statement):
        connection = await asyncpg.connect(self.url)
        try:
            rows = await connection.fetch(statement)  # all of them, since each may have an effect
            return rows[0][0] if rows else None
        finally:
            await connection.close()
