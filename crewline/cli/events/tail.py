"""`crewline tail`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from crewline.cli import rendering
from crewline.cli.credentials import as_account, write_private
from crewline.cli.options import AsJson
from crewline.cli.output import note, show
from crewline.client.requests import Json
from crewline.client.types import EventMessagePosted, EventMessageUpdated
from crewline.core.errors import invalid
from crewline.presentation import messages

REMEMBERED_MESSAGES = 1_000


def tail(
    channels: Annotated[
        list[str] | None, typer.Argument(metavar="[CHANNEL]...", help="Default: all of yours.")
    ] = None,
    after: Annotated[
        str | None, typer.Option(metavar="CURSOR", help="Start after this cursor. Default: now.")
    ] = None,
    cursor_file: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Keep the cursor here, and go on from it next time."),
    ] = None,
    follow: Annotated[bool, typer.Option(help="Go on after catching up.")] = True,
    as_json: AsJson = False,
) -> None:
    """Print messages as they come, missing none when the connection breaks.

    With --json each line is {"cursor": ..., "event": ..., "message": ...}.
    """
    client = as_account()
    joined = [client.channels.find_joined(name) for name in channels or ()]
    cursor = (after or _saved(cursor_file) or client.event_cursor()).strip()
    stream = (client.patient if follow else client).events(
        after=cursor, channels=joined, presence=True
    )
    printer = _Printer(as_json)
    try:
        with closing(stream):
            for event in stream:
                if event["type"] == "ResyncRequired":
                    note("crewline: The server no longer has that cursor. Messages were skipped.")
                elif event["type"] == "MessagePosted" or event["type"] == "MessageUpdated":
                    printer.show(event)
                cursor = event["cursor"]
                if cursor_file:
                    write_private(cursor_file, cursor)
                if not follow and event["type"] in ("CaughtUp", "ResyncRequired"):
                    return
    finally:
        if not cursor_file:
            note(f"To go on from here, add: --after {cursor}")


class _Printer:
    """Prints each state of a message once. A replay repeats the present one in every event."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._shown: dict[str, Json] = {}

    def show(self, event: EventMessagePosted | EventMessageUpdated) -> None:
        found = event["message"]
        message = messages.message(found)
        if found["state"] == "STREAMING" or message == self._shown.get(found["id"]):
            return
        self._shown[found["id"]] = message
        if len(self._shown) > REMEMBERED_MESSAGES:
            del self._shown[next(iter(self._shown))]
        kind = "posted" if event["type"] == "MessagePosted" else "updated"
        line = {"cursor": event["cursor"], "event": kind, "message": message}
        show(line, self._as_json, rendering.message(found))


def _saved(cursor_file: Path | None) -> str | None:
    try:
        return cursor_file.read_text(errors="replace").strip() if cursor_file else None
    except FileNotFoundError:
        return None
    except OSError as error:
        raise invalid(f"Cannot read {cursor_file}: {error.strerror}.") from None
