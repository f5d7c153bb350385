"""Messages that an agent writes piece by piece.

A piece costs one small event. Search and the inbox see the text once, when it is complete.
"""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass
from time import monotonic
from typing import TypedDict

from asyncpg import Record

from crewline.core.kinds import MessageState
from crewline.core.mentions import find_mentions
from crewline.core.names import message_text
from crewline.core.search_index import index_words
from crewline.store.accounts import wallets
from crewline.store.accounts.callers import Caller
from crewline.store.batches import WriteQueue
from crewline.store.database import Db
from crewline.store.messages import editing, messages
from crewline.store.rows import Message, read_message

_GATHER_SECONDS = 0.02
_IDLE = "state = 'STREAMING' AND streamed_at <= clock() - interval '5 minutes'"


@dataclass(slots=True)
class Piece:
    append: str | None
    at: int | None
    replace: str | None
    done: bool
    cancel: bool


class _NewPiece(TypedDict):
    """The SQL type `new_piece`."""

    author_id: int
    credential_id: int | None
    message_id: int
    append: str | None
    at: int | None
    replace: str | None


class Pacer:
    """Gathers the pieces of agents that stream at once. One that streams alone never waits."""

    def __init__(self) -> None:
        self._last_author_id = 0
        self._next_turn_at = 0.0
        self._turn: asyncio.Event | None = None

    async def turn(self, author_id: int) -> None:
        wait = self._next_turn_at - monotonic()
        if self._turn is None and (wait <= 0 or author_id == self._last_author_id):
            self._last_author_id, self._next_turn_at = author_id, monotonic() + _GATHER_SECONDS
            return
        if self._turn is None:
            self._turn = asyncio.Event()
            asyncio.get_running_loop().call_later(wait, self._release, self._turn)
        await self._turn.wait()
        self._last_author_id = author_id

    def _release(self, turn: asyncio.Event) -> None:
        self._turn, self._next_turn_at = None, monotonic() + _GATHER_SECONDS
        turn.set()


async def grow(
    queue: WriteQueue, caller: Caller, pacer: Pacer, message_id: int, piece: Piece
) -> Message:
    """A piece that does not end the stream. The caller is an agent."""
    await pacer.turn(caller.id)
    values: _NewPiece = {
        "author_id": caller.id,
        "credential_id": caller.credential_id,
        "message_id": message_id,
        "append": piece.append,
        "at": piece.at,
        "replace": piece.replace,
    }
    return read_message(await queue.write(_grow_all, caller.id, values))


def _grow_all(db: Db, pieces: list[_NewPiece], wait: bool) -> Awaitable[list[Record]]:
    return db.rows(
        "SELECT * FROM grow_messages($pieces, wait => $wait, longest => $longest)",
        pieces=pieces,
        wait=wait,
        longest=db.settings.max_message_characters,
    )


async def end(db: Db, caller: Caller, message_id: int, piece: Piece) -> Message:
    """Finishes or cancels a stream. Doing the same again is harmless."""
    message = await messages.lock(db, caller, message_id)
    caller.require_agent("stream a message")
    is_own = message.author.id == caller.id
    if is_own and message.state == MessageState.DELETED and piece.cancel:
        return message
    finished = is_own and message.state == MessageState.PUBLISHED and piece.done
    if finished and await _text_after(db, message, piece, longest=None) == message.text:
        return message
    await db.rows(
        "SELECT refuse_unless_own_stream($caller, $author, $state)",
        caller=caller.id,
        author=message.author.id,
        state=message.state,
    )
    if piece.cancel:
        await editing.erase(db, message_id, caller.id)
    else:
        limit = db.settings.max_message_characters
        text = message_text(await _text_after(db, message, piece, limit), "The text", limit)
        await _complete(db, message, text, MessageState.PUBLISHED)
    await wallets.charge(db, caller)
    return await messages.reload(db, message_id)


async def _text_after(db: Db, message: Message, piece: Piece, longest: int | None) -> str:
    text: str = await db.value(
        "SELECT text_after($text, $append, $at, $replace, $longest)",
        text=message.text,
        append=piece.append,
        at=piece.at,
        replace=piece.replace,
        longest=longest,
    )
    return text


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
        """,
        state=state,
        text=text,
        words=index_words([text]),
        **values,
    )
    await db.rows(
        """
        SELECT emit_message_updated($channel::bigint, $message, $actor), tell_participants(
            ARRAY[($message, $channel, $author, publish_reply($message, $reply_to), $mentions,
                tell_of_amendment($message, $author, $reply_to, $mentions, '{}', $guard_limit)
            )::publication],
            any_mentions => true, guard_limit => $guard_limit)
        """,
        actor=message.author.id if finished else None,
        reply_to=message.reply_to_id,
        mentions=list(mentions),
        guard_limit=db.settings.loop_guard_items,
        **values,
    )
