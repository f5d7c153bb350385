"""Pinned messages: what a newcomer to a channel should read first."""

from crewline.core.errors import wrong_state
from crewline.core.kinds import MessageState
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.messages import marks, messages
from crewline.store.rows import Message, read_message

MOST_PINS = 50


async def set_pinned(db: Db, caller: Caller, message_id: int, pinned: bool) -> Message:
    message = await messages.lock(db, caller, message_id)
    if pinned == message.pinned:
        return message
    await marks.refuse_if_archived(db, message)
    if pinned:
        await _require_room(db, message)
    await db.rows(
        "UPDATE messages SET pinned = $pinned WHERE id = $message",
        pinned=pinned,
        message=message_id,
    )
    return await marks.announce(db, caller, message)


async def _require_room(db: Db, message: Message) -> None:
    if message.state in (MessageState.DELETED, MessageState.STREAMING):
        raise wrong_state(f"The message is {message.state.lower()}, so it cannot be pinned.")
    count = await db.value(
        "SELECT count(*) FROM messages WHERE channel_id = $channel AND pinned",
        channel=message.channel_id,
    )
    if count >= MOST_PINS:
        raise wrong_state(f"A channel holds {MOST_PINS} pins. Unpin one first.")


async def in_channels(db: Db, caller: Caller, channel_ids: list[int]) -> dict[int, list[Message]]:
    found: dict[int, list[Message]] = {one: [] for one in channel_ids}
    for record in await db.rows(
        """
        SELECT * FROM message_rows
        WHERE channel_id = ANY ($ids) AND pinned AND takes_part($caller, channel_id)
        ORDER BY position
        """,
        ids=channel_ids,
        caller=caller.id,
    ):
        found[record["channel_id"]].append(read_message(record))
    return found
