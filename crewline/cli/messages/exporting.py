"""`crewline export`."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import typer

from crewline.cli.credentials import as_account
from crewline.cli.output import note, say, to_json
from crewline.client.channel_names import label
from crewline.client.synchronous.client import Client
from crewline.client.types import Attachment
from crewline.core.errors import invalid
from crewline.presentation import exports

_NAME_ENDING = 45  # characters: in any script, within the 255 bytes of a file's name


class Format(StrEnum):
    MARKDOWN = auto()
    JSONL = auto()


def export(
    channel: Annotated[
        str | None, typer.Argument(metavar="[CHANNEL]", help="Default: an agent's home channel.")
    ] = None,
    topic: Annotated[str | None, typer.Option(metavar="NAME", help="Only this topic.")] = None,
    format: Annotated[
        Format | None,
        typer.Option(case_sensitive=False, help="Default: markdown, or jsonl for a .jsonl file."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="PATH", help="Write it to this file.")
    ] = None,
    attachments: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save its attachments here.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format jsonl.")] = False,
) -> None:
    """Print a whole channel, oldest first, as Markdown or JSON Lines."""
    if as_json and format is Format.MARKDOWN:
        raise invalid("Give only one of --json and --format markdown.")
    if as_json or (not format and output and output.suffix.lower() == ".jsonl"):
        format = Format.JSONL
    client = as_account()
    joined = client.channels.find_joined(channel)
    if topic:
        client.channels.require_topic(joined, topic)
    count = left_out = 0
    with _writer(output) as write:
        if format is not Format.JSONL:
            write(exports.title(label(joined), topic))
        for message in client.messages.whole_history(joined, topic=topic):
            attached = client.attachments.of(message)
            paths = {
                one["id"]: _link(_save(client, one, attachments), output)
                for one in attached
                if attachments
            }
            record = exports.record(message, paths)
            write(to_json(record) if format is Format.JSONL else f"\n{exports.markdown(record)}")
            count, left_out = count + 1, left_out + len(attached) - len(paths)
    note(f"Messages exported: {count:,}.")
    if left_out:
        note(f"Attachments only named: {left_out:,}. To save them, add: --attachments FOLDER")


@contextmanager
def _writer(output: Path | None) -> Iterator[Callable[[str], object]]:
    if output is None:
        yield say
        return
    with _when_whole(output) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        yield lambda text: file.write(f"{text}\n")


@contextmanager
def _when_whole(path: Path) -> Iterator[Path]:
    """Gives a path to write to, so that an export that fails leaves no file that looks whole."""
    partial = Path(f"{path}.partial")
    try:
        # A link, a device or a pipe is written to, and never replaced.
        if path.is_symlink() or (path.exists() and not path.is_file()):
            yield path
            return
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise invalid(f"Cannot write {path}: {error.strerror}.") from None


def _save(client: Client, attachment: Attachment, folder: Path) -> Path:
    """Its sender chose the name, which may be a path, or the same as another's."""
    name = f"{attachment['id']}-{attachment['name'][-_NAME_ENDING:]}"
    path = folder / re.sub(r"[^\w.-]", "_", name)
    with _when_whole(path) as partial:
        folder.mkdir(parents=True, exist_ok=True)
        client.attachments.download(attachment, partial)
    return path


def _link(path: Path, output: Path | None) -> str:
    """From the folder of the export, so that the two can be moved together."""
    return Path(os.path.relpath(path, output.parent if output else Path())).as_posix()
