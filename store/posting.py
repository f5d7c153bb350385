"""Posting a message."""

import hmac
from dataclasses import dataclass
from datetime import datetime

import orjson

from crewline.core.long_text import in_thread_if_long
from crewline.core.mentions import find_mentions
from crewline.core.names import fold
from crewline.core.questions import Question
from crewline.core.search_index import index_words
from crewline.store.callers import Caller
from crewline.store.database import Db
from crewline.store.rows import (
    BLOCK_SEPARATOR,
    Json,
    Message,
    TextBlock,
    searched_texts,
    written_texts,
)


@dataclass(slots=True)
class FileDraft:
    name: str
    content: str
    document: bool


@dataclass(slots=True)
class AskDraft:
    questions: list[Question]
    to: list[str]
    ref: str | None
    expires_at: datetime | None


BlockDraft = TextBlock | FileDraft | AskDraft


@dataclass(slots=True)
class Draft:
    """A post that has passed every check that needs no data."""

    channel_id: int
    topic: str
    reply_to_id: int | None
    blocks: list[BlockDraft]
    streaming: bool
    idempotency_key: str | None

    def fingerprint(self, secret: bytes) -> bytes:
        """Keyed, so that it gives nothing away once the message is deleted."""
        blocks = [_compared(block) for block in self.blocks]
        request = [self.channel_id, fold(self.topic), self.reply_to_id, self.streaming, blocks]
        return hmac.digest(secret, orjson.dumps(request), "sha256")


@dataclass(slots=True)
class Terms:
    """What search and the inbox take from a draft's text."""

    words: str | None
    mentions: list[str]


async def find_terms(draft: Draft) -> Terms:
    """Call it without a connection in hand: long files take a while."""
    if draft.streaming:
        return Terms(None, [])
    files = [block for block in draft.blocks if isinstance(block, FileDraft)]
    searched = searched_texts(draft.blocks, [file.content for file in files])
    prose = written_texts(draft.blocks) + [file.content for file in files if file.document]
    return await in_thread_if_long(
        sum(map(len, searched)), lambda: Terms(index_words(searched), list(find_mentions(prose)))
    )


async def post(db: Db, caller: Caller, draft: Draft, terms: Terms, secret: bytes) -> Message:
    """One statement, which confirms the caller itself and needs no transaction around it."""
    if draft.streaming:
        caller.require_agent("stream a message")
    blocks = draft.blocks
    texts = [block.text for block in blocks if isinstance(block, TextBlock)]
    record = await db.one(
        """
        SELECT * FROM post_message($caller, $credential, $is_agent, $channel, $topic, $topic_key,
            $reply_to, $streaming, $text, $layout, $files, $asks, $words, $mentions, $key, $hash,
            $guard_limit)
        """,
        caller=caller.id,
        credential=caller.credential_id,
        is_agent=caller.is_agent,
        channel=draft.channel_id,
        topic=draft.topic,
        topic_key=fold(draft.topic),
        reply_to=draft.reply_to_id,
        streaming=draft.streaming,
        text=BLOCK_SEPARATOR.join(texts),
        layout=None if len(blocks) == len(texts) == 1 else [_layout(block) for block in blocks],
        files=[block.content for block in blocks if isinstance(block, FileDraft)],
        asks=[block for block in blocks if isinstance(block, AskDraft)] or None,
        words=terms.words,
        mentions=terms.mentions,
        key=draft.idempotency_key,
        hash=draft.idempotency_key and draft.fingerprint(secret),
        guard_limit=db.settings.loop_guard_items,
    )
    return Message.of(record)


def _compared(block: BlockDraft) -> object:
    """What a repeat must match. Hashes of this are stored, so a block's form may never change."""
    if isinstance(block, AskDraft):
        return block.questions, block.to, block.ref
    if isinstance(block, FileDraft) and not block.document:
        return {"name": block.name, "content": block.content}
    return block


def _layout(block: BlockDraft) -> Json:
    if isinstance(block, TextBlock):
        return {"text": len(block.text)}
    if isinstance(block, FileDraft):
        entry: Json = {"file": block.name, "length": len(block.content)}
        return entry | {"document": True} if block.document else entry
    return {"ask": True}
