"""Brings a database up to this release: tables by Alembic, then the rules over them.

Views and functions hold no data, so they are not revisions. They stand once, in `rules/`,
and their schema is rebuilt whenever those files change.
"""

import hashlib
from functools import partial
from pathlib import Path

import asyncpg
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, NullPool
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import create_async_engine

from crewline.core.errors import StartupError

SEARCH_PATH = "crewline, crewline_rules"
OLDEST_POSTGRES = 15
RULES = Path(__file__).with_name("rules")


async def migrate(url: str) -> None:
    """All in one transaction under one lock, so servers that start together migrate once."""
    connect = partial(
        asyncpg.connect, url, timeout=10, server_settings={"search_path": SEARCH_PATH}
    )
    engine = create_async_engine("postgresql+asyncpg://", async_creator=connect, poolclass=NullPool)
    try:
        async with engine.begin() as connection:
            await connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('crewline'))")
            driver = (await connection.get_raw_connection()).driver_connection
            assert isinstance(driver, asyncpg.Connection)
            await _require_fit(driver)
            await driver.execute("CREATE SCHEMA IF NOT EXISTS crewline")
            await connection.run_sync(_upgrade_tables)
            await _install_rules(driver)
            await driver.execute("SELECT prepare_to_serve()")
    except (OSError, ValueError, asyncpg.PostgresError, DBAPIError) as error:
        cause = str(getattr(error, "orig", error)) or "it did not answer"
        raise StartupError(f"Cannot use the database: {cause.splitlines()[0]}") from error
    finally:
        await engine.dispose()


async def _require_fit(connection: "asyncpg.Connection[asyncpg.Record]") -> None:
    major = connection.get_server_version().major
    if major < OLDEST_POSTGRES:
        raise StartupError(f"PostgreSQL {major} is too old: use {OLDEST_POSTGRES} or later.")
    if (encoding := await connection.fetchval("SHOW server_encoding")) != "UTF8":
        raise StartupError(f"The database's encoding is {encoding}: create it with UTF8.")


def _upgrade_tables(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "crewline:migrations")
    scripts = ScriptDirectory.from_config(config)
    stored = MigrationContext.configure(
        connection, opts={"version_table_schema": "crewline"}
    ).get_current_revision()
    if stored == scripts.get_current_head():
        return
    if stored and stored not in {script.revision for script in scripts.walk_revisions()}:
        raise StartupError(
            f"The database was written by a newer Crewline (revision {stored}): upgrade Crewline."
        )
    # A view would stand in the way of a revision that alters its table.
    connection.exec_driver_sql("DROP SCHEMA IF EXISTS crewline_rules CASCADE")
    command.upgrade(config, "head")


async def _install_rules(connection: "asyncpg.Connection[asyncpg.Record]") -> None:
    rules = "\n".join(path.read_text(encoding="utf-8") for path in sorted(RULES.glob("*.sql")))
    digest = hashlib.sha256(rules.encode()).hexdigest()
    installed = "SELECT obj_description(to_regnamespace('crewline_rules'), 'pg_namespace')"
    if await connection.fetchval(installed) != digest:
        await connection.execute(f"""
            DROP SCHEMA IF EXISTS crewline_rules CASCADE;
            CREATE SCHEMA crewline_rules;
            COMMENT ON SCHEMA crewline_rules IS '{digest}';
            SET LOCAL search_path = crewline_rules, crewline;
            {rules}
        """)
