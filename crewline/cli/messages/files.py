"""`crewline file`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from crewline.cli.credentials import as_account
from crewline.cli.options import AsJson, MessageId, output_path
from crewline.cli.output import show, show_file
from crewline.client.blocks import file_contents, index_of_file
from crewline.client.saving import saving
from crewline.client.synchronous.client import Client
from crewline.client.types import Attachment, FileContentFileBlock
from crewline.core.errors import invalid
from crewline.core.media_types import SAMPLE_BYTES, text_encoding
from crewline.presentation import messages


def file(
    message: MessageId,
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="Its name or number, if there are several."),
    ] = None,
    output: Annotated[Path | None, output_path("Save it exactly as sent.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a message's file or attachment. A pipe or a file gets its exact bytes."""
    client = as_account()
    found = client.messages.get(message)
    texts, attached = file_contents(found), client.attachments.of(found)
    at = index_of_file([one["name"] for one in texts] + [one["name"] for one in attached], name)
    if at >= len(texts):
        attachment = attached[at - len(texts)]
        if output is None:
            return _print_attachment(client.patient, attachment, as_json)
        client.patient.attachments.download(attachment, output)
    elif output is None:
        return _print_text(texts[at], as_json)
    else:
        with saving(output) as target:
            target.write(texts[at]["content"].encode())
    return show({"saved": str(output)}, as_json, "")


def _print_text(text: FileContentFileBlock, as_json: bool) -> None:
    if as_json or text["document"]:  # which is a message's text, and is printed as such
        return show(messages.file_with_content(text), as_json, text["content"].removesuffix("\n"))
    return show_file(text["content"])


def _print_attachment(client: Client, attachment: Attachment, as_json: bool) -> None:
    if as_json:
        note = {"note": "Its bytes are not shown. Save it with --output."}
        show(messages.attachment(attachment) | note, as_json, "")
    elif not sys.stdout.isatty():
        client.attachments.download(attachment, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    elif encoding := text_encoding(client.attachments.read(attachment, 0, SAMPLE_BYTES)):
        show_file(client.attachments.read(attachment).decode(encoding, "replace"))
    else:
        raise invalid(f"{attachment['name']} is not text. Save it with --output PATH.")
