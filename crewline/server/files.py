"""Writing files that are whole or absent, whenever the machine stops."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """It has mode 0600 from its first byte, and gets its name only once it is on the disk."""
    draft = NamedTemporaryFile(  # noqa: SIM115  # closed below, but renamed and not deleted
        dir=path.parent, prefix=".crewline-", suffix=".partial", delete=False
    )
    try:
        with draft:
            yield draft
            draft.flush()
            _sync(draft.fileno())
        Path(draft.name).replace(path)
    finally:
        Path(draft.name).unlink(missing_ok=True)
    sync_name(path)


def sync_name(path: Path) -> None:
    """Makes a rename outlast a power failure."""
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        _sync(folder)
    finally:
        os.close(folder)


def _sync(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":  # where that reaches only the drive's cache
        with suppress(OSError):  # a network share may have no such cache to flush
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
