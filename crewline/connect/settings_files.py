"""Additions to other programs' settings files, each recorded so that it can be taken back."""

import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from crewline.connect import json_edits
from crewline.core.errors import invalid

EMPTY_JSON = "{\n}\n"


class Entry(NamedTuple):
    """A value for the JSON array at `path`, or with a `key` for the object there."""

    path: list[str]
    value: Any
    key: str | None = None


class Change(TypedDict):
    file: str
    created: bool
    blank: str | None  # its text, if it held nothing else
    entries: list[Entry]  # of a JSON file
    paragraphs: list[str]  # of any other


class Draft(NamedTuple):
    """A file's new text, which has been checked but not yet written."""

    change: Change
    text: str

    def write(self) -> None:
        file = Path(self.change["file"])
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(self.text.encode())


def with_entries(file: Path, entries: list[Entry]) -> Draft:
    text = _read(file)
    text = text if text.strip() else EMPTY_JSON + text
    added: list[Entry] = []
    for entry in entries:
        found = _parsed(file, text)
        for depth, name in enumerate(entry.path):
            last = depth == len(entry.path) - 1
            empty: Any = [] if last and entry.key is None else {}
            if name not in found:
                added.append(Entry(entry.path[:depth], empty, name))
                text = _add_spread(text, added[-1])
            found = found.get(name, empty)
            if type(found) is not type(empty):
                raise invalid(f"In {file}, {name} has an unexpected form. Nothing was changed.")
        if entry.key is not None and entry.key in found:
            raise invalid(f"{file} has its own {entry.key}. Remove that, and connect again.")
        if entry.key is not None or entry.value not in found:
            added.append(entry)
            text = json_edits.add(text, *entry)
    return Draft(_change(file, added, []), text)


def with_paragraphs(file: Path, paragraphs: list[str]) -> Draft:
    """Each is taken back on its own, since others may come to stand between them."""
    paragraphs = [f"\n{one}\n" for one in paragraphs]
    text = _read(file) + "".join(paragraphs)
    if file.suffix == ".toml":
        try:
            tomllib.loads(text.removeprefix("\ufeff"))
        except tomllib.TOMLDecodeError as error:
            raise invalid(f"Cannot add to {file}: {error}. Nothing was changed.") from None
    return Draft(_change(file, [], paragraphs), text)


def undo(change: Change) -> None:
    file = Path(change["file"])
    if not (text := _read(file)):
        return
    for paragraph in reversed(change["paragraphs"]):
        before, _, after = text.partition(paragraph)
        if file.suffix == ".toml":
            after = _with_loose_keys_commented(after)
        is_joining_lines = after[:1] not in "\n" and before[-1:] not in "\n"
        text = before + "\n" * is_joining_lines + after
    if change["entries"]:
        _parsed(file, text)
        for entry in reversed(change["entries"]):
            text = json_edits.remove(text, *entry)
    if change["blank"] is not None and "".join(text.split()) in ("", "{}"):
        text = change["blank"]
    if change["created"] and not text:
        file.unlink()
        if file.parent.name in (".claude", ".codex"):
            with suppress(OSError):  # it holds other files
                file.parent.rmdir()
    else:
        file.write_bytes(text.encode())


def _with_loose_keys_commented(toml: str) -> str:
    """Keys before the first table were in one of ours, and must not fall into the user's."""
    loose, *tables = re.split(r"(?m)^(?=[ \t]*\[)", toml, maxsplit=1)
    return re.sub(r"(?m)^(?=[ \t]*[^#\s])", "# ", loose) + "".join(tables)


def _add_spread(text: str, container: Entry) -> str:
    """Adds an empty array or object with its brackets on two lines, if its parent's are."""
    marker = "\0"
    text = json_edits.add(text, container.path, marker, container.key)
    before, _, after = text.partition(json.dumps(marker))
    line = before[before.rfind("\n") + 1 :]
    gap = ""
    if line.strip() == f"{json.dumps(container.key)}:":
        gap = ("\r\n" if "\r\n" in text else "\n") + line[: line.index('"')]
    return before + gap.join(json.dumps(container.value)) + after


def _change(file: Path, entries: list[Entry], paragraphs: list[str]) -> Change:
    text = _read(file)
    return {
        "file": str(file),
        "created": not file.exists(),
        "blank": None if text.strip() else text,
        "entries": entries,
        "paragraphs": paragraphs,
    }


def _read(file: Path) -> str:
    try:
        return file.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise invalid(f"{file} is not UTF-8. Nothing was changed.") from None


def _parsed(file: Path, text: str) -> Any:
    try:
        found = json.loads(text.encode())
    except ValueError as error:
        raise invalid(f"{file} is not valid JSON: {error}. Mend it, and try again.") from None
    if not isinstance(found, dict):
        raise invalid(f"{file} must hold a JSON object. Mend it, and try again.")
    return found
