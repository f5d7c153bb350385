"""What commands share in how they are declared."""

from pathlib import Path
from typing import Annotated

import typer

from crewline.cli.connection import Connection
from crewline.core.errors import not_found
from crewline.core.names import fold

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


def command_group(help: str) -> typer.Typer:
    return typer.Typer(help=help, no_args_is_help=True, rich_markup_mode=None)


def organization_id(connection: Connection, name: str | None) -> str | None:
    if name is None:
        return None
    for one in connection.call("{ viewer { organizations { id name } } }")["viewer"][
        "organizations"
    ]:
        if fold(one["name"]) == fold(name):
            return str(one["id"])
    raise not_found(f"The organization {name!r}")
