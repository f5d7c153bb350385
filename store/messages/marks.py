"""What setting a pin and setting a reaction share."""

from crewline.core.event_kinds import EventKind
from crewline.store.accounts import wallets
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.messages import messages
from crewline.store.rows import Message


async def refuse_if_archived(db: Db, message: Message) -> None:
    await db.rows(
        "SELECT refuse_if_archived(archived) FROM channels WHERE id = $channel",
        channel=message.channel_id,
    )


async def announce(db: Db, caller: Caller, message: Message) -> Message:
    """Ends the write, and returns the message as it is now."""
    await emit(
        db, EventKind.MESSAGE_UPDATED, [message.id], scope_id=message.channel_id, actor_id=caller.id
    )
    await wallets.charge(db, caller)
    return await messages.reload(db, message.id)
