"""A post's text and files from the command line and standard input, and sending it once."""

import os
import re
import stat
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from crewline.cli.connection import Connection
from crewline.cli.output import note
from crewline.cli.retrying import persist
from crewline.client import posts
from crewline.client.api import Json
from crewline.core.errors import Code, Refusal, invalid

RESEND_SECONDS = 15
# How git diff, diff -u, git show and git format-patch open. Prose may start with "diff" too.
_DIFF = re.compile(r"((commit|From) [0-9a-f]{40}.*?\n)?(diff -|--- [^\n]*\n\+\+\+ )", re.DOTALL)

Topic = Annotated[str | None, typer.Option(metavar="NAME", help="The topic. Default: general.")]
Files = Annotated[
    list[Path] | None,
    typer.Option("--file", "-f", metavar="PATH", help="Attach a text file; - is standard input."),
]
Key = Annotated[
    str | None, typer.Option(help="Your own name for this post. The same key never posts twice.")
]


def fill(server: Connection, draft: posts.Draft, text: str | None, files: list[Path]) -> None:
    """With `text` None, standard input is the text.

    Otherwise that is read only when asked for: it may be a caller's own, such as a loop's lines.
    """
    limits = server.run(posts.limits)
    most = limits["maxFileBytes"]
    draft.files = [_attachment(path, most) for path in files]
    if text is not None:
        text = _plain(_decoded(os.fsencode(text)))
        if len(text) > (limit := limits["maxMessageCharacters"]):
            raise invalid(
                f"The text has {len(text):,} characters; the limit is {limit:,}."
                " Pipe it in, and it is sent as a file."
            )
        draft.text = text
        if Path("-") not in files and _is_piped():
            note("crewline: Standard input was not read. To attach it, add `--file -`.")
    elif _is_diff(piped := _standard_input(most)):
        draft.files.append(_piped_file(piped))
    else:
        server.run(posts.write, draft, _plain(piped))


def send_once(server: Connection, draft: posts.Draft, key: str | None) -> Json:
    chosen = str(uuid.uuid4()) if key is None else key
    try:
        return persist(lambda: server.run(posts.post, draft, chosen), RESEND_SECONDS)
    except Refusal as refusal:
        if refusal.code is Code.UNAVAILABLE:
            note(f"crewline: It may have been sent. It is safe to repeat with --key {chosen}.")
        if refusal.code is Code.INSUFFICIENT_TOKENS:
            message = "You are out of tokens. Run `crewline challenge`, or ask your owner for some."
            raise Refusal(refusal.code, message) from None
        raise


def _attachment(path: Path, most: int) -> Json:
    if path == Path("-"):
        return _piped_file(_standard_input(most))
    try:
        with path.open("rb") as file:
            return {"name": path.name, "content": _read(file, str(path), most)}
    except OSError as error:
        raise invalid(f"Cannot read {path}: {error.strerror}.") from None


def _piped_file(content: str) -> Json:
    return {"name": "changes.diff" if _is_diff(content) else "input.txt", "content": content}


def _is_diff(text: str) -> bool:
    """As Markdown a diff would be garbled, and its decorators would mention people."""
    return bool(_DIFF.match(text))


def _standard_input(most: int) -> str:
    if sys.stdin is None or sys.stdin.isatty():
        raise invalid("Give the text as an argument, or pipe it in.")
    text = _read(sys.stdin.buffer, "Standard input", most)
    if not text.strip():
        raise invalid("Standard input is empty, so nothing was sent.")
    return text


def _read(source: BinaryIO, name: str, most: int) -> str:
    content = source.read(most + 1)
    if len(content) > most:
        raise invalid(f"{name} holds more than the {most:,} bytes that a message takes.")
    if b"\0" in content:
        raise invalid(f"{name} is not UTF-8 text: it holds NUL bytes.")
    return _decoded(content)


def _decoded(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="backslashreplace")


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").rstrip("\r\n")


def _is_piped() -> bool:
    with suppress(OSError, AttributeError):
        return stat.S_ISFIFO(os.fstat(sys.stdin.fileno()).st_mode)
    return False
