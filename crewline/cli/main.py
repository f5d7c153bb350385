"""The table of commands, and the program's entry point."""

import errno
import gc
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from crewline.cli.free_text import QueryCommand, TextCommand
from crewline.cli.output import note
from crewline.core.errors import Refusal, StartupError

# In the order of --help. Each module has a function of the command's name, or else a group `app`.
_MODULES = {
    "serve": "server.serve",
    "demo": "server.demo",
    "connect": "accounts.connect",
    "disconnect": "accounts.connect",
    "login": "accounts.login",
    "logout": "accounts.login",
    "whoami": "accounts.login",
    "doctor": "server.doctor",
    "send": "messages.sending",
    "read": "messages.reading",
    "react": "messages.marks",
    "pin": "messages.marks",
    "file": "messages.files",
    "search": "messages.reading",
    "export": "messages.exporting",
    "tail": "events.tail",
    "ask": "messages.asks",
    "wait": "messages.asks",
    "answer": "messages.asks",
    "inbox": "messages.inbox",
    "acknowledge": "messages.inbox",
    "run": "events.run",
    "listen": "events.listen",
    "stop": "fleet.turns",
    "retry": "fleet.turns",
    "boards": "fleet.commands",
    "roster": "fleet.commands",
    "blockers": "fleet.digest",
    "digest": "fleet.digest",
    "work": "fleet.work",
    "lease": "fleet.leases",
    "challenge": "accounts.tokens",
    "backup": "server.backup",
    "restore": "server.backup",
    "graphiql": "server.graphiql",
    "user": "accounts.users",
    "agent": "accounts.agents",
    "repo": "integrations.repositories",
    "webhook": "integrations.webhooks",
    "key": "accounts.keys",
    "channel": "channels.commands",
    "topic": "channels.topics",
}
_TAKING_TEXT = {
    "send": TextCommand,
    "search": QueryCommand,
    "ask": TextCommand,
    "answer": TextCommand,
    "challenge": TextCommand,
    "react": TextCommand,  # for -1
}
_PLAIN: dict[str, Any] = {
    "add_completion": False,
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
}


class _LazyCommands(Mapping[str, Any]):
    """Imports a command's module only when the command is looked up."""

    def __getitem__(self, name: str) -> Any:
        module = import_module(f"crewline.cli.{_MODULES[name]}")
        holder = typer.Typer(**_PLAIN)
        if hasattr(module, "app"):
            holder.add_typer(module.app, name=name)
        else:
            holder.command(name, cls=_TAKING_TEXT.get(name))(getattr(module, name))
        return typer.main.get_group(holder).commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULES)

    def __len__(self) -> int:
        return len(_MODULES)


class _Root(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = _LazyCommands()  # type: ignore[assignment]  # nothing adds to them

    def invoke(self, ctx: Any) -> Any:
        """A command fails by raising Refusal or StartupError."""
        try:
            return super().invoke(ctx)
        except (Refusal, StartupError) as error:
            note(f"crewline: {' '.join(str(error).splitlines())}")
            raise typer.Exit(1) from None
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            note(f"crewline: Cannot write {error.filename or 'the output'}: {error.strerror}.")
            raise typer.Exit(1) from None


app = typer.Typer(cls=_Root, no_args_is_help=True, **_PLAIN)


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
    finally:
        # Skips the garbage collection at exit, which takes a fifth of a short command's time.
        gc.freeze()
