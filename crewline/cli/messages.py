"""`crewline send`, `read`, `file` and `search`."""

from pathlib import Path
from typing import Annotated

import typer

from crewline.cli import drafting, render
from crewline.cli.access import as_account
from crewline.cli.drafting import Files, Key, Topic
from crewline.cli.options import AsJson, InChannel, Limit
from crewline.cli.output import note, report, show, show_file
from crewline.client import posts, reading, shapes
from crewline.client.api import Json
from crewline.core.errors import invalid

Older = Annotated[
    str | None, typer.Option(metavar="CURSOR", help="The page before an earlier one.")
]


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
        str | None, typer.Option(metavar="ID", help="The message that this answers. Needs no --to.")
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
    """
    server = as_account()
    draft = drafting.patiently(server, posts.start, to, topic, reply_to)
    text = " ".join(words or ())
    is_piped = words == ["-"] or not (words or files)
    drafting.fill(server, draft, None if is_piped else text, files or [])
    message, outcome = drafting.send_once(server, draft, key)
    sent = shapes.message(message)
    attached = "".join(f", with {file['name']}" for file in sent.get("files", ()))
    show(sent | outcome, as_json, f"Sent message {sent['id']} to {sent['channel']}{attached}.")
    drafting.explain(outcome)


def read(
    channel: Annotated[
        str | None, typer.Argument(metavar="[CHANNEL]", help="Default: an agent's home channel.")
    ] = None,
    topic: Annotated[str | None, typer.Option(metavar="NAME", help="Only this topic.")] = None,
    limit: Limit = 20,
    older: Older = None,
    as_json: AsJson = False,
) -> None:
    """Print a channel's latest messages, oldest first."""
    _show_page(as_account().run(reading.history, channel, topic, limit, older), as_json)


def file(
    message: Annotated[str, typer.Argument(metavar="MESSAGE", help="The message's id.")],
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="Its name or number, if there are several."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="PATH", help="Save it exactly as sent.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print a message's file. Control characters are escaped, unless it is saved with --output."""
    files = as_account().run(reading.whole_message, message, 0, reading.WHOLE).get("files", [])
    numbered = {str(number): one for number, one in enumerate(files, 1)}
    chosen = [one for one in files if name in (None, one["name"])]
    chosen = chosen or [one for number, one in numbered.items() if number == name]
    if len(chosen) != 1:
        names = ", ".join(f"{one['name']} ({number})" for number, one in numbered.items())
        raise invalid(f"Name or number one of the message's files. It has: {names or 'none'}.")
    if output is None:
        if as_json or "document" in chosen[0]:
            return show(chosen[0], as_json, chosen[0]["content"].removesuffix("\n"))
        return show_file(chosen[0]["content"])
    try:
        output.write_bytes(chosen[0]["content"].encode())
    except OSError as error:
        raise invalid(f"Cannot write {output}: {error.strerror}.") from None
    return show({"saved": str(output)}, as_json, "")


def search(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="QUERY", help="All words must match: '\"a phrase\" this or that -not'."
        ),
    ],
    channel: InChannel = None,
    author: Annotated[str | None, typer.Option(metavar="HANDLE", help="Only by them.")] = None,
    limit: Limit = 20,
    older: Older = None,
    as_json: AsJson = False,
) -> None:
    """Search the messages, questions and answers of your channels, newest first."""
    page = as_account().run(reading.search, " ".join(words), channel, author, limit, older)
    _show_page(page, as_json)


def _show_page(page: Json, as_json: bool) -> None:
    report(page, as_json, render.messages(page["messages"]) or "No messages.")
    if "older" in page and not as_json:
        note(f"For older ones, add: --older {page['older']}")
