"""Loading a backup: in one transaction, while the database's servers stand aside."""

import asyncio
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from crewline.core.errors import StartupError
from crewline.core.settings import Settings
from crewline.migrations.runner import RESTORE_LOCK, SCHEMA_LOCK, Driver, Schema, require_known
from crewline.migrations.schemas import tables_replaced
from crewline.server.backups import archive, databases, keys, objects, revocations
from crewline.server.backups.access import AccessReport
from crewline.server.backups.archive import Manifest, Table
from crewline.server.backups.databases import quoted
from crewline.server.backups.saving import Progress
from crewline.store.database import Db

LEAVING_SECONDS = 20

# Rows load in any order without foreign keys, and faster without indexes.
_SET_ASIDE = """
    SELECT 1 AS turn, format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
        format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname,
            pg_get_constraintdef(oid))
    FROM pg_constraint WHERE connamespace = 'crewline'::regnamespace AND contype = 'f'
    UNION ALL
    SELECT 2, format('DROP INDEX %s', indexrelid::regclass), pg_get_indexdef(indexrelid)
    FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
    WHERE relnamespace = 'crewline'::regnamespace AND relkind = 'i' AND NOT relispartition
        AND NOT indisunique AND NOT indisexclusion
    ORDER BY turn
"""
# Anything beyond what a first start leaves.
_HAS_DATA = """
    SELECT (SELECT max(position) > 1 FROM events) OR EXISTS (SELECT FROM pending_events)
        OR (SELECT count(*) > 1 OR count(password_hash) > 0 FROM accounts)
        OR EXISTS (SELECT FROM credentials WHERE kind <> 'CODE')
        OR (SELECT count(*) > 1 FROM organizations)
"""
# A user named `crewline` may have a schema of that name for something else.
_HAS_OTHER_TABLES = "SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'crewline')"


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    key_advice: str  # what the operator must be told about the secret key
    access: AccessReport


async def restore(settings: Settings, path: Path, progress: Progress, *, replace: bool) -> Restored:
    with archive.reading(path) as (file, manifest):
        require_known(manifest.revision, str(path))
        async with databases.opened(settings, create=True) as schema:
            driver = schema.driver
            # Both locks last until the connection closes, when the key is in place too.
            await driver.execute(f"SELECT pg_advisory_lock({SCHEMA_LOCK})")
            await _require_replaceable(schema, replace)
            keys.prepare_to_restore(settings, manifest)
            await driver.execute(f"SELECT pg_advisory_lock({RESTORE_LOCK})")
            await _until_servers_have_left(driver)
            await _require_replaceable(schema, replace)
            given_out = await databases.sequences(driver)
            # The old tables stay until their revocations have been carried over.
            async with (
                schema.transaction(),
                objects.bucket_to_fill(settings) as (bucket, put),
                tables_replaced(driver),
            ):
                await _load(schema, file, manifest, given_out, progress)
                last_position = await driver.fetchval("SELECT max(position) FROM events")
                await schema.bring_up_to_date()
                access = await revocations.keep(
                    Db(driver, settings), manifest.created_at, last_position
                )
                await objects.load(Db(driver, settings), file, bucket, put)
            return Restored(manifest, keys.restore_key(settings, manifest), access)


async def _require_replaceable(schema: Schema, replace: bool) -> None:
    has_data = _HAS_DATA if await schema.revision() else _HAS_OTHER_TABLES
    if not replace and await schema.driver.fetchval(has_data):
        raise StartupError(
            "The database already holds data, which a restore would erase. Nothing was changed."
            " Back it up and pass --replace, or restore into a new --data-dir or --database-url."
        )


async def _until_servers_have_left(driver: Driver) -> None:
    deadline = time.monotonic() + LEAVING_SECONDS
    while await driver.fetchval("""
        SELECT count(*) FROM pg_stat_activity
        WHERE datname = current_database() AND application_name = 'crewline'
    """):
        if time.monotonic() > deadline:
            raise StartupError(
                "A server did not let go of the database. Stop it and try again."
                " Nothing was changed."
            )
        await asyncio.sleep(0.05)


async def _load(
    schema: Schema,
    file: ZipFile,
    manifest: Manifest,
    given_out: dict[str, int | None],
    progress: Progress,
) -> None:
    async def rows_of(table: Table) -> AsyncIterator[bytes]:
        for chunk in archive.chunks(file, table.member):
            yield chunk
            progress(archive.rows_in(chunk), manifest.rows)

    driver = schema.driver
    await schema.upgrade_tables(manifest.revision)
    tables = await databases.columns_by_table(driver)
    if odd := tables.keys() ^ {table.name for table in manifest.tables}:
        raise StartupError(
            f"The backup's tables are not those of its revision: see {', '.join(sorted(odd))}."
            " Nothing was changed."
        )
    set_aside = await driver.fetch(_SET_ASIDE)
    for _, drop, _ in set_aside:
        await driver.execute(drop)
    # A revision may have put rows in, and the backup has those too.
    await driver.execute(f"TRUNCATE {', '.join(map(quoted, tables))}")
    for table in manifest.tables:
        await driver.copy_to_table(
            table.name, schema_name="crewline", columns=table.columns, source=rows_of(table)
        )
    for _, _, create in reversed(set_aside):
        await driver.execute(create)
    for name, value in manifest.sequences.items():
        # An id that the restore undoes is not given to something else.
        await driver.execute(
            "SELECT setval($1::text::regclass, greatest($2::bigint, $3::bigint))",
            quoted(name),
            value,
            given_out.get(name),
        )
    await driver.execute(f"ANALYZE {', '.join(map(quoted, tables))}")
