"""`crewline read`, `file` and `search`."""

from pathlib import Path
from typing import Annotated

import typer

from crewline.cli import rendering
from crewline.cli.credentials import as_account
from crewline.cli.options import AsJson, InChannel, Limit
from crewline.cli.output import note, report, show, show_file
from crewline.client.blocks import file_contents
from crewline.client.requests import Json, Page
from crewline.client.types import Message
from crewline.core.errors import invalid
from crewline.presentation import accounts, messages

Older = Annotated[
    str | None, typer.Option(metavar="CURSOR", help="The page before an earlier one.")
]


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
    client = as_account()
    joined = client.channels.find_joined(channel)
    page = client.messages.history(joined, topic=topic, limit=limit, older=older)
    _show_page(page, messages.history(joined, page, topic, older), as_json)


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
    files = file_contents(as_account().messages.get(message))
    numbered = {str(number): one for number, one in enumerate(files, 1)}
    chosen = [one for one in files if name in (None, one["name"])]
    chosen = chosen or [one for number, one in numbered.items() if number == name]
    if len(chosen) != 1:
        names = ", ".join(f"{one['name']} ({number})" for number, one in numbered.items())
        raise invalid(f"Name or number one of the message's files. It has: {names or 'none'}.")
    if output is None:
        if as_json or chosen[0]["document"]:
            shown = messages.file_with_content(chosen[0])
            return show(shown, as_json, chosen[0]["content"].removesuffix("\n"))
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
    client = as_account()
    page = client.messages.search(
        " ".join(words), channel=channel, author=author, limit=limit, older=older
    )
    unknown = client.accounts.unknown([author]) if author and not page else []
    _show_page(page, messages.page(page) | accounts.unknown(unknown), as_json)


def _show_page(page: Page[Message], shown: Json, as_json: bool) -> None:
    report(shown, as_json, rendering.messages(page) or "No messages.")
    if page.next_cursor and not as_json:
        note(f"For older ones, add: --older {page.next_cursor}")
