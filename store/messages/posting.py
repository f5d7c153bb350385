"""Posting a message."""

import hmac
from collections.abc import Awaitable
from dataclasses import dataclass
from datetime import datetime
from typing import TypedDict, assert_never

import orjson
from asyncpg import Record

from crewline.core.long_text import in_thread_if_long
from crewline.core.mentions import find_mentions
from crewline.core.names import NO_SUCH_ID, fold
from crewline.core.questions import Question
from crewline.core.search_index import index_words
from crewline.store.accounts.callers import Caller
from crewline.store.batches import WriteQueue
from crewline.store.database import Db
from crewline.store.messages import attachments
from crewline.store.rows import (
    BLOCK_SEPARATOR,
    Attachment,
    Json,
    Message,
    TextBlock,
    read_message,
    searched_texts,
    written_texts,
)

_LARGE_POST = 32_000  # characters of files and search words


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


@dataclass(slots=True)
class AttachmentDraft:
    id: str
    # See `describe_attachments`. A missing one is refused in SQL, unless the post is a repeat.
    found: Attachment | None = None

    @property
    def name(self) -> str | None:
        return self.found.name if self.found else None

    @property
    def number(self) -> int:
        return attachments.split_id(self.id)[0] if self.found else NO_SUCH_ID


BlockDraft = TextBlock | FileDraft | AskDraft | AttachmentDraft


@dataclass(slots=True)
class Draft:
    """A post that has passed every check that needs no data."""

    channel_id: int
    topic: str
    reply_to_id: int | None
    blocks: list[BlockDraft]
    streaming: bool
    idempotency_key: str | None

    @property
    def attachments(self) -> list[AttachmentDraft]:
        return [block for block in self.blocks if isinstance(block, AttachmentDraft)]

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


class NewPost(TypedDict):
    """The SQL type `new_post`."""

    author_id: int
    credential_id: int | None
    by_agent: bool
    channel_id: int
    topic_name: str
    topic_key: str
    reply_to_id: int | None
    streaming: bool
    text: str
    layout: list[Json] | None
    files: list[str]
    attachment_ids: list[int] | None
    asks: list[AskDraft] | None
    words: str | None
    mentions: list[str]
    idempotency_key: str | None
    request_hash: bytes | None


async def describe_attachments(db: Db, caller: Caller, drafts: list[AttachmentDraft]) -> None:
    """Comes before `find_terms`, since their names are searched."""
    found = await attachments.uploaded_by(db, caller, [draft.id for draft in drafts])
    for draft in drafts:
        draft.found = found.get(draft.id)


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


async def post(
    queue: WriteQueue, caller: Caller, draft: Draft, terms: Terms, secret: bytes
) -> Message:
    if draft.streaming:
        caller.require_agent("stream a message")
    values = new_post(caller, draft, terms, secret)
    is_large = len(terms.words or "") + sum(map(len, values["files"])) > _LARGE_POST
    return read_message(await queue.write(post_all, caller.id, values, is_large=is_large))


def new_post(caller: Caller, draft: Draft, terms: Terms, secret: bytes) -> NewPost:
    blocks = draft.blocks
    texts = [block.text for block in blocks if isinstance(block, TextBlock)]
    return {
        "author_id": caller.id,
        "credential_id": caller.credential_id,
        "by_agent": caller.is_agent,
        "channel_id": draft.channel_id,
        "topic_name": draft.topic,
        "topic_key": fold(draft.topic),
        "reply_to_id": draft.reply_to_id,
        "streaming": draft.streaming,
        "text": BLOCK_SEPARATOR.join(texts),
        "layout": None if len(blocks) == len(texts) == 1 else [_layout(one) for one in blocks],
        "files": [block.content for block in blocks if isinstance(block, FileDraft)],
        "attachment_ids": [one.number for one in draft.attachments] or None,
        "asks": [block for block in blocks if isinstance(block, AskDraft)] or None,
        "words": terms.words,
        "mentions": terms.mentions,
        "idempotency_key": draft.idempotency_key,
        "request_hash": draft.fingerprint(secret) if draft.idempotency_key else None,
    }


def post_all(db: Db, posts: list[NewPost], wait: bool) -> Awaitable[list[Record]]:
    return db.rows(
        "SELECT * FROM post_messages($posts, wait => $wait, guard_limit => $guard_limit)",
        posts=posts,
        wait=wait,
        guard_limit=db.settings.loop_guard_items,
    )


def _compared(block: BlockDraft) -> object:
    """What a repeat must match. Hashes of this are stored, so a block's form may never change."""
    if isinstance(block, AskDraft):
        return block.questions, block.to, block.ref
    if isinstance(block, FileDraft) and not block.document:
        return {"name": block.name, "content": block.content}
    if isinstance(block, AttachmentDraft):
        return {"attachment": attachments.split_id(block.id)[1]}
    return block


def _layout(block: BlockDraft) -> Json:
    if isinstance(block, TextBlock):
        return {"text": len(block.text)}
    if isinstance(block, FileDraft):
        entry: Json = {"file": block.name, "length": len(block.content)}
        return entry | {"document": True} if block.document else entry
    if isinstance(block, AskDraft):
        return {"ask": True}
    if isinstance(block, AttachmentDraft):
        return {"attachment": block.found}
    assert_never(block)
