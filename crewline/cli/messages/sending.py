"""`crewline send`."""

from typing import Annotated

import typer

from crewline.cli.credentials import as_account
from crewline.cli.messages import drafting
from crewline.cli.messages.drafting import Files, Key, Topic
from crewline.cli.options import AsJson
from crewline.cli.output import show
from crewline.client.blocks import parts_of
from crewline.client.channel_names import label
from crewline.presentation import messages


def send(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]", help="Markdown. Default: standard input."),
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(
            "--to",
            "-t",
            "--channel",
            "-c",
            metavar="CHANNEL",
            help="ops, '#ops', eng/infra/ops or @ana. Default: an agent's home channel.",
        ),
    ] = None,
    topic: Topic = None,
    reply_to: Annotated[
        str | None,
        typer.Option(metavar="ID", help="A message or ask to reply to. Needs no --to."),
    ] = None,
    files: Files = None,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Post a message. A piped diff goes as a file, and text past the limit as a document.

    \b
    crewline send --to ops "The build is green"
    git diff | crewline send --to @ana
    git diff | crewline send --to @ana "Please review" --file -
    crewline send --to ops "It looks like this" --file shot.png --file build.log
    """
    client = as_account().patient
    draft = client.messages.draft(to, topic, reply_to)
    text = " ".join(words or ())
    is_piped = words == ["-"] or not (words or files)
    sent = drafting.send(client, draft, None if is_piped else text, files or [], key)
    parts = parts_of(sent.message)
    names = [one["name"] for one in parts.files] + [one["name"] for one in parts.attachments]
    attached = "".join(f", with {name}" for name in names)
    show(
        messages.message(sent.message) | messages.delivery(sent, messages.repeat_note(sent)),
        as_json,
        f"Sent message {sent.id} to {label(sent.message['channel'])}{attached}.",
    )
    drafting.explain(sent)
