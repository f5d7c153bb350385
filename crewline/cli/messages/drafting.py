"""A post's text and files from the command line and standard input, and sending it once."""

import os
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from crewline.cli.agent_shells import coding_agent_as_person, require_person
from crewline.cli.connection import CommandClient
from crewline.cli.input import decoded, has_unread_input, plain
from crewline.cli.messages import operations
from crewline.cli.output import note
from crewline.client import uploads
from crewline.client.blocks import parts_of
from crewline.client.drafts import DIFF_NAME, Draft, diff_file
from crewline.client.results import Sent
from crewline.client.types import Limits
from crewline.core.errors import Code, Refusal, invalid
from crewline.core.media_types import SAMPLE_BYTES, text_encoding
from crewline.core.names import as_name
from crewline.core.text_kinds import looks_like_diff
from crewline.presentation import mentions
from crewline.presentation.messages import MOST_NAMED, repeat_note

Topic = Annotated[str | None, typer.Option(metavar="NAME", help="The topic. Default: general.")]
Files = Annotated[
    list[Path] | None,
    typer.Option("--file", "-f", metavar="PATH", help="Attach any file; - is standard input."),
]
Key = Annotated[
    str | None, typer.Option(help="Your own name for this post. The same key never posts twice.")
]


_EMPTY_INPUT = "Standard input is empty, so nothing was sent."


def send(
    client: CommandClient, draft: Draft, text: str | None, files: list[Path], key: str | None
) -> Sent:
    """Posts the text and the files. With `text` None, standard input is the text.

    Otherwise standard input is read only for `--file -`: it may hold the lines of a shell's loop.
    """
    limits = client.accounts.limits()
    _add_text(draft, text, limits)
    if text is not None and Path("-") not in files and has_unread_input():
        draft.warnings.append("Standard input was not sent. To attach it, add `--file -`.")
    with ExitStack() as open_files:
        for path in files:
            _add_file(draft, path, limits, open_files)
        draft.require_room(limits)
        return _send_once(client, draft, key)


def _add_text(draft: Draft, text: str | None, limits: Limits) -> None:
    if text is not None:
        draft.write(plain(decoded(os.fsencode(text), "The text")), limits)
    elif looks_like_diff(piped := _standard_input(limits["maxFileBytes"])):
        draft.files.append(diff_file(piped))
    else:
        draft.write(plain(piped), limits)


def _send_once(client: CommandClient, draft: Draft, key: str | None) -> Sent:
    _require_person_to_decide(client, draft)
    try:
        return client.messages.post(draft, key)
    except Refusal as refusal:
        if refusal.code is Code.UNAVAILABLE and not draft.waiting_uploads:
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


def _add_file(draft: Draft, path: Path, limits: Limits, open_files: ExitStack) -> None:
    """UTF-8 text that fits goes as a file block, which is searched. All else is an attachment."""
    is_piped = path == Path("-")
    # A name need not be UTF-8 either.
    name = "input.txt" if is_piped else as_name(os.fsencode(path.name).decode(errors="replace"))
    opening = uploads.opened(name, _piped() if is_piped else path, limits["maxAttachmentBytes"])
    body = open_files.enter_context(opening)
    text = _as_text(body) if body.size <= limits["maxFileBytes"] else None
    if is_piped and text is not None and not text.strip():
        raise invalid(_EMPTY_INPUT)
    if text is not None:
        name = DIFF_NAME if is_piped and looks_like_diff(text) else name
        if draft.add_text_file({"name": name, "content": text}, limits):
            return
    if is_piped and not text_encoding(next(body.pieces())[:SAMPLE_BYTES]):
        body = body._replace(name="input")
    draft.uploads.append(body)


def _as_text(body: uploads.Body) -> str | None:
    content = b"".join(body.pieces())
    with suppress(Refusal):
        return decoded(content, body.name)
    return None


def _piped() -> BinaryIO:
    if sys.stdin is None or sys.stdin.isatty():
        raise invalid("Give the text as an argument, or pipe it in.")
    return sys.stdin.buffer


def _standard_input(most: int) -> str:
    content = _piped().read(most + 1)
    if len(content) > most:
        raise invalid(
            f"Standard input holds more than the {most:,} bytes that a message takes."
            " Nothing was sent. To attach it, add `--file -`."
        )
    text = decoded(content, "Standard input")
    if not text.strip():
        raise invalid(_EMPTY_INPUT)
    return text
