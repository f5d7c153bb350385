"""What the commands that wait have in common."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from crewline.cli.output import note, show
from crewline.client.requests import Json
from crewline.client.retries import is_pause
from crewline.core.errors import Refusal

NOTHING_YET = 5  # the exit code of a wait whose time is up


@contextmanager
def timing_out_if_paused(result: Json, as_json: bool, advice: str = "") -> Iterator[None]:
    """The client raises if time is up during a pause. A command then ends as for any timeout."""
    try:
        yield
    except Refusal as refusal:
        if not is_pause(refusal):
            raise
        note(f"crewline: Time is up, and you are still paused.\n{advice}".rstrip())
        show(result | {"paused": True}, as_json, "")
        raise typer.Exit(NOTHING_YET) from None
