"""A post's text and files from the command line and standard input, and sending it once."""

import os
import sys
import uuid
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Concatenate

import typer

from crewline.cli.agent_shells import borrower, require_person
from crewline.cli.connection import Connection, P, T
from crewline.cli.input import decoded, has_unread_input, plain
from crewline.cli.output import note
from crewline.cli.retrying import persist
from crewline.client import posts
from crewline.client.accounts import mentions
from crewline.client.api import Api, Json
from crewline.core.errors import Code, Refusal, invalid
from crewline.core.text_kinds import looks_like_diff

RESEND_SECONDS = 30
_AT_STAKE = """
query($channel: ID!, $replyTo: ID!) {
  channel(id: $channel) { heldCount }
  message(id: $replyTo) { blocks { ... on Ask { state } } }
}"""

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
    limits = patiently(server, posts.limits)
    most = limits["maxFileBytes"]
    draft.files = [_attachment(path, most) for path in files]
    if text is not None:
        posts.write(draft, plain(decoded(os.fsencode(text), "The text")), limits)
        if Path("-") not in files and has_unread_input():
            draft.warnings.append("Standard input was not sent. To attach it, add `--file -`.")
    elif looks_like_diff(piped := _standard_input(most)):
        draft.files.append(posts.diff_file(piped))
    else:
        posts.write(draft, plain(piped), limits)


def patiently(
    server: Connection,
    step: Callable[Concatenate[Api, P], Coroutine[Any, Any, T]],
    *args: P.args,
    **kwargs: P.kwargs,
) -> T:
    """Like `server.run`, but through a restart. The step must be safe to repeat."""
    return persist(lambda: server.run(step, *args, **kwargs), RESEND_SECONDS)


def send_once(server: Connection, draft: posts.Draft, key: str | None) -> tuple[Json, Json]:
    """The message, and what its sender should know about it."""
    persist(lambda: _require_person_to_decide(server, draft), RESEND_SECONDS)
    position = patiently(server, posts.last_position, draft) if key else 0
    chosen = str(uuid.uuid4()) if key is None else key
    try:
        message = patiently(server, posts.post, draft, chosen)
    except Refusal as refusal:
        if refusal.code is Code.UNAVAILABLE:
            note(f"crewline: It may have been sent. It is safe to repeat with --key {chosen}.")
        if refusal.code is Code.INSUFFICIENT_TOKENS:
            advice = "You are out of tokens. Run `crewline challenge`, or ask your owner for some."
            raise Refusal(refusal.code, advice) from None
        raise
    return message, posts.outcome(draft, message, posts.repeat_note(message, position))


def explain(outcome: Json) -> None:
    """To standard error, so that standard output holds only the result."""
    if told := outcome.get("told"):
        more = f" and {outcome['others_told']:,} more" if "others_told" in outcome else ""
        note(f"Told {mentions(told)}{more}.")
    for sentence in filter(None, [outcome.get("note"), *outcome.get("warnings", ())]):
        note(f"crewline: {sentence}")


def _require_person_to_decide(server: Connection, draft: posts.Draft) -> None:
    """A person's post lets held items through, and her reply to an ask ends the asker's wait."""
    if not borrower(server):
        return
    found = server.call(_AT_STAKE, channel=draft.channel["id"], replyTo=draft.reply_to or "")
    if found["channel"] and found["channel"]["heldCount"]:
        require_person(server, "post where that releases what the loop guard holds")
    if found["message"] and {"state": "PENDING"} in found["message"]["blocks"]:
        require_person(server, "reply to a pending ask")


def _attachment(path: Path, most: int) -> Json:
    if path == Path("-"):
        piped = _standard_input(most)
        return (
            posts.diff_file(piped)
            if looks_like_diff(piped)
            else {"name": "input.txt", "content": piped}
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
