"""What users may do to a published message: edit it and delete it."""

from crewline.core.errors import denied, wrong_state
from crewline.core.event_kinds import EventKind
from crewline.core.kinds import MessageState
from crewline.core.mentions import find_mentions
from crewline.core.search_index import index_words
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.messages import messages
from crewline.store.rows import Message, TextBlock, written_texts


async def edit(db: Db, caller: Caller, message_id: int, text: str) -> Message:
    message = await messages.lock(db, caller, message_id)
    if caller.is_agent:
        raise denied("A published agent message never changes. Post a reply instead.")
    if message.author.id != caller.id:
        raise denied("You may edit only your own messages.")
    if message.state == MessageState.DELETED:
        raise wrong_state("The message is deleted.")
    if not all(isinstance(block, TextBlock) for block in message.blocks):
        raise wrong_state("A message with a file or an ask cannot be edited. Post another.")
    if text == message.text:
        return message
    values = {"message": message_id, "channel": message.channel_id, "caller": caller.id}
    await db.rows("SELECT refuse_if_archived(archived) FROM channels WHERE id = $channel", **values)
    await db.rows(
        """
        UPDATE messages SET text = $text, layout = NULL, words = $words::text::tsvector,
            edited_at = clock()
        WHERE id = $message
        """,
        text=text,
        words=index_words([text]),
        **values,
    )
    await emit(
        db, EventKind.MESSAGE_UPDATED, [message_id], scope_id=message.channel_id, actor_id=caller.id
    )
    mentions = find_mentions([text])
    await db.rows(
        "SELECT tell_newly_mentioned($message, $channel, $caller, $mentions, $added)",
        mentions=list(mentions),
        added=list(mentions - find_mentions(written_texts(message.blocks))),
        **values,
    )
    return await messages.reload(db, message_id)


async def delete(db: Db, caller: Caller, message_id: int) -> Message:
    message = await messages.lock(db, caller, message_id)
    caller.require_user("delete messages")
    allowed = message.author.id == caller.id or await db.value(
        "SELECT moderates($caller, $channel)",
        caller=caller.id,
        channel=message.channel_id,
    )
    if not allowed:
        raise denied("Only its author, the channel's creator or an admin may delete a message.")
    if message.state == MessageState.DELETED:
        return message
    await erase(db, message_id, caller.id)
    return await messages.reload(db, message_id)


async def erase(db: Db, message_id: int, actor_id: int | None) -> None:
    """The caller must hold the channel's lock, as `messages.lock` takes it."""
    await db.rows("SELECT erase_message($message, $actor)", message=message_id, actor=actor_id)
