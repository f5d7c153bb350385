"""Reading messages."""

from dataclasses import replace

from crewline.core.cursors import encode_cursor
from crewline.core.names import fold
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.lookups import FOR_PARTICIPANTS, Lookup
from crewline.store.paging import Listing, Page, Window, fetch_pages
from crewline.store.rows import Message, message_reader, read_message

_TOPIC = "topics WHERE channel_id = parent.id AND name_key = $topic"


lookup = Lookup("message_rows", read_message, visible_if=FOR_PARTICIPANTS)


async def find(db: Db, caller: Caller, message_id: int) -> Message | None:
    return (await lookup.visible(db, caller, [message_id])).get(message_id)


async def find_by_key(db: Db, caller: Caller, idempotency_key: str) -> Message | None:
    message_id = await db.value(
        "SELECT message_id FROM idempotency_keys WHERE author_id = $caller AND key = $key",
        caller=caller.id,
        key=idempotency_key,
    )
    return None if message_id is None else await find(db, caller, message_id)


async def lock(db: Db, caller: Caller, message_id: int) -> Message:
    """Locks the channel of a message that the caller may read."""
    return read_message(
        await db.one(
            "SELECT * FROM lock_message($caller, $message, 'The message')",
            caller=caller.id,
            message=message_id,
        )
    )


async def reload(db: Db, message_id: int) -> Message:
    """A message that this transaction has locked, as it is now."""
    return (await lookup.unchecked(db, [message_id]))[message_id]


def _listing(topic: str | None) -> Listing[Message]:
    if topic is None:
        among = "m.channel_id = parent.id"
        total = "last_position - removed_count FROM channels WHERE id = parent.id"
    else:
        among = f"m.topic_id = (SELECT id FROM {_TOPIC})"
        total = f"message_count FROM {_TOPIC}"
    return Listing(
        "messages",
        "m.*",
        f"message_rows m WHERE {among} AND takes_part($caller, parent.id)",
        {"m.position": int},
        message_reader(),
        {"topic": topic and fold(topic)},
        descending=True,
        total=f"SELECT {total} AND takes_part($caller, parent.id)",
    )


async def pages(
    db: Db, caller: Caller, channel_ids: list[int], topic: str | None, window: Window
) -> dict[int, Page[Message]]:
    return await fetch_pages(db, caller, channel_ids, _listing(topic), window)


async def page_around(
    db: Db, caller: Caller, channel_id: int, topic: str | None, message_id: int, size: int
) -> Page[Message]:
    listing = _listing(topic)
    centre = await find(db, caller, message_id)
    if centre is None or centre.channel_id != channel_id:
        return Page([], [], False, False, listing, channel_id)

    async def side(window: Window) -> Page[Message]:
        return (await fetch_pages(db, caller, [channel_id], listing, window))[channel_id]

    newer = await side(Window(size // 2, encode_cursor(listing.name, [centre.position]), True))
    older = await side(
        Window(size - len(newer.nodes), encode_cursor(listing.name, [centre.position + 1]))
    )
    return replace(
        older,
        nodes=newer.nodes + older.nodes,
        sort_keys=newer.sort_keys + older.sort_keys,
        has_previous=newer.has_previous,
    )


async def page_after(
    db: Db, caller: Caller, channel_id: int, topic: str | None, message_id: int, size: int
) -> Page[Message]:
    last_read = await find(db, caller, message_id)
    position = last_read.position if last_read and last_read.channel_id == channel_id else None
    return await _page_past(db, caller, channel_id, topic, position, size)


async def page_from_unread(
    db: Db, caller: Caller, channel_id: int, topic: str | None, size: int
) -> Page[Message]:
    position = await db.value(
        "SELECT first_unread($caller, $channel, $topic) - 1 WHERE takes_part($caller, $channel)",
        caller=caller.id,
        channel=channel_id,
        topic=topic and fold(topic),
    )
    return await _page_past(db, caller, channel_id, topic, position, size)


async def _page_past(
    db: Db, caller: Caller, channel_id: int, topic: str | None, position: int | None, size: int
) -> Page[Message]:
    listing = _listing(topic)
    if position is None:
        return Page([], [], False, False, listing, channel_id)
    window = Window(size, encode_cursor(listing.name, [position]), True)
    return (await fetch_pages(db, caller, [channel_id], listing, window))[channel_id]


async def file_contents(
    db: Db, caller: Caller, files: list[tuple[int, int]], offset: int, limit: int
) -> dict[tuple[int, int], str]:
    """By message and ordinal. A file that has been deleted since is empty."""
    records = await db.rows(
        """
        SELECT message_id, ordinal, coalesce(substr(content, $start, $limit), '') AS content
        FROM unnest($messages::bigint[], $ordinals::integer[]) wanted (message_id, ordinal)
        LEFT JOIN files USING (message_id, ordinal)
        WHERE takes_part($caller, (SELECT channel_id FROM messages WHERE id = message_id))
        """,
        caller=caller.id,
        messages=[message_id for message_id, _ in files],
        ordinals=[ordinal for _, ordinal in files],
        start=min(offset + 1, 2**30),
        limit=min(limit, 2**29),
    )
    return {(record["message_id"], record["ordinal"]): record["content"] for record in records}
