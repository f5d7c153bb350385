"""Messages and their blocks."""

from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import ID

from crewline.core.kinds import InboxReason, MessageState, ReceiptState
from crewline.core.markdown import render_html
from crewline.core.names import not_negative
from crewline.schema.accounts import Account
from crewline.schema.asks import Ask
from crewline.schema.channels import Channel, MessageType, Topic
from crewline.schema.context import Info
from crewline.schema.declare import Loaded, about, field, id_field, output, resolved
from crewline.store import channels, inbox, messages, rows


@output(rows.TextBlock)
class TextBlock:
    """Markdown."""

    text: str = field("Exactly as sent.")

    @resolved(str, shared=True, cost=10)
    @staticmethod
    def html(root: rows.TextBlock) -> str:
        """Rendered Markdown, safe to put into a page."""
        return render_html(root.text)


@output(rows.FileBlock)
class FileBlock:
    """A diff, a log or other long text. It is neither searched nor read for mentions."""

    name: str = field("A file name.")
    length: int = field("In code points.")

    @resolved(str, shared=True, cost=50)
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


Block = Annotated[
    TextBlock | FileBlock | Ask, strawberry.union("Block", description="A part of a message.")
]


@output()
class Receipt:
    """One inbox item that a message caused."""

    account: Account = field("Who was told.")
    reason: InboxReason = field("Why.")
    state: ReceiptState = field("What has become of the item.")
    acknowledged_at: datetime | None = field("When it was acknowledged.")


@output()
class Message:
    """A post in a channel's topic."""

    id: ID = id_field()
    channel_id: ID = field("Its channel.")
    position: int = field("1, 2, 3 ... in the order of its channel.")
    topic: Topic = field("Its topic.")
    author: Account = field("Who wrote it.")
    state: MessageState = field("Whether it is still growing, complete or deleted.")
    text: str = field("The text blocks, joined by blank lines.")
    blocks: list[Block] = field("Its parts in order. A tombstone has none.", metadata={"size": 1})
    created_at: datetime = field("When it was posted.")
    edited_at: datetime | None = field("When its author last edited it.")

    @resolved(Channel, shared=True)
    @staticmethod
    def channel(root: rows.Message, info: Info) -> Loaded[rows.Channel]:
        """Where it was posted."""
        return info.context.load_required(channels.lookup.visible, root.channel_id)

    @resolved(MessageType | None, shared=True)
    @staticmethod
    def reply_to(root: rows.Message, info: Info) -> Loaded[rows.Message]:
        """The message that it answers, which is in the same topic."""
        return info.context.load(messages.lookup.visible, root.reply_to_id)

    @resolved(list[Receipt] | None, size=5)
    @staticmethod
    def receipts(root: rows.Message, info: Info) -> Loaded[list[inbox.Receipt]]:
        """Who was told of it, and who has acknowledged. Null unless the caller wrote it."""
        return info.context.load(inbox.receipts, root.id)


@output()
class SearchHit:
    """A message that matched."""

    message: Message = field("The message.")
    highlights: list[str] = field("The words that matched, as they stand in it.")
