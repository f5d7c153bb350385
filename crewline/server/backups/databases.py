"""Finding the database that a backup or a restore is about, and what is in it."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from crewline.core.errors import StartupError
from crewline.core.settings import Settings
from crewline.migrations.runner import Driver, Schema, open_schema
from crewline.server.data_folder import FolderInUse, locked_data_folder
from crewline.server.postgres import embedded_postgres, running_postgres
from crewline.server.postgres.cluster import Cluster


@asynccontextmanager
async def opened(settings: Settings, *, create: bool) -> AsyncIterator[Schema]:
    """The named database, or else the embedded one, which is started if no server runs it."""
    async with AsyncExitStack() as stack:
        url = settings.database_url or stack.enter_context(running_postgres(settings.data_dir))
        if url is None:
            if not (create or Cluster(settings.data_dir).folder.exists()):
                raise StartupError(
                    f"{settings.data_dir} holds no database. Give the server's --data-dir,"
                    " or its --database-url."
                )
            try:
                folder = stack.enter_context(locked_data_folder(settings.data_dir))
            except FolderInUse:
                raise StartupError(
                    f"The server on {settings.data_dir} is not running its own PostgreSQL."
                    " Give its --database-url, or try again if it is only starting."
                ) from None
            url = await stack.enter_async_context(embedded_postgres(folder))
        yield await stack.enter_async_context(open_schema(url))


async def columns_by_table(driver: Driver) -> dict[str, list[str]]:
    """From the catalogue, so that a new table is covered without a word here."""
    found = await driver.fetch("""
        SELECT relname, array_agg(attname::text ORDER BY attnum)
        FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
        WHERE relnamespace = 'crewline'::regnamespace AND relkind = 'r'
            AND relname <> 'alembic_version'
            AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
        GROUP BY relname ORDER BY relname
    """)
    return dict(map(tuple, found))


async def sequences(driver: Driver) -> dict[str, int | None]:
    found = await driver.fetch(
        "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = 'crewline'"
    )
    return dict(map(tuple, found))


def quoted(name: str) -> str:
    return 'crewline."{}"'.format(name.replace('"', '""'))
