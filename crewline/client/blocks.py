"""A message's blocks, by kind."""

import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, assert_never

from crewline.client.types import (
    Ask,
    Attachment,
    BlockFileBlock,
    FileContentFileBlock,
    Message,
    MessageWithFiles,
)
from crewline.core.errors import invalid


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


def index_of_file(names: Sequence[str], wanted: str | None) -> int:
    """Of the one with this number from 1, or this name. Without either, of the only one.

    Numbers come first, or a sender could hide a file behind another that is named "2".
    """
    wanted = wanted and unicodedata.normalize("NFC", wanted.strip())
    chosen = [at for at in range(len(names)) if wanted == str(at + 1)]
    chosen = chosen or [at for at, name in enumerate(names) if wanted in (None, name)]
    if len(chosen) != 1:
        listed = ", ".join(f"{name} ({number})" for number, name in enumerate(names, 1))
        raise invalid(f"Name or number one of the message's files. It has: {listed or 'none'}.")
    return chosen[0]
