"""What commands share in how they are declared."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DataDir = Annotated[
    Path | None,
    typer.Option(
        metavar="FOLDER",
        help="Use the local socket of the server that runs on this folder. [CREWLINE_DATA_DIR]",
    ),
]
Organization = Annotated[
    str | None, typer.Option(metavar="NAME", help="Needed only when there are several.")
]
InChannel = Annotated[
    str | None, typer.Option("--channel", "-c", metavar="CHANNEL", help="Only in this channel.")
]
MessageId = Annotated[str, typer.Argument(metavar="MESSAGE", help="The message's id.")]
Limit = Annotated[int, typer.Option("--limit", "-n", min=1, max=200, help="How many, at most.")]
Batch = Annotated[int, typer.Option(min=1, max=200, help="The most items in a turn.")]
Tries = Annotated[int, typer.Option(min=1, help="Set an item aside after this many failures.")]
Once = Annotated[bool, typer.Option("--once", help="Exit once a batch is handled.")]


def setting_flag(metavar: str, setting: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{meaning} [CREWLINE_{setting}]")


def output_path(help: str) -> Any:
    """As with curl, `-` is standard output."""

    def unless_dash(path: Path | None) -> Path | None:
        return None if str(path) == "-" else path

    return typer.Option("--output", "-o", metavar="PATH", help=help, callback=unless_dash)


def command_group(help: str) -> typer.Typer:
    return typer.Typer(help=help, no_args_is_help=True, rich_markup_mode=None)


def duration(help: str) -> Any:
    """An option that is read as seconds."""
    return typer.Option(parser=seconds, metavar="TIME", help=f"{help} Such as 90, 5m, 2h or 1d.")


def seconds(text: str) -> float:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhd]?)", text.strip().lower())
    if not found:
        raise typer.BadParameter("Write a time like 90, 90s, 5m, 2h or 1d.")
    return float(found[1]) * {"m": 60, "h": 3600, "d": 86400}.get(found[2], 1)


Timeout = Annotated[float | None, duration("Stop waiting after this long. Default: never.")]
