"""Reaching a Unix socket in a folder whose path is too long for a socket address."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

MAX_ADDRESS_BYTES = 103  # macOS's limit; Linux allows four more


@contextmanager
def connectable(socket_path: Path) -> Iterator[Path]:
    """A path to bind or connect to: the socket's own if it fits, and otherwise a short alias."""
    if len(os.fsencode(socket_path)) <= MAX_ADDRESS_BYTES:
        yield socket_path
    else:
        with short_alias(socket_path.parent) as folder:
            yield folder / socket_path.name


@contextmanager
def short_alias(folder: Path) -> Iterator[Path]:
    """A short, plain link to the folder, which only this user can follow."""
    # Not $TMPDIR, which may be long itself.
    with TemporaryDirectory(prefix="crewline-", dir="/tmp") as private:
        alias = Path(private, "data")
        alias.symlink_to(folder.absolute())
        held = os.open(private, os.O_RDONLY)
        try:
            # systemd-tmpfiles leaves a locked folder alone, however old it is.
            fcntl.flock(held, fcntl.LOCK_SH)
            yield alias
        finally:
            os.close(held)
