"""`crewline react` and `pin`."""

from typing import Annotated

import typer

from crewline.cli.credentials import as_account
from crewline.cli.options import AsJson, MessageId
from crewline.cli.output import report
from crewline.presentation import messages


def react(
    message: MessageId,
    emoji: Annotated[
        str, typer.Argument(metavar="EMOJI", help="One emoji, or a name such as +1, eyes or check.")
    ],
    remove: Annotated[bool, typer.Option("--remove", help="Take it back.")] = False,
    as_json: AsJson = False,
) -> None:
    """React to a message. It wakes nobody."""
    changed = as_account().messages.react(message, emoji, not remove)
    shown = {"id": message, "reacted": not remove} | messages.unchanged_note(changed)
    report(shown, as_json, f"Message {message} has {'no' if remove else 'a'} {emoji} from you.")


def pin(
    message: MessageId,
    remove: Annotated[bool, typer.Option("--remove", help="Unpin it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Pin a message in its channel. `read --pins` prints those that are."""
    changed = as_account().messages.pin(message, not remove)
    shown = {"id": message, "pinned": not remove} | messages.unchanged_note(changed)
    report(shown, as_json, f"Message {message} is {'not ' * remove}pinned.")
