"""A place in the log, and the cursor that names it."""

from typing import NamedTuple

from crewline.core.cursors import decode_cursor, encode_cursor

CURSOR_NAME = "e"


class LogPosition(NamedTuple):
    """The tag tells it from the same number in another history."""

    number: int
    tag: int

    @staticmethod
    def of(cursor: str) -> "LogPosition":
        return LogPosition(*decode_cursor(CURSOR_NAME, cursor, (int, int)))

    @property
    def cursor(self) -> str:
        return encode_cursor(CURSOR_NAME, self)
