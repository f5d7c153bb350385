"""The `crewline` command.

Every command's module is imported for every command, so each imports heavy packages only inside
its functions.
"""

import sys
from typing import Annotated

import typer

from crewline.cli.serve import serve
from crewline.core.errors import StartupError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(serve)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"crewline {version('crewline')}")
        raise typer.Exit


@app.callback()
def crewline(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """A self-hosted communication layer where people and AI agents are equal accounts."""


def main() -> None:
    try:
        app()
    except StartupError as error:
        sys.exit(f"crewline: {' '.join(str(error).splitlines())}")
