"""All that commands print goes through here, so that no control character reaches a terminal."""

import json
import re
import sys
from collections.abc import Iterable, Sequence

import typer

from crewline.client.requests import Json

# Controls but for tab and line feed, the direction overrides, and what no encoding can write.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def show(data: object, as_json: bool, text: str) -> None:
    """A command's result: the data on one line with --json, and otherwise the text."""
    if as_json:
        typer.echo(to_json(data))
    elif text:
        say(text)


def report(data: Json, as_json: bool, text: str) -> None:
    """Like `show`, for a result that may have a `note` on what was not done."""
    show(data, as_json, text)
    if "note" in data and not as_json:
        note(f"crewline: {data['note']}")


def show_file(content: str) -> None:
    """A file or a pipe gets the exact bytes."""
    if not sys.stdout.isatty():
        return typer.echo(content.encode(), nl=False)
    if _UNSAFE.search(content.replace("\r\n", "\n")):
        note("crewline: Control characters are escaped. --output saves the file as it was sent.")
    return say(content.removesuffix("\n").removesuffix("\r"))


def say(text: str) -> None:
    typer.echo(_escaped(text.replace("\r\n", "\n")))


def note(text: str) -> None:
    """Prints to standard error, so that standard output holds only results."""
    typer.echo(_escaped(text), err=True)


def to_json(data: object) -> str:
    return _escaped(json.dumps(data, ensure_ascii=False))


def table(rows: Iterable[Sequence[str]]) -> str:
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _escaped(text: str) -> str:
    """Replaces control characters with JSON's escapes, so that it is safe on JSON output too."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
