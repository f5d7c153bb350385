"""Smaller copies of images that nobody has vouched for."""

import asyncio
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from io import SEEK_END, BytesIO
from typing import IO

from crewline.core.turns import turn

PREVIEW_TYPE = "image/webp"
MOST_BYTES = 32 * 1024 * 1024
# A small file can declare a huge image, and each decoded pixel takes up to four bytes.
MOST_PIXELS = 36_000_000
MOST_JPEG_PIXELS = 80_000_000  # a JPEG is decoded at a fraction of its size

# Only these decoders are tried. Some of Pillow's others start programs.
_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "GIF": "image/gif", "WEBP": "image/webp"}
_OPENINGS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF")
_SIDEWAYS = (5, 6, 7, 8)  # values of the EXIF orientation

# One at a time, which bounds the memory that they take.
_decoder = ThreadPoolExecutor(1, "images")


@dataclass(slots=True)
class Picture:
    media_type: str
    width: int  # of the original, as it is shown
    height: int
    preview: bytes  # upright, and without the original's metadata


async def decode(file: IO[bytes], longest_side: int, caller: Hashable) -> Picture | None:
    """None if it is no image that we decode, or is damaged or too large. Callers take turns."""
    size = file.seek(0, SEEK_END)
    file.seek(0)
    if size > MOST_BYTES or not file.read(4).startswith(_OPENINGS):
        return None  # without waiting for the decoder
    async with turn(decode, caller):
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(_decoder, _decode, file, longest_side)


def _decode(file: IO[bytes], longest_side: int) -> Picture | None:
    from PIL import ExifTags, Image, ImageOps  # most processes never need it

    file.seek(0)
    try:
        with Image.open(file, formats=list(_TYPES)) as image:
            # A camera's JPEG with a second frame is called MPO.
            media_type = _TYPES.get(image.format or "", "image/jpeg")
            width, height = image.size
            image.draft(None, (longest_side, longest_side))
            if width * height > MOST_JPEG_PIXELS or image.width * image.height > MOST_PIXELS:
                return None
            if image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS:
                width, height = height, width
            small: Image.Image = image
            if small.mode == "I;16":  # converting it would clip, not scale
                small = small.point(lambda level: level / 256)
            if small.mode not in ("RGB", "RGBA"):
                small = small.convert("RGBA" if small.has_transparency_data else "RGB")
            small.thumbnail((longest_side, longest_side))
            preview = BytesIO()
            ImageOps.exif_transpose(small).save(preview, "WEBP", quality=80, method=2)
    except Exception:  # a decoder can raise nearly anything at damaged input
        return None
    return Picture(media_type, width, height, preview.getvalue())
