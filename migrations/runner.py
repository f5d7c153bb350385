"""Brings a database up to this release: tables by Alembic, then the rules over them.

Views and functions hold no data, so they are not revisions. They stand once, in `rules/`,
and their schema is rebuilt whenever those files change.
"""

import asyncio
import hashlib
import logging
import re
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from pathlib import Path

import asyncpg
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, NullPool
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from crewline.core.database_url import DatabaseUrl, read_database_url
from crewline.core.errors import StartupError
from crewline.migrations import connecting, schemas
from crewline.migrations.connecting import Driver as Driver
from crewline.migrations.event_rules import event_rules

logger = logging.getLogger(__name__)

SEARCH_PATH = "crewline, crewline_rules"
OLDEST_POSTGRES = 15
RULES = Path(__file__).with_name("rules")
SCRIPT_LOCATION = "crewline:migrations"

# Advisory locks. Servers leave the database while the second is held.
SCHEMA_LOCK = "hashtext('crewline')"
RESTORE_LOCK = "hashtext('crewline.restore')"

_CONNECT_SECONDS = 10
_SESSION = {
    "search_path": SEARCH_PATH,
    # Whoever has waited for the lock must see what its holder did, however long that took.
    "default_transaction_isolation": "read committed",
    "statement_timeout": "0",
    "lock_timeout": "0",
    # A backup's text must read the same on every PostgreSQL.
    "DateStyle": "ISO, YMD",
    "IntervalStyle": "postgres",
    "TimeZone": "UTC",
    "extra_float_digits": "3",
}
# PgBouncer's words and PostgreSQL's. They hide the cause, which is often a wrong password.
_TLS_WAS_OFF = re.compile("SSL required|no encryption")
_DATABASE_ERRORS = (
    OSError,
    ValueError,
    OverflowError,  # of the port
    asyncpg.PostgresError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    DBAPIError,
)


async def migrate(url: str) -> None:
    """All in one transaction under one lock, so servers that start together migrate once."""
    async with open_schema(url) as schema, schema.transaction():
        await schema.driver.execute(f"SELECT pg_advisory_xact_lock({SCHEMA_LOCK})")
        await schema.bring_up_to_date()


@asynccontextmanager
async def open_schema(url: str) -> AsyncIterator["Schema"]:
    """On a connection of its own. Whatever the database refuses is raised as StartupError."""
    address = read_database_url(url)
    if address.warning:
        _warn_once(url, address.warning)
    connect = partial(_connect, address)
    engine = create_async_engine("postgresql+asyncpg://", async_creator=connect, poolclass=NullPool)
    try:
        async with engine.connect() as connection:
            driver = (await connection.get_raw_connection()).driver_connection
            assert isinstance(driver, asyncpg.Connection)
            await _require_fit(driver)
            yield Schema(connection, driver)
    except ssl.SSLCertVerificationError as error:
        raise StartupError(
            f"Cannot trust the database's certificate: {error.verify_message.rstrip('.')}. Use the"
            " host name that is on it, and name the provider's CA file with sslrootcert in the URL."
        ) from error
    except _DATABASE_ERRORS as error:
        cause = str(getattr(error, "orig", error)) or "it did not answer"
        cause = cause.splitlines()[0]
        if address.for_driver["sslmode"] == "prefer" and _TLS_WAS_OFF.search(cause):
            cause += ". If it has TLS, add sslmode=require to the URL to see why that failed."
        raise StartupError(f"Cannot use the database: {cause}") from error
    finally:
        await engine.dispose()


@cache
def _warn_once(_url: str, warning: str) -> None:
    """A server opens the schema again after a restore, every few seconds until that works."""
    logger.warning(warning)


async def _connect(url: DatabaseUrl) -> Driver:
    seconds = connecting.seconds_to_connect(url, _CONNECT_SECONDS)
    async with asyncio.timeout(seconds):
        driver = await connecting.connect(url, statement_cache_size=0)
    with connecting.closed_on_failure(driver):
        try:
            async with asyncio.timeout(seconds):
                await connecting.require_own_session(driver, url)
                await connecting.configure(driver, _SESSION)
        except TimeoutError:
            raise StartupError(
                "The database took the connection, but ran no statement. A pooler does that when"
                " its pool is full, or when it cannot reach PostgreSQL: see its log."
            ) from None
    return driver


class Schema:
    def __init__(self, connection: AsyncConnection, driver: Driver) -> None:
        self._connection = connection
        self.driver = driver

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[None]:
        async with self._connection.begin():
            # SQLAlchemy sends BEGIN only with its first statement, and `driver` goes around it.
            await self._connection.exec_driver_sql("SELECT 1")
            yield

    async def revision(self) -> str | None:
        """None if Crewline has never run here. One from a newer release is refused."""
        if not await self.driver.fetchval("SELECT to_regclass('crewline.alembic_version')"):
            return None
        stored: str = await self.driver.fetchval("SELECT version_num FROM alembic_version")
        require_known(stored, "The database")
        return stored

    async def bring_up_to_date(self) -> None:
        if await self.revision() != _scripts().get_current_head():
            await self.upgrade_tables("head")
        await _install_rules(self.driver)
        await self.driver.execute("SELECT prepare_to_serve()")

    async def upgrade_tables(self, revision: str) -> None:
        # A view would stand in the way of a revision that alters its table.
        await schemas.drop_rules(self.driver)
        await self._connection.run_sync(lambda sync: command.upgrade(_config(sync), revision))


def require_known(revision: str, what: str) -> None:
    if revision not in {script.revision for script in _scripts().walk_revisions()}:
        raise StartupError(
            f"{what} was written by a newer Crewline (revision {revision}): upgrade Crewline."
        )


def _config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", SCRIPT_LOCATION)
    return config


def _scripts() -> ScriptDirectory:
    return ScriptDirectory.from_config(_config())


async def _require_fit(connection: Driver) -> None:
    major = connection.get_server_version().major
    if major < OLDEST_POSTGRES:
        raise StartupError(f"PostgreSQL {major} is too old: use {OLDEST_POSTGRES} or later.")
    if (encoding := await connection.fetchval("SHOW server_encoding")) != "UTF8":
        raise StartupError(f"The database's encoding is {encoding}: create it with UTF8.")


async def _install_rules(connection: Driver) -> None:
    written = [path.read_text(encoding="utf-8") for path in sorted(RULES.glob("*.sql"))]
    rules = "\n".join([*written, event_rules()])
    digest = hashlib.sha256(rules.encode()).hexdigest()
    installed = "SELECT obj_description(to_regnamespace('crewline_rules'), 'pg_namespace')"
    if await connection.fetchval(installed) != digest:
        await schemas.drop_rules(connection)
        await connection.execute(f"""
            COMMENT ON SCHEMA crewline_rules IS '{digest}';
            SET LOCAL search_path = crewline_rules, crewline;
            {rules}
        """)
