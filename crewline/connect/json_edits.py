"""Adds and removes values in JSON text, and leaves every other byte as it is."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_BETWEEN = re.compile(r"[\s,:\ufeff]*")
_decode = json.JSONDecoder().raw_decode


class _Child(NamedTuple):
    key: str | None  # None in an array
    value: Any
    start: int
    value_start: int
    end: int


def add(text: str, path: Sequence[str], value: Any, key: str | None = None) -> str:
    """Puts a value last in the array at `path`, or under a new key of the object there."""
    opening = _locate(text, path)
    children = _children(text, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := re.search(r"\n([ \t]+)", text)) else "  "
    is_spread = "\n" in text[opening : _skip(text, opening + 1)]
    written = json.dumps(value, indent=step if is_spread else None, ensure_ascii=False)
    if key is not None:
        written = f"{json.dumps(key)}: {written}"
    if is_spread:
        written = f"\n{written}".replace("\n", newline + step * (len(path) + 1))
    if not children:
        return text[: opening + 1] + written + text[opening + 1 :]
    end = children[-1].end
    return text[:end] + ("," if is_spread else ", ") + written + text[end:]


def remove(text: str, path: Sequence[str], value: Any, key: str | None = None) -> str:
    """The reverse of `add`. A value that has been changed or removed since is left alone."""
    try:
        opening = _locate(text, path)
    except KeyError:
        return text
    children = _children(text, opening)
    for index, child in enumerate(children):
        if (child.key, child.value) != (key, value):
            continue
        if index:
            return text[: children[index - 1].end] + text[child.end :]
        if len(children) > 1:
            return text[: child.start] + text[children[1].start :]
        return text[: opening + 1] + text[child.end :]
    return text


def _locate(text: str, path: Sequence[str]) -> int:
    position = _skip(text, 0)
    for key in path:
        position = {child.key: child.value_start for child in _children(text, position)}[key]
    return position


def _children(text: str, opening: int) -> list[_Child]:
    children: list[_Child] = []
    start = _skip(text, opening + 1)
    while text[opening] in "[{" and text[start] not in "]}":
        key, value_start = None, start
        if text[opening] == "{":
            key, after_key = _decode(text, start)
            value_start = _skip(text, after_key)
        value, end = _decode(text, value_start)
        children.append(_Child(key, value, start, value_start, end))
        start = _skip(text, end)
    return children


def _skip(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    return between.end() if between else position
