"""Brings messages' search words up to date, a few at a time.

A revision that comes with new word rules puts all messages into `reindex_ranges`.
"""

from crewline.core.long_text import in_thread_if_long
from crewline.core.search_index import index_words
from crewline.store.database import Db
from crewline.store.rows import read_message, searched_texts

_MESSAGES_A_STEP = 200
_FILE_BYTES_A_STEP = 100_000  # or one message, however large


async def enqueue(db: Db, message_id: int) -> None:
    await db.rows(
        "INSERT INTO reindex_ranges (first_message_id, last_message_id) VALUES ($id, $id)",
        id=message_id,
    )


async def is_due(db: Db) -> bool:
    return bool(await db.value("SELECT true FROM reindex_ranges LIMIT 1"))


async def step(db: Db) -> bool:
    """Needs a transaction. False if it got no further: the work is another server's, or must wait.

    No message is locked while its words are worked out, so no writer waits for that.
    """
    claimed = await db.row(
        """
        SELECT id, first_message_id, last_message_id FROM reindex_ranges
        ORDER BY id DESC LIMIT 1 FOR UPDATE SKIP LOCKED
        """
    )
    if claimed is None:
        return False
    range_id, first, last = claimed["id"], claimed["first_message_id"], claimed["last_message_id"]
    ids = await _newest_ids(db, first, last)
    if not await _reindex(db, ids):
        return False
    if ids and min(ids) > first:
        shorten = "UPDATE reindex_ranges SET last_message_id = $last WHERE id = $range"
        await db.rows(shorten, range=range_id, last=min(ids) - 1)
    else:
        await db.rows("DELETE FROM reindex_ranges WHERE id = $range", range=range_id)
    return True


async def _newest_ids(db: Db, first: int, last: int) -> list[int]:
    return await db.column(
        f"""
        SELECT id FROM (
            SELECT id, sum(size) OVER (ORDER BY id DESC) - size AS size_of_newer
            FROM (
                SELECT id, (
                    SELECT coalesce(sum(octet_length(content)), 0) FROM files
                    WHERE message_id = m.id) AS size
                FROM messages m WHERE id BETWEEN $first AND $last
                ORDER BY id DESC LIMIT {_MESSAGES_A_STEP}) newest
        ) summed
        WHERE size_of_newer < {_FILE_BYTES_A_STEP}
        """,
        first=first,
        last=last,
    )


async def _reindex(db: Db, ids: list[int]) -> bool:
    """False if one has changed meanwhile. It is left as it is, so erased words never come back."""
    records = await db.rows(
        """
        SELECT m.id, m.xmin::text AS version,
            (SELECT row FROM message_rows row WHERE row.id = m.id) AS message,
            ARRAY(SELECT content FROM files WHERE message_id = m.id ORDER BY ordinal) AS files
        FROM messages m WHERE m.id = ANY ($ids) AND m.state IN ('PUBLISHED', 'INTERRUPTED')
        """,
        ids=ids,
    )
    texts = [searched_texts(read_message(one["message"]).blocks, one["files"]) for one in records]
    size = sum(len(text) for of_one in texts for text in of_one)
    words = await in_thread_if_long(size, lambda: [index_words(of_one) for of_one in texts])
    unchanged: int = await db.value(
        """
        WITH unchanged AS (
            SELECT m.id, fresh.words::tsvector AS words
            FROM unnest($ids::bigint[], $versions::text[], $words::text[])
                fresh (id, version, words)
            JOIN messages m ON m.id = fresh.id AND m.xmin::text = fresh.version
            FOR NO KEY UPDATE OF m SKIP LOCKED
        ), written AS (
            UPDATE messages m SET words = unchanged.words FROM unchanged
            WHERE m.id = unchanged.id AND m.words IS DISTINCT FROM unchanged.words)
        SELECT count(*) FROM unchanged
        """,
        ids=[record["id"] for record in records],
        versions=[record["version"] for record in records],
        words=words,
    )
    return unchanged == len(records)


async def merge_new_words(db: Db) -> None:
    """Posts put their words on a list that every search reads whole, until this indexes them."""
    await db.rows("SELECT gin_clean_pending_list('messages_by_word')")
