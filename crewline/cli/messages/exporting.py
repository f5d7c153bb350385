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
from crewline.cli.options import output_path
from crewline.cli.output import note, say, to_json
from crewline.client.channel_names import label
from crewline.client.saving import saving
from crewline.client.synchronous.client import Client
from crewline.client.types import Attachment
from crewline.core.errors import Code, Refusal, invalid, wrong_state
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
    output: Annotated[Path | None, output_path("Write it to this file.")] = None,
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
    command = as_account()
    joined = command.channels.find_joined(channel)
    client = command.patient  # a long export must outlast a restart
    if topic:
        client.channels.require_topic(joined, topic)
    count = left_out = 0
    with _writer(output) as write:
        if format is not Format.JSONL:
            write(exports.title(label(joined), topic))
        for message in client.messages.whole_history(joined, topic=topic):
            attached = client.attachments.of(message)
            paths = _save_all(client, attached, attachments, output) if attachments else {}
            record = exports.record(message, paths)
            write(to_json(record) if format is Format.JSONL else f"\n{exports.markdown(record)}")
            count, left_out = count + 1, left_out + len(attached) - len(paths)
    note(f"Messages exported: {count:,}.")
    if left_out and attachments:
        raise wrong_state(f"The export is written, but lacks {left_out:,} of the attachments.")
    if left_out:
        note(f"Attachments only named: {left_out:,}. To save them, add: --attachments FOLDER")


@contextmanager
def _writer(output: Path | None) -> Iterator[Callable[[str], object]]:
    if output is None:
        yield say
        return
    with saving(output) as file:
        yield lambda text: file.write(f"{text}\n".encode())


def _save_all(
    client: Client, attached: list[Attachment], folder: Path, output: Path | None
) -> dict[str, str]:
    """Links by id. One that was deleted meanwhile, or is lost, must not stop every export."""
    links = {}
    for one in attached:
        try:
            links[one["id"]] = _link(_save(client, one, folder), output)
        except Refusal as refusal:
            if refusal.code not in (Code.NOT_FOUND, Code.FAILED_PRECONDITION):
                raise
            note(f"crewline: {one['name']} was not saved. {refusal.message}")
    return links


def _save(client: Client, attachment: Attachment, folder: Path) -> Path:
    """Its sender chose the name, which may be a path, or the same as another's."""
    name = f"{attachment['id']}-{attachment['name'][-_NAME_ENDING:]}"
    path = folder / re.sub(r"[^\w.-]", "_", name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise invalid(f"Cannot write to {folder}: {error.strerror}.") from None
    client.attachments.download(attachment, path)
    return path


def _link(path: Path, output: Path | None) -> str:
    """From the folder of the export, so that the two can be moved together."""
    return Path(os.path.relpath(path, output.parent if output else Path())).as_posix()
