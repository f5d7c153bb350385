"""Making a backup, while servers carry on."""

from collections.abc import Callable
from pathlib import Path
from zipfile import ZipFile

from crewline.core.errors import StartupError
from crewline.core.settings import Settings
from crewline.migrations.runner import SCHEMA_LOCK, Driver
from crewline.server.backups import archive, databases, keys, objects
from crewline.server.backups.archive import Manifest, Table
from crewline.server.backups.databases import quoted

Progress = Callable[[int, int], None]  # (rows just done, rows in all)


async def save(settings: Settings, path: Path, progress: Progress, *, with_key: bool) -> Manifest:
    with archive.writing(path) as file:
        async with databases.opened(settings, create=False) as schema:
            driver = schema.driver
            await objects.keep_in_place(driver)
            # No migration or restore may come between the snapshot and the locks on the tables.
            await driver.execute(f"SELECT pg_advisory_lock_shared({SCHEMA_LOCK})")
            await driver.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            if (revision := await schema.revision()) is None:
                raise StartupError("Crewline has never run on this database: check its URL.")
            columns = await databases.columns_by_table(driver)
            await driver.execute(f"LOCK {', '.join(map(quoted, columns))} IN ACCESS SHARE MODE")
            await driver.execute(f"SELECT pg_advisory_unlock_shared({SCHEMA_LOCK})")
            secret_key, secret_key_id = keys.key_to_save(settings, include=with_key)
            manifest = Manifest(
                format="crewline-backup",
                version=archive.VERSION,
                created_at=await driver.fetchval("SELECT now()"),
                revision=revision,
                tables=[await _counted(driver, *table) for table in columns.items()],
                sequences=await databases.sequences(driver),
                secret_key=secret_key,
                secret_key_id=secret_key_id,
            )
            for table in manifest.tables:
                await _copy(driver, table, file, path, lambda n: progress(n, manifest.rows))
            in_bucket = await objects.listed(driver)
            await driver.execute("COMMIT")  # a snapshot that lasts keeps the tables from shrinking
            manifest.lost_attachments = await objects.save(settings, in_bucket, file, path)
        with file.open(archive.MANIFEST, "w") as member:
            member.write(manifest.model_dump_json(indent=2).encode())
    return manifest


async def _counted(driver: Driver, name: str, columns: list[str]) -> Table:
    rows = await driver.fetchval(f"SELECT count(*) FROM ONLY {quoted(name)}")
    return Table(name=name, columns=columns, rows=rows)


async def _copy(
    driver: Driver, table: Table, file: ZipFile, path: Path, advance: Callable[[int], None]
) -> None:
    async def write(chunk: bytes) -> None:
        member.write(chunk)
        advance(archive.rows_in(chunk))

    # Here too, or a full disk would be reported as the database's fault.
    with archive.blaming(path, "write"), file.open(table.member, "w", force_zip64=True) as member:
        try:
            await driver.copy_from_table(
                table.name, schema_name="crewline", columns=table.columns, output=write
            )
        except BaseException:
            # asyncpg would wait for ever to cancel a COPY that has already ended.
            driver.terminate()
            raise
