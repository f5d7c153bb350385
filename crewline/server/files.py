"""Writing files that are whole or absent, whenever the machine stops."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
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
            os.fsync(draft.fileno())
        Path(draft.name).replace(path)
    finally:
        Path(draft.name).unlink(missing_ok=True)
    sync_name(path)


def sync_name(path: Path) -> None:
    """Makes a rename outlast a power failure."""
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
