"""Names, handles, ids and short texts as people type them, made into what is stored."""

import re
import unicodedata
from collections.abc import Iterable, Sized

import regex

from crewline.core.errors import invalid

DEFAULT_TOPIC = "general"
BOOTSTRAP_ADMIN = "admin"
NO_SUCH_ID = -1

_HANDLE = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,62}[A-Za-z0-9])?")
_RESERVED_HANDLES = {"everyone", "here"}
_ID = re.compile(r"[1-9][0-9]{0,17}")
# Controls, line breaks and direction overrides: they would let a name pose as other text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# Normalising takes time with the square of a run of combining marks. No name holds one this long.
_PILE_OF_MARKS = regex.compile(r"(\p{M}{128})\p{M}+")
_LONGEST_DECOMPOSITION = 4
_FORGE_REF = re.compile(r"[\w.-]{1,100}/[\w.-]{1,100}#[1-9]\d{0,8}", re.ASCII)
_TRACKER_KEY = re.compile(r"[A-Za-z]\w{0,31}-\d{1,9}", re.ASCII)


def parse_id(text: str) -> int:
    """A malformed id becomes one that is never found, so both get the same reply."""
    text = text.strip()
    return int(text) if _ID.fullmatch(text) else NO_SUCH_ID


def parse_optional_id(text: str | None) -> int | None:
    return None if text is None else parse_id(text)


def fold(text: str) -> str:
    """The form in which names are compared."""
    if text.isascii():
        return text.strip().lower()
    text = _PILE_OF_MARKS.sub(r"\1", text.strip())
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def within(text: str, field: str, limit: int) -> str:
    if len(text) > limit:
        raise invalid(f"{field} has {len(text):,} characters; the limit is {limit:,}.")
    return text


def at_most(items: Sized, field: str, limit: int) -> None:
    if len(items) > limit:
        raise invalid(f"{field} has {len(items):,} entries; the limit is {limit:,}.")


def not_negative(number: int, field: str) -> int:
    if number < 0:
        raise invalid(f"{field} must not be negative.")
    return number


def clean_name(text: str, field: str, limit: int = 64) -> str:
    name = text.strip()
    if len(name) <= limit * _LONGEST_DECOMPOSITION:  # anything longer cannot come to fit
        name = unicodedata.normalize("NFC", name)
    if not name:
        raise invalid(f"{field} must have 1 to {limit} characters; it is blank.")
    if _UNPRINTABLE.search(name):
        raise invalid(f"{field} must be one line, with no control characters.")
    return within(name, field, limit)


def as_name(text: str) -> str:
    """For a name that nobody typed, such as a file's, and that `clean_name` must not refuse."""
    return _UNPRINTABLE.sub("_", text).strip() or "_"


def clean_optional_name(text: str | None, field: str, limit: int = 128) -> str | None:
    return clean_name(text, field, limit) if text and text.strip() else None


def clean_note(text: str | None, field: str, limit: int) -> str | None:
    """Free text that may span lines. Blank is None."""
    return within(text.strip(), field, limit) or None if text else None


def message_text(text: str, field: str, limit: int) -> str:
    """Kept exactly as sent."""
    if not text or text.isspace():
        raise invalid(f"{field} must not be blank.")
    return within(text, field, limit)


def clean_handle(text: str, field: str = "handle") -> str:
    handle = text.strip().removeprefix("@")
    if not _HANDLE.fullmatch(handle):
        raise invalid(
            f"{field} must be 1 to 64 ASCII letters, digits, '-', '_' or '.', "
            "and start and end with a letter or digit."
        )
    if ".." in handle:
        raise invalid(f"{field} must not hold two dots in a row, where a mention ends.")
    if handle.lower() in _RESERVED_HANDLES:
        raise invalid(f"{field} {handle!r} is reserved for mentions; choose another.")
    return handle


def handle_key(text: str) -> str:
    """What a handle is looked up by. It is cut short, since errors repeat it."""
    return text.strip().removeprefix("@").lower()[:65]


def handle_keys(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(map(handle_key, texts)))


def clean_ref(text: str | None, field: str) -> str | None:
    """`owner/repo#12` in lower case, or a tracker key in upper case. Blank is None."""
    ref = (text or "").strip()
    if not ref:
        return None
    if _FORGE_REF.fullmatch(ref):
        return ref.lower()
    if _TRACKER_KEY.fullmatch(ref):
        return ref.upper()
    raise invalid(f"{field} must look like owner/repo#12 or ENG-42.")
