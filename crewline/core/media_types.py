"""What kind of file something is, by its name and its first bytes."""

import codecs
from functools import cache
from mimetypes import MimeTypes
from pathlib import PurePosixPath

SAMPLE_BYTES = 8 * 1024
_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_TEXT_CONTROLS = b"\a\b\t\n\v\f\r\x1b"
_OTHER_CONTROLS = frozenset(range(32)) - frozenset(_TEXT_CONTROLS)


def guess_media_type(name: str, opening: bytes) -> str:
    if named := _types_by_suffix().get(PurePosixPath(name).suffix.lower()):
        return named
    return "text/plain" if text_encoding(opening) else "application/octet-stream"


def text_encoding(opening: bytes) -> str | None:
    """The codec to read a file with, or None if it does not begin like text."""
    if opening.startswith(_UTF_16_MARKS):
        return "utf-16-le" if opening.startswith(codecs.BOM_UTF16_LE) else "utf-16-be"
    # A terminal's log holds a few, such as the one in `tput sgr0`. Of random bytes, 9% are such.
    odd = sum(map(opening.count, _OTHER_CONTROLS))
    return "utf-8" if b"\0" not in opening and odd <= len(opening) // 25 else None


@cache
def _types_by_suffix() -> dict[str, str]:
    """Python's own table, without the machine's, so that all servers agree."""
    return MimeTypes().types_map[True]
