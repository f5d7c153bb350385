"""Attachments: files of any bytes.

An upload is `begin`, its bytes, then `finish`. Until it is posted, only its uploader can reach it,
and it expires. From then on its message decides who can. Its description is copied into the
message's layout, so that reading a page never comes here.

Its id in the API is its number and its tag, a keyed hash of its name and bytes. So a post that is
repeated with the same file, uploaded anew, is known as a repeat.
"""

from dataclasses import asdict, dataclass

from asyncpg import Record

from crewline.core.errors import Refusal, not_found, wrong_state
from crewline.core.names import parse_id
from crewline.core.settings import Settings
from crewline.core.sizes import in_units
from crewline.store.accounts import wallets
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.records import reader
from crewline.store.rows import Attachment

CHUNK_BYTES = 1024 * 1024  # part of the stored format
# A backup shares this lock, so that no object of its snapshot leaves the bucket under it.
BUCKET_LOCK = "hashtext('crewline.bucket')"

_CHUNKS_A_STEP = 16
_OBJECTS_A_STEP = 100
_DESCRIPTION = "a.id || '-' || tag AS id, name, media_type, size, width, height"
_READABLE = """
    attachments a WHERE a.id = $number AND tag = $tag AND CASE
        WHEN message_id IS NULL THEN uploader_id = $caller AND expires_at > clock()
        ELSE takes_part($caller, (SELECT channel_id FROM messages WHERE id = message_id)) END
"""

_read = reader(Attachment)


@dataclass(slots=True)
class Contents:
    """What is known of an upload once all of it has arrived."""

    size: int
    tag: str
    media_type: str
    width: int | None = None
    height: int | None = None
    thumbnail: bytes | None = None


@dataclass(slots=True)
class Stored:
    attachment: Attachment
    object_key: str | None


def split_id(attachment_id: str) -> tuple[int, str]:
    """Its number and its tag. A malformed id gives a pair that is never found."""
    number, _, tag = attachment_id.strip().partition("-")
    return parse_id(number), tag if tag.isalnum() else ""


async def begin(
    db: Db, caller: Caller, name: str, most: int | None, key: str | None
) -> tuple[int, int]:
    """Sets room aside for `most` bytes, or if that is unknown for as many as are allowed.

    Returns the upload's number, and the room.
    """
    settings = db.settings
    await db.rows(
        "SELECT pg_advisory_xact_lock(hashtext('crewline.quota'), hashint8($owner))",
        owner=caller.owner_id,
    )
    used, unposted = await db.one(
        """
        SELECT (SELECT coalesce(sum(size), 0)::bigint FROM attachments WHERE owner_id = $owner),
            (SELECT coalesce(sum(size), 0)::bigint FROM attachments
                WHERE owner_id = $owner AND expires_at IS NOT NULL)
        """,
        owner=caller.owner_id,
    )
    left = settings.attachment_quota_bytes - used
    room = min(left, settings.max_attachment_bytes) if most is None else most
    if not 0 <= room <= left:
        raise over_quota(settings, left, unposted)
    await wallets.require_funds(db, caller)
    number = await db.value(
        """
        INSERT INTO attachments (uploader_id, owner_id, name, size, object_key, expires_at)
        VALUES ($caller, $owner, $name, $room, $key, clock() + make_interval(hours => $hours))
        RETURNING id
        """,
        caller=caller.id,
        owner=caller.owner_id,
        name=name,
        room=room,
        key=key,
        hours=settings.upload_expiry_hours,
    )
    return number, room


def over_quota(settings: Settings, left: int, unposted: int = 0) -> Refusal:
    quota = settings.attachment_quota_bytes
    waiting = (
        f" Uploads that are not posted take {in_units(unposted)}, and expire within"
        f" {settings.upload_expiry_hours} hours."
    )
    return wrong_state(
        f"The file does not fit: a person and her agents may keep {in_units(quota)} of"
        f" attachments, and {in_units(max(left, 0))} is left. Delete messages that hold some,"
        " or ask the operator to raise CREWLINE_ATTACHMENT_QUOTA_BYTES."
        + (waiting if unposted else "")
    )


async def add_chunk(db: Db, number: int, ordinal: int, content: bytes) -> None:
    await db.rows(
        "INSERT INTO attachment_chunks VALUES ($number, $ordinal, $content)",
        number=number,
        ordinal=ordinal,
        content=content,
    )


async def finish(db: Db, caller: Caller, number: int, contents: Contents) -> Attachment:
    record = await db.row(
        f"""
        UPDATE attachments a SET size = $size, tag = $tag, media_type = $media_type,
            width = $width, height = $height, thumbnail = $thumbnail,
            expires_at = clock() + make_interval(hours => $hours)
        WHERE id = $number RETURNING {_DESCRIPTION}
        """,
        number=number,
        hours=db.settings.upload_expiry_hours,
        **asdict(contents),
    )
    if record is None:
        raise wrong_state("The upload expired before all of it had arrived. Send it again.")
    await wallets.charge(db, caller)
    return _read(record)


async def abandon(db: Db, number: int, key: str | None) -> None:
    """Also if its row has gone meanwhile, since bytes may have been stored after that."""
    await db.rows(
        """
        WITH gone AS (DELETE FROM attachments WHERE id = $number)
        INSERT INTO discarded_attachments VALUES ($number, $key) ON CONFLICT DO NOTHING
        """,
        number=number,
        key=key,
    )


async def uploaded_by(db: Db, caller: Caller, attachment_ids: list[str]) -> dict[str, Attachment]:
    """Those among them that the caller uploaded, posted or not."""
    records = await db.rows(
        f"""
        SELECT {_DESCRIPTION} FROM attachments a
        WHERE a.id = ANY ($numbers) AND uploader_id = $caller AND tag IS NOT NULL
        """,
        numbers=[split_id(one)[0] for one in attachment_ids],
        caller=caller.id,
    )
    return {record["id"]: _read(record) for record in records}


async def find(db: Db, caller: Caller, attachment_id: str) -> Stored:
    record = await _readable(db, caller, attachment_id, f"{_DESCRIPTION}, object_key")
    return Stored(_read(record), record["object_key"])


async def thumbnail(db: Db, caller: Caller, attachment_id: str) -> bytes:
    found: bytes | None = (await _readable(db, caller, attachment_id, "thumbnail"))[0]
    if found is None:
        raise not_found("The thumbnail")
    return found


async def chunk(db: Db, caller: Caller, attachment_id: str, ordinal: int) -> bytes:
    content = "(SELECT content FROM attachment_chunks WHERE attachment_id = a.id AND ordinal = $at)"
    found: bytes | None = (await _readable(db, caller, attachment_id, content, at=ordinal))[0]
    if found is None:
        raise wrong_state("The attachment's bytes were lost before this server was restored.")
    return found


async def _readable(
    db: Db, caller: Caller, attachment_id: str, columns: str, **values: object
) -> Record:
    number, tag = split_id(attachment_id)
    record = await db.row(
        f"SELECT {columns} FROM {_READABLE}", number=number, tag=tag, caller=caller.id, **values
    )
    if record is None:
        raise not_found("The attachment")
    return record


async def remove_discarded_chunks(db: Db) -> bool:
    """One small step. True if more may be due."""
    return bool(
        await db.value(
            f"""
            WITH next AS (
                SELECT id FROM discarded_attachments WHERE object_key IS NULL
                ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED
            ), removed AS (
                DELETE FROM attachment_chunks WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM attachment_chunks WHERE attachment_id = (TABLE next)
                    LIMIT {_CHUNKS_A_STEP}))
                RETURNING true
            ), done AS (
                DELETE FROM discarded_attachments
                WHERE id = (TABLE next) AND (SELECT count(*) FROM removed) < {_CHUNKS_A_STEP})
            SELECT EXISTS (TABLE next)
            """
        )
    )


async def discarded_objects(db: Db) -> dict[int, str]:
    """Some keys that are to be removed from the bucket, by number. None during a backup."""
    return await db.mapping(
        f"""
        SELECT id, object_key FROM discarded_attachments
        WHERE object_key IS NOT NULL AND (SELECT pg_try_advisory_xact_lock({BUCKET_LOCK}))
        ORDER BY id LIMIT {_OBJECTS_A_STEP}
        """
    )


async def forget_discarded(db: Db, numbers: list[int]) -> None:
    await db.rows("DELETE FROM discarded_attachments WHERE id = ANY ($numbers)", numbers=numbers)
