"""Path globs: whether one covers a file, and whether two have any path in common.

`*`, `?` and `[a-z]` stay within a name, `**` is any number of folders, and `{a,b}` is either. A
path that ends in a plain name also covers all that is under it.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

from crewline.core.errors import invalid
from crewline.core.names import at_most, clean_name

T = TypeVar("T")

MAX_GLOBS = 100  # with braces expanded
_LONGEST = 500
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_TOKEN = re.compile(r"\*+|\[[!^]?[^\]]+\]|.")
_LAST_CODE_POINT = 0x10FFFF

_Characters = tuple[tuple[int, int], ...]  # ranges of code points
_Name = tuple[_Characters | None, ...]  # None is `*`
_Path = tuple[_Name | None, ...]  # None is `**`


@dataclass(frozen=True, slots=True)
class Glob:
    path: _Path
    # Set when the last name is plain but has an extension. It is taken for a file, so that
    # `a.py` is clear of `**/*.md`, unless the other path goes through it, as with `conf.d/a`.
    may_be_folder: bool = False


def clean_globs(texts: Sequence[str]) -> list[str]:
    """Sorted, each once, and in one spelling."""
    at_most(texts, "paths", MAX_GLOBS)
    if not texts:
        raise invalid("paths must name at least one path or glob.")
    cleaned = set()
    for text in texts:
        path = clean_name(text, "paths", _LONGEST).replace("\\", "/")
        names = _names(path)
        if ".." in names or path.startswith("/"):
            raise invalid(f"paths must be relative to the top of the scope, unlike {text!r}.")
        cleaned.add("/".join([*names, "**"] if path.endswith("/") or not names else names))
    parse(list(cleaned))
    return sorted(cleaned)


def parse(texts: Sequence[str]) -> list[Glob]:
    """A name such as `[id]` is as often meant literally as not, so it is read both ways."""
    expanded: list[str] = []
    for text in texts:
        for one in _without_braces(text):
            expanded.append(one)
            if len(expanded) > MAX_GLOBS:
                raise invalid(f"paths expands to over {MAX_GLOBS} globs. Use wider ones.")
    return list({_glob(text, classes) for text in expanded for classes in (True, False)})


def file(path: str) -> Glob:
    """One path, in which no character is special."""
    return Glob(tuple(map(_literal, _names(unicodedata.normalize("NFC", path)))))


def overlap(some: Sequence[Glob], others: Sequence[Glob]) -> bool:
    return any(
        _meet(one.path, other.path, _names_meet) or _holds(one, other) or _holds(other, one)
        for one in some
        for other in others
    )


def _holds(folder: Glob, other: Glob) -> bool:
    return folder.may_be_folder and any(
        name == folder.path[-1] and _meet(folder.path, other.path[: index + 1], _names_meet)
        for index, name in enumerate(other.path)
    )


def _names(path: str) -> list[str]:
    return [name for name in path.split("/") if name not in ("", ".")]


def _without_braces(text: str) -> Iterator[str]:
    if found := _BRACES.search(text):
        for choice in found[1].split(","):
            yield from _without_braces(text[: found.start()] + choice + text[found.end() :])
    else:
        yield text


def _glob(text: str, classes: bool) -> Glob:
    names = _names(text) or ["**"]
    path = tuple(None if name == "**" else _name(name, classes) for name in names)
    if path[-1] != _literal(names[-1]):
        return Glob(path)
    return Glob(path, may_be_folder=True) if "." in names[-1][1:] else Glob((*path, None))


def _literal(name: str) -> _Name:
    return tuple(((ord(character), ord(character)),) for character in name)


def _name(name: str, classes: bool) -> _Name:
    return tuple(map(_characters, _TOKEN.findall(name) if classes else name))


def _characters(token: str) -> _Characters | None:
    if token.startswith("*"):
        return None
    if token == "?":
        return ((0, _LAST_CODE_POINT),)
    if len(token) == 1:
        return ((ord(token), ord(token)),)
    negated = token[1] in "!^" and len(token) > 3
    listed = re.findall(r"(.)(?:-(.))?", token[1 + negated : -1])
    ranges = sorted((ord(low), ord(high or low)) for low, high in listed if low <= (high or low))
    if not negated:
        return tuple(ranges)
    gaps, start = [], 0
    for low, high in [*ranges, (_LAST_CODE_POINT + 1, 0)]:
        if start < low:
            gaps.append((start, low - 1))
        start = max(start, high + 1)
    return tuple(gaps)


def _characters_meet(some: _Characters, others: _Characters) -> bool:
    return any(low <= top and bottom <= high for low, high in some for bottom, top in others)


def _names_meet(one: _Name, other: _Name) -> bool:
    return _meet(one, other, _characters_meet)


def _meet(one: Sequence[T | None], other: Sequence[T | None], fit: Callable[[T, T], bool]) -> bool:
    """Whether some sequence matches both patterns, in which None matches any run of elements."""

    def agree(some: Sequence[T | None], others: Sequence[T | None]) -> bool:
        for mine, theirs in zip(some, others, strict=False):
            if mine is None or theirs is None:
                break
            if not fit(mine, theirs):
                return False
        return True

    if not agree(one, other) or not agree(one[::-1], other[::-1]):
        return False
    if (None in one) == (None in other):
        # Where both have a wildcard, each can swallow the other's middle, so the ends decide.
        return None in one or len(one) == len(other)
    pattern, fixed = (one, other) if None in one else (other, one)
    stars = [index for index, element in enumerate(pattern) if element is None]
    at, end = stars[0], len(fixed) - (len(pattern) - stars[-1] - 1)
    for star, next_star in pairwise(stars):
        run = pattern[star + 1 : next_star]
        while at + len(run) <= end and not agree(run, fixed[at : at + len(run)]):
            at += 1
        at += len(run)
    return at <= end
