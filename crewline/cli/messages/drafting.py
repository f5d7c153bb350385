"""A post's text and files from the command line and standard input, and sending it once."""

import os
import sys
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from crewline.cli.agent_shells import coding_agent_as_person, require_person
from crewline.cli.connection import CommandClient
from crewline.cli.input import decoded, has_unread_input, plain
from crewline.cli.messages import operations
from crewline.cli.output import note
from crewline.client.blocks import parts_of
from crewline.client.drafts import Draft, diff_file
from crewline.client.results import Sent
from crewline.client.types import FileInput
from crewline.core.errors import Code, Refusal, invalid
from crewline.core.text_kinds import looks_like_diff
from crewline.presentation import mentions
from crewline.presentation.messages import MOST_NAMED, repeat_note

Topic = Annotated[str | None, typer.Option(metavar="NAME", help="The topic. Default: general.")]
Files = Annotated[
    list[Path] | None,
    typer.Option("--file", "-f", metavar="PATH", help="Attach a text file; - is standard input."),
]
Key = Annotated[
    str | None, typer.Option(help="Your own name for this post. The same key never posts twice.")
]


def fill(client: CommandClient, draft: Draft, text: str | None, files: list[Path]) -> None:
    """Puts the text and the files into a draft. With `text` None, standard input is the text.

    Otherwise standard input is read only for `--file -`: it may hold the lines of a shell's loop.
    """
    limits = client.accounts.limits()
    most = limits["maxFileBytes"]
    draft.files = [_attachment(path, most) for path in files]
    if text is not None:
        draft.write(plain(decoded(os.fsencode(text), "The text")), limits)
        if Path("-") not in files and has_unread_input():
            draft.warnings.append("Standard input was not sent. To attach it, add `--file -`.")
    elif looks_like_diff(piped := _standard_input(most)):
        draft.files.append(diff_file(piped))
    else:
        draft.write(plain(piped), limits)


def send_once(client: CommandClient, draft: Draft, key: str | None) -> Sent:
    _require_person_to_decide(client, draft)
    try:
        return client.messages.post(draft, key)
    except Refusal as refusal:
        if refusal.code is Code.UNAVAILABLE:
            used = draft.key if key is None else key
            note(f"crewline: It may have been sent. It is safe to repeat with --key {used}.")
        if refusal.code is Code.INSUFFICIENT_TOKENS:
            advice = "You are out of tokens. Run `crewline challenge`, or ask your owner for some."
            raise Refusal(refusal.code, advice) from None
        raise


def explain(sent: Sent) -> None:
    """Says on standard error who was told, and who was not."""
    if sent.told:
        others = len(sent.told[MOST_NAMED:])
        note(f"Told {mentions(sent.told[:MOST_NAMED])}{f' and {others:,} more' if others else ''}.")
    for sentence in filter(None, [repeat_note(sent), *sent.warnings]):
        note(f"crewline: {sentence}")


def _require_person_to_decide(client: CommandClient, draft: Draft) -> None:
    """A person's post lets held items through, and her reply to an ask ends the asker's wait."""
    if not coding_agent_as_person(client):
        return
    found = client.execute(
        operations.what_a_post_decides(channel=draft.channel["id"], reply_to=draft.reply_to or "")
    )
    if found["channel"] and found["channel"]["heldCount"]:
        require_person(client, "post where that releases what the loop guard holds")
    asks = parts_of(found["message"]).asks if found["message"] else []
    if any(ask["state"] == "PENDING" for ask in asks):
        require_person(client, "reply to a pending ask")


def _attachment(path: Path, most: int) -> FileInput:
    if path == Path("-"):
        piped = _standard_input(most)
        return (
            diff_file(piped) if looks_like_diff(piped) else {"name": "input.txt", "content": piped}
        )
    try:
        with path.open("rb") as file:
            return {"name": path.name, "content": _read(file, str(path), most)}
    except OSError as error:
        raise invalid(f"Cannot read {path}: {error.strerror}.") from None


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
    return decoded(content, name)
