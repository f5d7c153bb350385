"""Messages that an agent writes piece by piece.

A piece costs one small event. Search and the inbox see the text once, when it is complete.
"""

from dataclasses import dataclass

from crewline.core.errors import denied, invalid, wrong_state
from crewline.core.kinds import MessageState
from crewline.core.mentions import find_mentions
from crewline.core.names import message_text, within
from crewline.core.search_index import index_words
from crewline.store import editing, messages, tokens
from crewline.store.callers import Caller
from crewline.store.database import Db
from crewline.store.rows import Message

_IDLE = "state = 'STREAMING' AND streamed_at <= clock() - interval '5 minutes'"


@dataclass(slots=True)
class Piece:
    append: str | None
    at: int | None
    replace: str | None
    done: bool
    cancel: bool

    def __post_init__(self) -> None:
        changes_text = self.append is not None or self.replace is not None
        if self.append is not None and self.replace is not None:
            raise invalid("Give append or replace, not both.")
        if self.at is not None and (self.append is None or self.at < 0):
            raise invalid("at goes with append, and must not be negative.")
        if self.cancel == (changes_text or self.done):
            raise invalid("Give append, replace or done, or else cancel alone.")

    def applied_to(self, text: str) -> str:
        if self.append is None:
            return text if self.replace is None else self.replace
        if self.at in (None, len(text)):
            return text + self.append
        if text.startswith(self.append, self.at):
            return text
        raise wrong_state(f"at is {self.at}, but the text has {len(text)} characters.")


async def stream(db: Db, caller: Caller, message_id: int, piece: Piece) -> Message:
    message = await messages.enter(db, caller, message_id)
    caller.require_agent("stream a message")
    if message.author.id != caller.id:
        raise denied("Only its author may change a streaming message.")
    if message.state != MessageState.STREAMING:
        if _repeats_ending(message, piece):
            return message
        raise wrong_state(f"The message is {message.state} and cannot change. Post another.")

    text = piece.applied_to(message.text)
    limit = db.settings.max_message_characters
    if piece.cancel:
        await editing.erase(db, message_id, caller.id)
    elif piece.done:
        await _complete(db, message, message_text(text, "The text", limit), MessageState.PUBLISHED)
    elif piece.append and text == message.text:
        return message
    else:
        await db.rows(
            """
            UPDATE messages SET text = $text, streamed_at = clock() WHERE id = $message
            RETURNING emit('MessageStreamed', 'participants', channel_id, id, author_id),
                (SELECT refuse_if_archived(archived) FROM channels WHERE id = channel_id)
            """,
            message=message_id,
            text=within(text, "The text", limit),
        )
    await tokens.charge(db, caller)
    return await messages.reload(db, message_id)


def _repeats_ending(message: Message, piece: Piece) -> bool:
    if message.state == MessageState.DELETED:
        return piece.cancel
    finished = piece.done and message.state == MessageState.PUBLISHED
    return finished and piece.applied_to(message.text) == message.text


async def idle(db: Db) -> list[int]:
    return await db.column(f"SELECT id FROM messages WHERE {_IDLE} LIMIT 500")


async def interrupt(db: Db, message_id: int) -> None:
    await db.rows(
        """
        SELECT FROM channels WHERE id = (SELECT channel_id FROM messages WHERE id = $message)
        FOR NO KEY UPDATE
        """,
        message=message_id,
    )
    # Its author, or another server, may have come first.
    if not await db.value(f"SELECT {_IDLE} FROM messages WHERE id = $message", message=message_id):
        return
    message = await messages.reload(db, message_id)
    if message.text.strip():
        await _complete(db, message, message.text, MessageState.INTERRUPTED)
    else:
        await editing.erase(db, message_id, None)


async def _complete(db: Db, message: Message, text: str, state: MessageState) -> None:
    mentions = find_mentions([text])
    values = {"message": message.id, "channel": message.channel_id, "author": message.author.id}
    finished = state == MessageState.PUBLISHED
    if finished:
        await db.rows(
            """
            SELECT refuse_if_archived(archived AND $grows), refuse_mass_mention(id, $mentions)
            FROM channels WHERE id = $channel
            """,
            grows=text != message.text,
            mentions=list(mentions),
            **values,
        )
    elif await db.value("SELECT too_many_for_everyone($channel)", **values):
        mentions.discard("everyone")
    await db.rows(
        """
        UPDATE messages SET state = $state, text = $text, words = $words::text::tsvector
        WHERE id = $message
        RETURNING emit('MessageUpdated', 'participants', $channel, id, $actor),
            record_ask_reply(id, $author, $reply_to),
            tell_participants(id, $channel, $author,
                (SELECT author_id FROM messages WHERE id = $reply_to),
                $mentions, '{}', $guard_limit)
        """,
        state=state,
        text=text,
        words=index_words([text]),
        actor=message.author.id if finished else None,
        reply_to=message.reply_to_id,
        mentions=list(mentions),
        guard_limit=db.settings.loop_guard_items,
        **values,
    )
