"""`crewline tail`."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import typer

from crewline.cli import events, render
from crewline.cli.access import as_account, write_private
from crewline.cli.connection import Connection
from crewline.cli.options import AsJson
from crewline.cli.output import note, show
from crewline.cli.retrying import passes
from crewline.client import shapes
from crewline.client.api import Json
from crewline.client.channels import find_joined
from crewline.core.errors import Refusal, invalid

RECONNECT_SECONDS = 1
REMEMBERED_MESSAGES = 1_000

_MESSAGES = f"""
... on MessagePosted {{ message {{ {shapes.MESSAGE} }} }}
... on MessageUpdated {{ message {{ {shapes.MESSAGE} }} }}"""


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
    server = as_account()
    ids = [server.run(find_joined, name)["id"] for name in channels or ()]
    start = after or _saved(cursor_file) or server.call("{ eventCursor }")["eventCursor"]
    reader = _Reader(server, ids or None, start.strip(), cursor_file, as_json)
    try:
        reader.follow() if follow else reader.read(follow=False)
    finally:
        if not cursor_file:
            note(f"To go on from here, add: --after {reader.cursor}")


@dataclass
class _Reader:
    server: Connection
    channel_ids: list[str] | None
    cursor: str
    cursor_file: Path | None
    as_json: bool
    is_cut_off: bool = False
    # Events carry a message's present state, so a replay holds the same one several times.
    shown: dict[str, Json] = field(default_factory=dict)

    def follow(self) -> None:
        while True:
            try:
                self.read(follow=True)
            except Refusal as refusal:
                if not passes(refusal, through_pause=True):
                    raise
                if not self.is_cut_off:
                    note(f"crewline: {refusal.message} Trying again.")
                self.is_cut_off = True
            time.sleep(RECONNECT_SECONDS)

    def read(self, follow: bool) -> None:
        for event in events.subscribe(self.server, _MESSAGES, self.cursor, self.channel_ids):
            self.is_cut_off = False
            if event["__typename"] == "ResyncRequired":
                note("crewline: The server no longer has that cursor. Messages were skipped.")
            elif "message" in event and event["message"]["state"] != "STREAMING":
                self._show(event)
            self.cursor = event["cursor"]
            if self.cursor_file:
                write_private(self.cursor_file, self.cursor)
            if event["__typename"] == "CaughtUp" and not follow:
                return

    def _show(self, event: Json) -> None:
        message = shapes.message(event["message"])
        if message != self.shown.get(message["id"]):
            self.shown[message["id"]] = message
            if len(self.shown) > REMEMBERED_MESSAGES:
                del self.shown[next(iter(self.shown))]
            kind = "posted" if event["__typename"] == "MessagePosted" else "updated"
            line = {"cursor": event["cursor"], "event": kind, "message": message}
            show(line, self.as_json, render.message(message))


def _saved(cursor_file: Path | None) -> str | None:
    try:
        return cursor_file.read_text(errors="replace").strip() if cursor_file else None
    except FileNotFoundError:
        return None
    except OSError as error:
        raise invalid(f"Cannot read {cursor_file}: {error.strerror}.") from None
