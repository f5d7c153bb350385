"""Messages and their blocks."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import ID

from crewline.core.kinds import MessageState
from crewline.core.long_text import in_thread_if_long
from crewline.core.markdown import render_html, render_html_soon
from crewline.core.names import not_negative
from crewline.schema.accounts.accounts import Account
from crewline.schema.channels import Channel, MessageType
from crewline.schema.context import Info
from crewline.schema.declare import Loaded, about, field, id_field, long_text, output, resolved
from crewline.schema.messages.asks import Ask
from crewline.schema.messages.attachments import Attachment
from crewline.schema.messages.delivery import Delivery, Receipt
from crewline.schema.topics import Topic
from crewline.store import rows
from crewline.store.channels import channels
from crewline.store.messages import delivery, inbox, messages, reactions, search

_WHOLE_FILE = 2**29  # one limit for all, so that a page's documents are loaded together
_CHARACTERS_AN_ACCOUNT = 100


@output(rows.TextBlock)
class TextBlock:
    """Markdown."""

    text: str = long_text("Exactly as sent.")

    @resolved(str, shared=True, cost=10, characters=lambda block: len(block.text))
    @staticmethod
    def html(root: rows.TextBlock) -> str | Awaitable[str]:
        """Rendered Markdown, safe to put into a page."""
        return render_html_soon(root.text)


@output(rows.FileBlock)
class FileBlock:
    """A diff, a log or other long text. It is searched; only a document is read for mentions."""

    name: str = field("A file name.")
    length: int = field("In code points.")
    document: bool = field("Whether it is Markdown prose, to be shown like the message's text.")

    @resolved(
        str,
        shared=True,
        cost=50,
        characters=lambda file, offset, limit: min(file.length - offset, limit),
    )
    @staticmethod
    def content(
        root: rows.FileBlock,
        info: Info,
        offset: Annotated[int, about("Code points to skip.")] = 0,
        limit: Annotated[int, about("Code points to return, at most.")] = 20000,
    ) -> Loaded[str]:
        """A stretch of the text."""
        stretch = not_negative(offset, "offset"), not_negative(limit, "limit")
        file = root.message_id, root.ordinal
        return info.context.load_required(messages.file_contents, file, *stretch)

    @resolved(
        str | None, shared=True, cost=100, characters=lambda file: file.length * file.document
    )
    @staticmethod
    def html(root: rows.FileBlock, info: Info) -> Loaded[str]:
        """A whole document, rendered and safe to put into a page. Null for a plain file."""
        if not root.document:
            return None
        file = root.message_id, root.ordinal
        return _rendered(info.context.load(messages.file_contents, file, 0, _WHOLE_FILE))


async def _rendered(loading: Awaitable[str | None] | None) -> str | None:
    if loading is None or (text := await loading) is None:
        return None
    return await in_thread_if_long(len(text), lambda: render_html(text))


Block = Annotated[
    TextBlock | FileBlock | Ask | Attachment,
    strawberry.union("Block", description="A part of a message."),
]


@output()
class Reaction:
    """All who reacted to a message with one emoji."""

    emoji: str = field("One emoji.")
    accounts: list[Account] = field("In the order that they reacted.", metadata={"size": 2})


@output(row_cost=20)
class Message:
    """A post in a channel's topic."""

    id: ID = id_field()
    channel_id: ID = field("Its channel.")
    position: int = field("1, 2, 3 ... in the order of its channel.")
    topic: Topic = field("Its topic.")
    author: Account = field("Who wrote it.")
    state: MessageState = field("Whether it is still growing, complete or deleted.")
    text: str = long_text("The text blocks, joined by blank lines.")
    blocks: list[Block] = field("Its parts in order. A tombstone has none.", metadata={"size": 1})
    created_at: datetime = field("When it was posted.")
    edited_at: datetime | None = field("When its author last edited it.")
    pinned: bool = field("Whether it is among its channel's pins.")

    @resolved(Channel, shared=True)
    @staticmethod
    def channel(root: rows.Message, info: Info) -> Loaded[rows.Channel]:
        """Where it was posted."""
        return info.context.load_required(channels.lookup.visible, root.channel_id)

    @resolved(MessageType | None, shared=True)
    @staticmethod
    def reply_to(root: rows.Message, info: Info) -> Loaded[rows.Message]:
        """The message that it answers, which is in the same topic unless one was moved."""
        return info.context.load(messages.lookup.visible, root.reply_to_id)

    @resolved(
        list[Reaction],
        name="reactions",
        shared=True,
        size=1,
        characters=lambda message: message.reaction_count * _CHARACTERS_AN_ACCOUNT,
    )
    @staticmethod
    def reaction_list(
        root: rows.Message, info: Info
    ) -> list[reactions.Reaction] | Loaded[list[reactions.Reaction]]:
        """By emoji, the oldest first."""
        return info.context.load(reactions.of_messages, root.id) if root.reaction_count else []

    @resolved(list[Receipt] | None, size=5)
    @staticmethod
    def receipts(root: rows.Message, info: Info) -> Loaded[list[inbox.Receipt]]:
        """Who was told of it, and who has acknowledged. Null unless the caller wrote it."""
        return info.context.load(inbox.receipts, root.id)

    @resolved(Delivery | None, name="delivery", cost=10)
    @staticmethod
    def delivery_report(root: rows.Message, info: Info) -> Loaded[delivery.Delivery]:
        """Who was told of it and who was not. Null unless the caller wrote it."""
        own = root.author.id == info.context.caller.id
        return info.context.load(delivery.of_messages, root.id) if own else None


def _file_characters(message: rows.Message) -> int:
    return sum(block.length for block in message.blocks if isinstance(block, rows.FileBlock))


@output(row_cost=20)
class SearchHit:
    """A message that matched."""

    message: Message = field("The message.")

    @resolved(list[str], characters=lambda hit: _file_characters(hit.message) // 4)
    @staticmethod
    def highlights(root: search.SearchHit, info: Info) -> list[str] | Awaitable[list[str]]:
        """The words that matched, as they stand in it."""

        async def read_file(block: rows.FileBlock) -> str:
            file = block.message_id, block.ordinal
            loading = info.context.load(messages.file_contents, file, 0, _WHOLE_FILE)
            return (loading and await loading) or ""

        return root.highlights(read_file)
