"""The attachments that are in a bucket. Those in PostgreSQL are rows like any others.

Each is a member of the backup. A restore puts it wherever its own settings say, under a new key, so
that a restored copy and its original never remove each other's objects.
"""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from zipfile import ZipFile

from asyncpg import Record

from crewline.core.errors import Refusal, StartupError
from crewline.core.settings import Settings
from crewline.migrations.runner import Driver
from crewline.server.backups import archive
from crewline.store.bucket import Bucket, MissingObject
from crewline.store.database import Db
from crewline.store.messages import attachments
from crewline.store.messages.attachments import BUCKET_LOCK, CHUNK_BYTES

_READ_BYTES = 8 * CHUNK_BYTES


async def keep_in_place(driver: Driver) -> None:
    """Call it before the snapshot. Until the connection closes, no server removes an object."""
    await driver.execute(f"SELECT pg_advisory_lock_shared({BUCKET_LOCK})")


async def listed(driver: Driver) -> list[Record]:
    """Uploads that are still arriving are left out."""
    if not await driver.fetchval("SELECT to_regclass('crewline.attachments')"):
        return []
    return await driver.fetch("""
        SELECT id, object_key, size FROM crewline.attachments
        WHERE object_key IS NOT NULL AND tag IS NOT NULL ORDER BY id
    """)


async def save(settings: Settings, objects: list[Record], file: ZipFile, path: Path) -> list[int]:
    """Returns the numbers of those that the bucket has lost, which must not stop every backup."""
    if not objects:
        return []
    if (bucket := Bucket.of(settings)) is None:
        raise StartupError(
            f"{len(objects):,} attachments are in a bucket. Set the server's CREWLINE_S3_*"
            " variables for this command too."
        )
    lost = []
    for number, key, size in objects:
        try:
            with _blaming_the_bucket():
                await _save_one(bucket, key, size, file, archive.object_member(number), path)
        except MissingObject:
            lost.append(number)
    if len(lost) == sum(one["size"] > 0 for one in objects) > 1:
        raise StartupError(f"{settings.s3_bucket} holds none of the attachments. Check its name.")
    return lost


async def _save_one(
    bucket: Bucket, key: str, size: int, file: ZipFile, name: str, path: Path
) -> None:
    # Read before the member is made, so that a lost object leaves none.
    first = await bucket.read(key, 0, min(size, _READ_BYTES)) if size else b""
    with archive.blaming(path, "write"), file.open(name, "w", force_zip64=True) as member:
        member.write(first)
        for start in range(len(first), size, _READ_BYTES):
            member.write(await bucket.read(key, start, min(size, start + _READ_BYTES)))


@asynccontextmanager
async def bucket_to_fill(settings: Settings) -> AsyncIterator[tuple[Bucket | None, list[str]]]:
    """The bucket, and a list for the keys put into it. They are removed if the restore fails."""
    bucket, keys = Bucket.of(settings), list[str]()
    try:
        yield bucket, keys
    except Exception:
        if bucket:
            with suppress(Refusal):
                await bucket.remove(keys)
        raise


async def load(db: Db, file: ZipFile, bucket: Bucket | None, keys: list[str]) -> None:
    """In the restore's transaction, with the replaced tables still there."""
    # Unfinished uploads go. The original may have finished them since, so their objects stay.
    await db.rows("DELETE FROM attachments WHERE object_key IS NOT NULL AND tag IS NULL")
    await db.rows("SELECT discard_attachments(ARRAY(SELECT id FROM attachments WHERE tag IS NULL))")
    sizes = {member.filename: member.file_size for member in file.infolist()}
    for number, _, size in await listed(db.driver):
        is_saved = sizes.get(name := archive.object_member(number)) == size
        if bucket and not is_saved:
            continue  # the bucket had lost it, and under this key it can still be put back
        key = bucket.new_key() if bucket else None
        if bucket and key:
            keys.append(key)
            with _blaming_the_bucket():
                await bucket.put(key, _chunks(file, name), size)
        elif is_saved:
            for ordinal, chunk in enumerate(archive.chunks(file, name, CHUNK_BYTES)):
                await attachments.add_chunk(db, number, ordinal, chunk)
        # Also for a lost one, or later backups would ask for a bucket that was left.
        await db.rows("UPDATE attachments SET object_key = $key WHERE id = $id", key=key, id=number)
    await _discard_replaced(db)


async def _chunks(file: ZipFile, name: str) -> AsyncIterator[bytes]:
    for chunk in archive.chunks(file, name):
        yield chunk


async def _discard_replaced(db: Db) -> None:
    """Leaves the objects of the replaced database for a server to remove."""
    if await db.value("SELECT to_regclass('crewline_replaced.attachments')"):
        await db.rows("""
            INSERT INTO discarded_attachments
            SELECT nextval('ids'), object_key FROM (
                SELECT object_key FROM crewline_replaced.attachments
                UNION SELECT object_key FROM crewline_replaced.discarded_attachments
                EXCEPT SELECT object_key FROM attachments) unused
            WHERE object_key IS NOT NULL
        """)


@contextmanager
def _blaming_the_bucket() -> Iterator[None]:
    try:
        yield
    except MissingObject:
        raise
    except Refusal:
        raise StartupError(
            "The bucket cannot be reached, or refuses these keys. Nothing was changed."
        ) from None
