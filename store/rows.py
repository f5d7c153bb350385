"""What the store returns. These stand in for the GraphQL types of the same names.

Fields follow the columns of the views in migrations/rules/30_rows.sql. A field that the API
shows as an enum holds that enum's value as a plain string.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from typing import Any

from crewline.core.names import BOOTSTRAP_ADMIN
from crewline.core.questions import Question

Json = dict[str, Any]
Columns = Iterable[Any]

BLOCK_SEPARATOR = "\n\n"


@dataclass(slots=True)
class Account:
    id: int
    handle: str
    display_name: str
    kind: str
    owner_id: int | None
    retired_at: datetime | None

    @property
    def built_in(self) -> bool:
        return self.handle == BOOTSTRAP_ADMIN


@dataclass(slots=True)
class Group:
    id: int
    organization_id: int
    name: str
    ref: str
    visibility: str
    owner_id: int
    parent_id: int | None


@dataclass(slots=True)
class Channel:
    id: int
    organization_id: int
    name: str
    display_name: str | None
    kind: str
    access: str
    membership: str
    group_id: int | None
    anchor_id: int | None
    created_by_id: int | None
    created_at: datetime
    archived: bool


@dataclass(slots=True)
class Topic:
    id: int
    channel_id: int
    name: str
    archived: bool


@dataclass(slots=True)
class Ask:
    id: int
    message_id: int
    channel_id: int
    author: Account
    to: list[Account]
    state: str
    questions: list[Question]
    ref: str | None
    created_at: datetime
    expires_at: datetime | None
    answered_by: Account | None
    answered_at: datetime | None
    cancel_reason: str | None
    cancelled_by: Account | None
    mirror_state: str
    mirror_url: str | None

    @staticmethod
    def of(columns: Columns) -> "Ask":
        ask: Any = Ask(*columns)
        ask.author = Account(*ask.author)
        ask.to = [Account(*named) for named in ask.to]
        ask.questions = [Question.of(question) for question in ask.questions]
        ask.answered_by = ask.answered_by and Account(*ask.answered_by)
        ask.cancelled_by = ask.cancelled_by and Account(*ask.cancelled_by)
        return ask  # type: ignore[no-any-return]


@dataclass(slots=True)
class TextBlock:
    text: str


@dataclass(slots=True)
class FileBlock:
    message_id: int
    ordinal: int
    name: str
    length: int
    document: bool


Block = TextBlock | FileBlock | Ask


@dataclass(slots=True)
class Message:
    id: int
    channel_id: int
    position: int
    topic: Topic
    author: Account
    reply_to_id: int | None
    state: str
    text: str
    blocks: list[Block]
    created_at: datetime
    edited_at: datetime | None

    @staticmethod
    def of(columns: Columns) -> "Message":
        id, channel, place, topic, author, reply, state, text, layout, asks, made, edited, _ = (
            columns
        )
        blocks: list[Block]
        if layout is None:
            blocks = [TextBlock(text)] if text else []
        else:
            blocks = _laid_out(id, layout, text, asks)
        topic, author = Topic(*topic), Account(*author)
        return Message(id, channel, place, topic, author, reply, state, text, blocks, made, edited)


def searched_texts(blocks: Sequence[object], file_contents: Iterable[str] = ()) -> list[str]:
    """All that search finds in a message. Stored blocks do not hold their files' contents."""
    file_names = [name for block in blocks if (name := getattr(block, "name", None))]
    return [*written_texts(blocks), *file_names, *file_contents]


def written_texts(blocks: Iterable[object]) -> list[str]:
    """The text blocks, questions and answers among a message's blocks, stored or drafted."""
    texts = []
    for block in blocks:
        if isinstance(block, TextBlock):
            texts.append(block.text)
        for question in getattr(block, "questions", ()):
            texts += question.texts()
    return texts


def _laid_out(message_id: int, layout: list[Json], text: str, asks: list[Columns]) -> list[Block]:
    """A layout entry is {"text": length}, {"file": name, "length": length} or {"ask": true}.

    That of a document is a file's, with "document": true.
    """
    blocks: list[Block] = []
    start, file_ordinals, stored_asks = 0, count(1), iter(asks)
    for entry in layout:
        if "text" in entry:
            blocks.append(TextBlock(text[start : start + entry["text"]]))
            start += entry["text"] + len(BLOCK_SEPARATOR)
        elif "file" in entry:
            file = entry["file"], entry["length"], "document" in entry
            blocks.append(FileBlock(message_id, next(file_ordinals), *file))
        else:
            blocks.append(Ask.of(next(stored_asks)))
    return blocks
