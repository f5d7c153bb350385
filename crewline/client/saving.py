"""Saving to a path that a user chose."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from crewline.core.errors import invalid


@contextmanager
def saving(path: Path) -> Iterator[IO[bytes]]:
    """The path changes only once all is written, so a failure leaves no file that looks whole."""
    try:
        # A link, a device or a pipe is written to, and never replaced.
        is_special = path.is_symlink() or (path.exists() and not path.is_file())
        with path.open("wb") if is_special else _replacing(path) as file:
            yield file
    except OSError as error:
        raise invalid(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    partial = path.with_name(f".crewline-{os.urandom(6).hex()}.partial")
    try:
        with partial.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, partial)  # a private file stays private
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
