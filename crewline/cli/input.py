"""Bytes from files and standard input, as text."""

import os
import stat
import sys
from contextlib import suppress

from crewline.core.errors import invalid


def decoded(content: bytes, source: str) -> str:
    """Decodes UTF-8, keeping any byte order mark and the line ends. Refuses anything else."""
    try:
        if b"\0" not in content:
            return content.decode()
        cause = "it holds NUL bytes, as UTF-16 and binary files do"
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        cause = f"line {line} has the byte 0x{content[error.start]:02X}"
    raise invalid(
        f"{source} is not UTF-8 text: {cause}. Nothing was sent. Convert it with iconv, or to keep"
        " its bytes, attach it with --file."
    )


def plain(text: str) -> str:
    """Without a byte order mark, Windows line ends or a final line end."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\r\n")


def has_unread_input() -> bool:
    """Whether standard input is a pipe, or a file with more to read."""
    with suppress(OSError, AttributeError):
        descriptor = sys.stdin.fileno()
        found = os.fstat(descriptor)
        if stat.S_ISREG(found.st_mode):
            return os.lseek(descriptor, 0, os.SEEK_CUR) < found.st_size
        return stat.S_ISFIFO(found.st_mode)
    return False
