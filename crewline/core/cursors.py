"""Opaque cursors: the name of a list, and a place in it."""

import base64
from collections.abc import Sequence
from typing import Any

import orjson

from crewline.core.errors import invalid


def encode_cursor(list_name: str, place: Sequence[int | str]) -> str:
    return base64.urlsafe_b64encode(orjson.dumps([list_name, *place])).rstrip(b"=").decode()


def decode_cursor(list_name: str, cursor: str, types: Sequence[type]) -> list[Any]:
    try:
        decoded = orjson.loads(base64.b64decode(cursor.strip() + "==", b"-_"))
    except ValueError:
        decoded = None
    match decoded:
        case [name, *place] if (
            name == list_name
            and list(map(type, place)) == list(types)
            and all(map(_fits_postgres, place))
        ):
            return place
    raise invalid("The cursor is malformed or belongs to another list. Pass one back unchanged.")


def _fits_postgres(value: int | str) -> bool:
    return "\0" not in value if isinstance(value, str) else abs(value) < 2**62
