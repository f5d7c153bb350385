"""The `crewline` command.

Every command's module is imported for every command, so each imports heavy packages only inside
its functions.
"""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from crewline.cli import (
    agents,
    asks,
    backup,
    channels,
    doctor,
    fleet,
    inbox,
    keys,
    listen,
    login,
    messages,
    repositories,
    tail,
    users,
    webhooks,
)
from crewline.cli.demo import demo
from crewline.cli.free_text import QueryCommand, TextCommand
from crewline.cli.output import note
from crewline.cli.serve import serve
from crewline.core.errors import Refusal, StartupError


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """A command fails by raising Refusal or StartupError."""
        try:
            return super().invoke(ctx)
        except (Refusal, StartupError) as error:
            note(f"crewline: {' '.join(str(error).splitlines())}")
            raise typer.Exit(1) from None


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(serve)
app.command()(demo)
app.add_typer(users.app, name="user")
app.add_typer(agents.app, name="agent")
app.add_typer(repositories.app, name="repo")
app.add_typer(webhooks.app, name="webhook")
app.add_typer(keys.app, name="key")
app.add_typer(channels.app, name="channel")
_TAKING_TEXT: dict[object, type[TextCommand]] = {
    messages.send: TextCommand,
    messages.search: QueryCommand,
    asks.ask: TextCommand,
    asks.answer: TextCommand,
    fleet.challenge: TextCommand,
}
for command in (
    *(login.login, login.logout, login.whoami, doctor.doctor),
    *(messages.send, messages.read, messages.file, messages.search, tail.tail),
    *(asks.ask, asks.wait, asks.answer),
    *(inbox.inbox, inbox.acknowledge, listen.listen),
    *(fleet.boards, fleet.roster, fleet.challenge),
    *(backup.backup, backup.restore),
):
    app.command(cls=_TAKING_TEXT.get(command))(command)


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
    app()
