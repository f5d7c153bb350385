"""Pinned messages: what a newcomer to a channel should read first."""

from crewline.core.errors import wrong_state
from crewline.core.event_kinds import EventKind
from crewline.core.kinds import MessageState
from crewline.store.accounts import wallets
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.messages import messages
from crewline.store.rows import Message, read_message

MOST_PINS = 50
# A deleted message keeps its row in `pins`, and counts as unpinned.
_PINNED = "pins pin JOIN message_rows m ON m.id = pin.message_id AND m.state <> 'DELETED'"


async def set_pinned(db: Db, caller: Caller, message_id: int, pinned: bool) -> Message:
    message = await messages.lock(db, caller, message_id)
    values = {"message": message_id, "channel": message.channel_id}
    pinned_ids = await db.column(
        f"SELECT m.id FROM {_PINNED} WHERE pin.channel_id = $channel", **values
    )
    if pinned == (message_id in pinned_ids):
        return message
    await db.rows("SELECT refuse_if_archived(archived) FROM channels WHERE id = $channel", **values)
    if not pinned:
        await db.rows("DELETE FROM pins WHERE message_id = $message", **values)
    elif message.state in (MessageState.DELETED, MessageState.STREAMING):
        raise wrong_state(f"The message is {message.state.lower()}, so it cannot be pinned.")
    elif len(pinned_ids) >= MOST_PINS:
        raise wrong_state(f"A channel holds {MOST_PINS} pins. Unpin one first.")
    else:
        await db.rows("INSERT INTO pins VALUES ($message, $channel)", **values)
    await emit(
        db, EventKind.MESSAGE_UPDATED, [message_id], scope_id=message.channel_id, actor_id=caller.id
    )
    await wallets.charge(db, caller)
    return message


async def are_pinned(db: Db, caller: Caller, message_ids: list[int]) -> dict[int, bool]:
    pinned = await db.column(
        f"""
        SELECT m.id FROM {_PINNED}
        WHERE pin.message_id = ANY ($ids) AND takes_part($caller, pin.channel_id)
        """,
        ids=message_ids,
        caller=caller.id,
    )
    return dict.fromkeys(message_ids, False) | dict.fromkeys(pinned, True)


async def in_channels(db: Db, caller: Caller, channel_ids: list[int]) -> dict[int, list[Message]]:
    found: dict[int, list[Message]] = {one: [] for one in channel_ids}
    for record in await db.rows(
        f"""
        SELECT m.* FROM {_PINNED}
        WHERE pin.channel_id = ANY ($ids) AND takes_part($caller, pin.channel_id)
        ORDER BY m.position
        """,
        ids=channel_ids,
        caller=caller.id,
    ):
        found[record["channel_id"]].append(read_message(record))
    return found
