"""The data folder: private to its user, and used by one process at a time."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from crewline.core.errors import StartupError

LOCK_NAME = "server.lock"
ADMIN_SOCKET_NAME = "admin.sock"


class FolderInUse(StartupError):
    pass


def make_data_folder(data_dir: Path) -> Path:
    """Makes the folder if need be, and gives its absolute path."""
    folder = data_dir.expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _make_private(folder)
        (folder / LOCK_NAME).open("a").close()
    except OSError as error:
        raise StartupError(
            f"Cannot use {folder} as the data folder: {error.strerror}."
            " Choose another with --data-dir."
        ) from error
    return folder


@contextmanager
def locked_data_folder(data_dir: Path) -> Iterator[Path]:
    """Like `make_data_folder`. The lock ends with the process."""
    folder = make_data_folder(data_dir)
    with (folder / LOCK_NAME).open("a+") as lock:
        if not try_lock(lock):
            lock.seek(0)
            raise FolderInUse(
                f"Crewline is already running on {folder} (process {lock.read() or 'unknown'})."
                " Stop it, or choose another folder with --data-dir."
            )
        lock.truncate(0)
        lock.write(str(os.getpid()))
        lock.flush()
        yield folder


def try_lock(file: IO[Any]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _make_private(folder: Path) -> None:
    if folder.stat().st_mode & 0o077 == 0:
        return
    names = {entry.name for entry in folder.iterdir()} - {"lost+found"}
    # A slip such as `--data-dir /srv` must not shut everyone else out of their files.
    if names and LOCK_NAME not in names:
        raise StartupError(
            f"{folder} holds other files, and the data folder must be closed to other users."
            " Give --data-dir a new or empty folder."
        )
    folder.chmod(0o700)
