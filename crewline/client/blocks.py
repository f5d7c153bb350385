"""A message's blocks, by kind."""

from typing import TYPE_CHECKING, NamedTuple, assert_never

from crewline.client.types import (
    Ask,
    Attachment,
    BlockFileBlock,
    FileContentFileBlock,
    Message,
    MessageWithFiles,
)


class Parts(NamedTuple):
    """What a message holds beside its `text`."""

    files: list[BlockFileBlock]
    asks: list[Ask]
    attachments: list[Attachment]
    unknown: list[str]  # the kinds of the blocks that only a newer client can read


def parts_of(message: Message) -> Parts:
    parts = Parts([], [], [], [])
    for block in message["blocks"]:
        if block["type"] == "FileBlock":
            parts.files.append(block)
        elif block["type"] == "Ask":
            parts.asks.append(block)
        elif block["type"] == "Attachment":
            parts.attachments.append(block)
        elif block["type"] != "TextBlock":
            if TYPE_CHECKING:
                assert_never(block)  # a kind that is added to the schema must be handled above
            parts.unknown.append(block["type"])
    return parts


def file_contents(message: MessageWithFiles) -> list[FileContentFileBlock]:
    return [block for block in message["contents"] if block["type"] == "FileBlock"]
