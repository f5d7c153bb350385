"""Bytes that are about to be uploaded."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BytesIO, TextIOBase
from typing import IO, NamedTuple, TypedDict, cast

from crewline.core.errors import invalid
from crewline.core.sizes import in_units

# A file is read from where it stands, to its end.
Source = bytes | bytearray | os.PathLike[str] | IO[bytes]

_PIECE_BYTES = 256 * 1024


class Uploaded(TypedDict):
    """The server's reply to an upload."""

    id: str
    name: str
    mediaType: str
    size: int


class Body(NamedTuple):
    """A stretch of a file that can be sent again and again. A log may grow meanwhile."""

    name: str
    file: IO[bytes]
    start: int
    size: int

    def pieces(self) -> Iterator[bytes]:
        self.file.seek(self.start)
        left = self.size
        while left:
            if not (piece := self.file.read(min(left, _PIECE_BYTES))):
                raise invalid(f"{self.name} shrank while it was being sent. Nothing was posted.")
            left -= len(piece)
            yield piece


@contextmanager
def opened(name: str, source: Source, most: int) -> Iterator[Body]:
    """Refuses more than `most` bytes. What can be read only once is copied to a temporary file."""
    if isinstance(cast(object, source), str | TextIOBase):
        raise invalid(
            f'Give {name} as bytes, a Path, or a file opened with "rb". Nothing was sent.'
        )
    with ExitStack() as stack:
        try:
            if isinstance(source, os.PathLike):
                source = stack.enter_context(open(source, "rb"))  # noqa: PTH123
            file = BytesIO(source) if isinstance(source, bytes | bytearray) else source
            if not _has_a_size(file):
                file = stack.enter_context(_copy_of(file, most + 1))
            start = file.tell()
            size = file.seek(0, os.SEEK_END) - start
        except OSError as error:
            raise invalid(f"Cannot read {error.filename or name}: {error.strerror}.") from None
        if size > most:
            raise invalid(
                f"{name} is larger than the {in_units(most)} ({most:,} bytes) that this server"
                " takes. Nothing was sent. Compress it, or send the part that matters."
            )
        yield Body(name, file, start, size)


def _has_a_size(file: IO[bytes]) -> bool:
    """Pipes and devices have none, and the files under /proc claim to be empty."""
    try:
        found = os.fstat(file.fileno())
    except OSError:  # it is in memory
        return file.seekable()
    return stat.S_ISREG(found.st_mode) and found.st_size > 0 and file.seekable()


@contextmanager
def _copy_of(file: IO[bytes], most: int) -> Iterator[IO[bytes]]:
    from tempfile import SpooledTemporaryFile  # few commands need it

    with SpooledTemporaryFile(4 * _PIECE_BYTES) as copy:
        while piece := file.read(min(_PIECE_BYTES, most - copy.tell())):
            copy.write(piece)
        copy.seek(0)
        yield copy
