"""A message before it is posted."""

import os
import re

from crewline.client.types import (
    AskInput,
    BlockInput,
    ChannelName,
    FileInput,
    Limits,
    PostMessageInput,
)
from crewline.client.uploads import Body
from crewline.core.errors import invalid
from crewline.core.text_kinds import looks_like_diff, strip_terminal_codes

DOCUMENT_NAME = "message.md"
DIFF_NAME = "changes.diff"


class Draft:
    def __init__(
        self, channel: ChannelName, topic: str | None = None, reply_to: str | None = None
    ) -> None:
        self.channel = channel
        self.topic = topic
        self.reply_to = reply_to
        self.text = ""
        self.files: list[FileInput] = []
        self.uploads: list[Body] = []  # `post` adds each to `attachment_ids`
        self.uploaded = 0  # how many of them it has added
        self.attachment_ids: list[str] = []
        self.ask: AskInput | None = None
        self.key = new_key()  # the idempotency key, unless the caller has its own
        self.warnings: list[str] = []  # about what was given, but is not in the post

    @property
    def waiting_uploads(self) -> list[Body]:
        return self.uploads[self.uploaded :]

    def write(self, text: str, limits: Limits) -> None:
        """Text past the limit goes whole as a document, or as a plain file if it is a diff."""
        if len(text) <= limits["maxMessageCharacters"] or text.isspace():
            self.text = text
            return
        if (size := len(text.encode(errors="replace"))) > (most := limits["maxFileBytes"]):
            raise invalid(
                f"The text has {size:,} bytes, and a message takes {most:,}. Nothing was sent."
                " Send the part that matters, or attach the whole, as `crewline send --file` does."
            )
        document: FileInput = {"name": DOCUMENT_NAME, "content": text, "document": True}
        self.files.insert(0, diff_file(text) if looks_like_diff(text) else document)

    def add_text_file(self, file: FileInput, limits: Limits) -> bool:
        """As a file block, which is searched. False if the message has no room left for that."""
        size = sum(len(one["content"].encode(errors="replace")) for one in (*self.files, file))
        if fits := size <= limits["maxFileBytes"]:
            self.files.append(file)
        return fits

    def require_room(self, limits: Limits) -> None:
        """Before the uploads, which would cost tokens and quota for nothing."""
        others = [self.text.strip(), *self.files, *self.attachment_ids, self.ask]
        count = sum(map(bool, others)) + len(self.waiting_uploads)
        if count > limits["maxBlocks"]:
            raise invalid(
                f"A message holds {limits['maxBlocks']} parts, counting its text and each file, and"
                f" this has {count}. Nothing was sent. Send several messages, or one archive."
            )

    def as_input(self, key: str) -> PostMessageInput:
        return {**self.destination(), "blocks": self.blocks(), "idempotencyKey": key}

    def destination(self) -> PostMessageInput:
        return {"channelId": self.channel["id"], "topic": self.topic, "replyTo": self.reply_to}

    def blocks(self) -> list[BlockInput]:
        blocks: list[BlockInput] = [{"file": file} for file in self.files]
        blocks += [{"attachment": one} for one in self.attachment_ids]
        if self.ask:
            blocks.append({"ask": self.ask})
        # Blank text on its own is left for the server to refuse.
        return [{"text": self.text}, *blocks] if self.text.strip() or not blocks else blocks


def diff_file(diff: str) -> FileInput:
    """Without git's colours, which open its lines. Codes inside a plain diff are its content."""
    is_coloured = re.search(r"^\x1b\[", diff, re.MULTILINE)
    return {"name": DIFF_NAME, "content": strip_terminal_codes(diff) if is_coloured else diff}


def new_key() -> str:
    """An idempotency key that no other post has."""
    return os.urandom(16).hex()
