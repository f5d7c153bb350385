"""Attachments for a model: it gets an image as an image and text in parts, and sends long text."""

import codecs
import hashlib
from dataclasses import dataclass
from io import BytesIO

from crewline.client.asynchronous.client import AsyncClient
from crewline.client.blocks import index_of_file
from crewline.client.drafts import Draft
from crewline.client.requests import Json
from crewline.client.types import Attachment, Message
from crewline.client.uploads import Body
from crewline.core import images
from crewline.core.errors import invalid
from crewline.core.media_types import SAMPLE_BYTES, text_encoding
from crewline.core.text_kinds import strip_colours
from crewline.core.turns import turn
from crewline.presentation import messages
from crewline.presentation.accounts import author

IMAGES = "images"  # in a tool's reply, which the transport sends as content of their own
PART_BYTES = 20_000
MOST_OPENED = 4
# Models' services refuse larger images, or scale them down themselves.
_LONGEST_SIDE = 1_568
_MOST_IMAGE_BYTES = 1024 * 1024
_CAPTION_CHARACTERS = 500


@dataclass(slots=True)
class Image:
    content: bytes
    media_type: str


def attach_text(draft: Draft, text: str) -> None:
    """For more than a message holds. Its first line can say what it is, and mention someone."""
    content = text.encode(errors="replace")
    # Named by its bytes, so that a repeated call is known before it uploads anything.
    name = f"text-{hashlib.sha256(content).hexdigest()[:12]}.txt"
    draft.uploads.append(Body(name, BytesIO(content), 0, len(content)))
    first_line = text.lstrip().partition("\n")[0].replace("\0", "").rstrip()
    draft.text = first_line if len(first_line) <= _CAPTION_CHARACTERS else ""
    draft.warnings.append(
        f"The text is too long for a message, so all of it is attached as {name}. Only a short"
        " first line is shown, searched and read for mentions."
    )


async def open_all(client: AsyncClient, message: Message, offset: int) -> Json:
    """What to add to a message that is read. The first few are opened, and the rest are named."""
    listed = client.attachments.of(message)
    pictures: list[Image] = []
    shown = [
        await _opened(client, one, offset, pictures)
        if number <= MOST_OPENED and not (offset and one["width"])
        else messages.attachment(one) | {"note": f"To open it, give attachment={number}."}
        for number, one in enumerate(listed, 1)
    ]
    return {"attachments": shown, IMAGES: pictures} if shown else {}


async def open_one(client: AsyncClient, message: Message, wanted: str, offset: int) -> Json:
    if not (listed := client.attachments.of(message)):
        raise invalid("The message has no attachments. To read its files, leave attachment out.")
    pictures: list[Image] = []
    chosen = listed[index_of_file([one["name"] for one in listed], wanted)]
    shown = await _opened(client, chosen, offset, pictures)
    return {
        "id": message["id"],
        **author(message["author"]),
        "attachments": [shown],
        IMAGES: pictures,
    }


async def _opened(client: AsyncClient, one: Attachment, offset: int, pictures: list[Image]) -> Json:
    shown = messages.attachment(one)
    if one["width"] and (image := await _image(client, one)):
        pictures.append(image)
        return shown | {"image": len(pictures)}
    if encoding := text_encoding(await client.attachments.read(one, 0, SAMPLE_BYTES)):
        return shown | await _part(client, one, encoding, offset)
    return shown | {"note": "It is neither text nor an image. Save it with `crewline file`."}


async def _image(client: AsyncClient, one: Attachment) -> Image | None:
    side = max(one["width"] or 0, one["height"] or 0)
    if side <= _LONGEST_SIDE and one["size"] <= _MOST_IMAGE_BYTES:
        return Image(await client.attachments.read(one), one["mediaType"])
    # One original in memory at a time, since a whole fleet may be woken by the same photo.
    caller = (await client.accounts.me())["account"]["handle"]
    async with turn(_image, caller), turn(_image):
        content = BytesIO(await client.attachments.read(one))
        smaller = await images.decode(content, _LONGEST_SIDE, caller)
    return Image(smaller.preview, images.PREVIEW_TYPE) if smaller else None


async def _part(client: AsyncClient, one: Attachment, encoding: str, offset: int) -> Json:
    """Offsets are in bytes. A part ends between characters, so that the parts add up."""
    start = max(one["size"] + offset, 0) if offset < 0 else offset
    start -= start % 2 if encoding.startswith("utf-16") else 0
    content = await client.attachments.read(one, start, start + PART_BYTES)
    end = start + len(content)
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    text = strip_colours(decoder.decode(content, final=end >= one["size"]))
    rest = {"next_offset": end - len(decoder.getstate()[0])} if end < one["size"] else {}
    return {"content": text} | rest
