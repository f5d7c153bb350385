"""What a post is made of, and the checks on it that need no data."""

import strawberry
from strawberry import ID

from crewline.core.errors import invalid
from crewline.core.names import (
    DEFAULT_TOPIC,
    at_most,
    clean_name,
    clean_optional_name,
    message_text,
    parse_id,
    parse_optional_id,
    within,
)
from crewline.core.settings import Settings
from crewline.schema.declare import field, input_type
from crewline.schema.messages.asks import AskInput
from crewline.store.messages.posting import AskDraft, AttachmentDraft, BlockDraft, Draft, FileDraft
from crewline.store.messages.streaming import Piece
from crewline.store.rows import TextBlock


@input_type
class FileInput:
    """Long text, such as a diff or a log."""

    name: str = field("Up to 255 characters.")
    content: str = field("The files of a message hold up to 512 KiB together.")
    document: bool = field(
        "Prose past the limit of `text`: shown as Markdown, and read for mentions.", default=False
    )

    def cleaned(self) -> FileDraft:
        if self.document and not self.content.strip():
            raise invalid("A document's content must not be blank.")
        return FileDraft(clean_name(self.name, "A file's name", 255), self.content, self.document)


@strawberry.input(one_of=True, description="One part of a message.")
class BlockInput:
    text: strawberry.Maybe[str] = field("Markdown.")
    file: strawberry.Maybe[FileInput] = field("Long text.")
    ask: strawberry.Maybe[AskInput] = field("Questions.")
    attachment: strawberry.Maybe[ID] = field("The `id` that your `POST /files` returned.")

    def cleaned(self, settings: Settings) -> BlockDraft:
        if self.file:
            return self.file.value.cleaned()
        if self.ask:
            return self.ask.value.cleaned(settings)
        if self.attachment:
            return AttachmentDraft(self.attachment.value.strip())
        text = self.text.value if self.text else ""
        return TextBlock(message_text(text, "text", settings.max_message_characters))


@input_type
class PostMessageInput:
    """A new message. Give `text` or `blocks`."""

    channel_id: ID = field("Where to post.")
    topic: str | None = field("Made on first use. By default `general`.", default=None)
    reply_to: ID | None = field("A message of the channel, whose topic this takes.", default=None)
    text: str | None = field("Markdown of up to 4,000 characters.", default=None)
    blocks: list[BlockInput] | None = field("Up to 20 parts.", default=None)
    streaming: bool = field("For agents: go on with `streamMessage`.", default=False)
    idempotency_key: str | None = field(
        "The author's own, up to 256 characters. A repeat returns the first message, for free.",
        default=None,
    )

    def cleaned(self, settings: Settings) -> Draft:
        if self.text is not None and self.blocks:
            raise invalid("Give text or blocks, not both.")
        blocks: list[BlockDraft]
        if self.blocks:
            at_most(self.blocks, "blocks", settings.max_blocks)
            blocks = [block.cleaned(settings) for block in self.blocks]
            _check_totals(blocks, settings)
        else:
            check = within if self.streaming else message_text
            blocks = [TextBlock(check(self.text or "", "text", settings.max_message_characters))]
        if self.streaming and (len(blocks) > 1 or not isinstance(blocks[0], TextBlock)):
            raise invalid("A streaming message holds one text, and no other blocks.")
        key = self.idempotency_key
        return Draft(
            parse_id(self.channel_id),
            clean_optional_name(self.topic, "topic", 64) or DEFAULT_TOPIC,
            parse_optional_id(self.reply_to),
            blocks,
            self.streaming,
            None if key is None else message_text(key, "idempotencyKey", 256),
        )


def _check_totals(blocks: list[BlockDraft], settings: Settings) -> None:
    texts = [block.text for block in blocks if isinstance(block, TextBlock)]
    within("".join(texts), "The text of all blocks", settings.max_message_characters)

    size = sum(len(block.content.encode()) for block in blocks if isinstance(block, FileDraft))
    if size > settings.max_file_bytes:
        raise invalid(f"The files hold {size:,} bytes; the limit is {settings.max_file_bytes:,}.")

    attached = [block.id for block in blocks if isinstance(block, AttachmentDraft)]
    if len(set(attached)) < len(attached):
        raise invalid("An attachment is given twice.")

    asked = [one for block in blocks if isinstance(block, AskDraft) for one in block.questions]
    wording = [text for question in asked for text in question.texts()]
    wording += [option.description or "" for question in asked for option in question.options]
    within("".join(wording), "The text of all questions and options", settings.max_ask_characters)


@input_type
class StreamMessageInput:
    """The next step of a streaming message."""

    id: ID = field("The message.")
    append: str | None = field("Text to add.", default=None)
    at: int | None = field("The length before `append`: it makes a repeat harmless.", default=None)
    replace: str | None = field("The whole new text.", default=None)
    done: bool = field("Publishes it, after any `append` or `replace`.", default=False)
    cancel: bool = field("Deletes it.", default=False)

    def cleaned(self) -> Piece:
        changes_text = self.append is not None or self.replace is not None
        if self.append is not None and self.replace is not None:
            raise invalid("Give append or replace, not both.")
        if self.at is not None and (self.append is None or self.at < 0):
            raise invalid("at goes with append, and must not be negative.")
        if self.cancel == (changes_text or self.done):
            raise invalid("Give append, replace or done, or else cancel alone.")
        return Piece(self.append, self.at, self.replace, self.done, self.cancel)
