"""Whether the database's disk is full."""

import logging
import shutil
from math import inf
from pathlib import Path
from time import monotonic

logger = logging.getLogger(__name__)

DISK_FULL = "The database's disk is full."
# Only a write can tell whether another machine's disk has room again, and a server that is not
# ready is sent none. So a failure counts for this long.
REMEMBER_SECONDS = 30
_LOG_AGAIN_AFTER_SECONDS = 600  # without a sign of it
_WAL_SEGMENT_BYTES = 16 * 1024 * 1024


def is_out_of_space(folder: Path) -> bool:
    """PostgreSQL stops altogether when it cannot make the next file of its write-ahead log."""
    try:
        return shutil.disk_usage(folder).free < _WAL_SEGMENT_BYTES
    except OSError:
        return False


class Disk:
    def __init__(self, folder: Path | None) -> None:
        """`folder` is that of the embedded PostgreSQL. Another is known only by its errors."""
        self._folder = folder
        self._failed_at = self._seen_full_at = -inf

    def note_failed_write(self) -> None:
        # A disk that can be measured shows by itself when it has room again.
        if not (self._folder and is_out_of_space(self._folder)):
            self._failed_at = monotonic()
        self.check_full()

    def check_full(self) -> bool:
        """Logs it when the disk has newly filled."""
        now = monotonic()
        failed_lately = now - self._failed_at < REMEMBER_SECONDS
        if not (failed_lately or (self._folder and is_out_of_space(self._folder))):
            return False
        if now - self._seen_full_at > _LOG_AGAIN_AFTER_SECONDS:
            logger.error("%s Writes fail until space is freed on it.", DISK_FULL)
        self._seen_full_at = now
        return True
