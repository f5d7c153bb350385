"""Puts a database's rows back as they were, in a few milliseconds and under open connections."""

import asyncio
from datetime import timedelta

import asyncpg

from crewline.migrations.runner import SEARCH_PATH
from tests.support.databases import HOUSEKEEPING

# Deleted rows stay in the files, since a vacuum would cost every connection its plans.
MOST_DEAD_ROWS = 30_000

# It changes with any definition, statistic or option of the database, but for the clock's.
_DEFINITIONS = """
    WITH here AS (SELECT oid, xmin FROM pg_database WHERE datname = current_database())
    SELECT ARRAY[count(*), sum(version)::bigint] FROM (
        SELECT xmin::text::bigint + relpages FROM pg_class WHERE oid >= 16384
        UNION ALL SELECT xmin::text::bigint FROM pg_attribute WHERE attrelid >= 16384
        UNION ALL SELECT xmin::text::bigint FROM pg_constraint WHERE oid >= 16384
        UNION ALL SELECT xmin::text::bigint FROM pg_proc WHERE oid >= 16384 AND proname <> 'clock'
        UNION ALL SELECT xmin::text::bigint FROM pg_description WHERE objoid >= 16384
        UNION ALL SELECT xmin::text::bigint FROM pg_rewrite WHERE oid >= 16384
        UNION ALL SELECT xmin::text::bigint FROM pg_trigger
        UNION ALL SELECT xmin::text::bigint FROM pg_namespace
        UNION ALL SELECT xmin::text::bigint FROM here
        UNION ALL SELECT s.xmin::text::bigint FROM pg_db_role_setting s
            JOIN here ON setdatabase = here.oid
    ) AS versions (version)
"""
_IS_IN_USE = """
    SELECT EXISTS (
        SELECT FROM pg_stat_activity
        WHERE datname = current_database() AND backend_type = 'client backend'
            AND pid <> pg_backend_pid() AND (state <> 'idle' OR application_name <> 'crewline'))
"""
_CLOCK = "SELECT pg_get_functiondef('crewline_rules.clock'::regproc)"
_TABLES = """
    SELECT attrelid::regclass::text, string_agg(quote_ident(attname), ', ')
    FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
    WHERE relnamespace = 'crewline'::regnamespace AND relkind = 'r'
        AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    GROUP BY attrelid
"""
_SESSION = {
    "application_name": HOUSEKEEPING,
    "search_path": SEARCH_PATH,
    "session_replication_role": "replica",  # no triggers, and so no order among the tables
    "lock_timeout": "2s",
    "jit": "off",
}


class Snapshot:
    @classmethod
    async def of(cls, database):
        self = cls()
        self._database = database
        self._connection = None
        connection = await self._connect()
        self._definitions = await connection.fetchval(_DEFINITIONS)
        self._clock = await connection.fetchval(_CLOCK)
        self._dead_rows = 0
        tables = dict(await connection.fetch(_TABLES))
        deletes = (f"d{n} AS (DELETE FROM {table} RETURNING 1)" for n, table in enumerate(tables))
        counts = (f"(SELECT count(*) FROM d{n})" for n in range(len(tables)))
        self._delete = f"WITH {', '.join(deletes)} SELECT {' + '.join(counts)}"
        self._insert = ""
        for table, columns in tables.items():
            quoted = f"SELECT quote_literal(array_agg(stored)) FROM {table} stored"
            if rows := await connection.fetchval(quoted):
                self._insert += (
                    f"INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE"
                    f" SELECT {columns} FROM unnest({rows}::{table}[]);"
                )
        return self

    async def put_back(self):
        """False if more than rows and the clock has changed, or somebody is still at work."""
        try:
            connection = await self._connect()
            if not await self._comes_to_rest():
                return False
            if await connection.fetchval(_DEFINITIONS) != self._definitions:
                return False
            if await connection.fetchval(_CLOCK) != self._clock:
                await connection.execute(self._clock)
            self._database.clock_offset = timedelta()
            self._dead_rows += await connection.fetchval(self._delete)
            await connection.execute(f"{self._insert} SELECT prepare_to_serve()")
        except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError):
            return False
        return self._dead_rows < MOST_DEAD_ROWS

    async def close(self):
        if self._connection:
            await self._connection.close()

    async def _connect(self):
        if not self._connection or self._connection.is_closed():
            self._connection = await asyncpg.connect(self._database.url, server_settings=_SESSION)
        return self._connection

    async def _comes_to_rest(self):
        """A statement that was cancelled as its server stopped may take a moment to end."""
        for _ in range(20):
            if not await self._connection.fetchval(_IS_IN_USE):
                return True
            await asyncio.sleep(0.005)
        return False
