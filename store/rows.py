"""What the store returns. These stand in for the GraphQL types of the same names.

Each `read_*` builds one from a row of its view in migrations/rules/30_rows.sql. A field that the
API shows as an enum holds that enum's value as a plain string.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from typing import Any

from asyncpg import Record

from crewline.core.names import BOOTSTRAP_ADMIN
from crewline.core.questions import Question
from crewline.store.records import Reader, each, reader

Json = dict[str, Any]

BLOCK_SEPARATOR = "\n\n"
FILES_PATH = "/files"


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
    deserted: bool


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


@dataclass(slots=True)
class Attachment:
    id: str
    name: str
    media_type: str
    size: int
    width: int | None
    height: int | None

    @property
    def url(self) -> str:
        return f"{FILES_PATH}/{self.id}"

    @property
    def thumbnail_url(self) -> str | None:
        return None if self.width is None else f"{self.url}/thumbnail"


Block = TextBlock | FileBlock | Ask | Attachment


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
    pinned: bool
    reaction_count: int


read_account = reader(Account)
read_group = reader(Group)
read_channel = reader(Channel)
read_topic = reader(Topic)
read_ask = reader(
    Ask,
    author=read_account,
    to=each(read_account),
    questions=each(Question.of),
    answered_by=read_account,
    cancelled_by=read_account,
)


def message_reader() -> Reader[Message]:
    """For the messages of one statement, which share the objects of their authors and topics."""
    authors: dict[int, Account] = {}
    topics: dict[int, Topic] = {}

    def read(record: Record) -> Message:
        text, author_id, topic_id = record["text"], record["author_id"], record["topic_id"]
        if author_id not in authors:
            authors[author_id] = read_account(record["author"])
        if topic_id not in topics:
            topics[topic_id] = read_topic(record["topic"])
        return Message(
            id=record["id"],
            channel_id=record["channel_id"],
            position=record["position"],
            topic=topics[topic_id],
            author=authors[author_id],
            reply_to_id=record["reply_to_id"],
            state=record["state"],
            text=text,
            blocks=_laid_out(record) if record["layout"] else [TextBlock(text)] if text else [],
            created_at=record["created_at"],
            edited_at=record["edited_at"],
            pinned=record["pinned"],
            reaction_count=record["reaction_count"],
        )

    return read


def read_message(record: Record) -> Message:
    return message_reader()(record)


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


def _laid_out(message: Record) -> list[Block]:
    """A layout entry is {"text": length}, {"file": name, "length": length} or {"ask": true}.

    That of a document is a file's, with "document": true. An attachment's is
    {"attachment": {its fields}}.
    """
    blocks: list[Block] = []
    start, file_ordinals, stored_asks = 0, count(1), iter(message["asks"])
    for entry in message["layout"]:
        if "text" in entry:
            blocks.append(TextBlock(message["text"][start : start + entry["text"]]))
            start += entry["text"] + len(BLOCK_SEPARATOR)
        elif "file" in entry:
            file = FileBlock(
                message_id=message["id"],
                ordinal=next(file_ordinals),
                name=entry["file"],
                length=entry["length"],
                document="document" in entry,
            )
            blocks.append(file)
        elif "ask" in entry:
            blocks.append(read_ask(next(stored_asks)))
        elif "attachment" in entry:
            blocks.append(Attachment(**entry["attachment"]))
        else:
            raise ValueError(f"A block of an unknown kind: {sorted(entry)}")
    return blocks
