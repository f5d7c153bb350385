"""`crewline serve`."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crewline.cli.options import setting_flag
from crewline.cli.server import operations

if TYPE_CHECKING:
    from crewline.core.settings import Settings
    from crewline.server.run import Running

OPEN_FILES_WANTED = 10_240


def serve(
    data_dir: Annotated[
        str | None,
        setting_flag(
            "FOLDER", "DATA_DIR", "Where the data is kept. Default: ~/.local/share/crewline."
        ),
    ] = None,
    host: Annotated[
        str | None, setting_flag("ADDRESS", "HOST", "The address to listen on. Default: 127.0.0.1.")
    ] = None,
    port: Annotated[
        str | None, setting_flag("NUMBER", "PORT", "The port; 0 takes any free one. Default: 8470.")
    ] = None,
    public_url: Annotated[
        str | None,
        setting_flag("URL", "PUBLIC_URL", "The address that links use, if it is another."),
    ] = None,
    database_url: Annotated[
        str | None,
        setting_flag(
            "URL", "DATABASE_URL", "A PostgreSQL 15 or later, in place of the embedded one."
        ),
    ] = None,
    redis_url: Annotated[
        str | None,
        setting_flag("URL", "REDIS_URL", "A Redis, for prompt events between several servers."),
    ] = None,
    workers: Annotated[
        str | None, setting_flag("NUMBER", "WORKERS", "Processes that share the port. Default: 1.")
    ] = None,
) -> None:
    """Run the server until Ctrl-C."""
    import uvloop

    from crewline.cli.server.settings import load_settings
    from crewline.cli.server.signals import until_signalled
    from crewline.server.logs import start_logging

    settings = load_settings(
        data_dir=data_dir,
        host=host,
        port=port,
        public_url=public_url,
        database_url=database_url,
        redis_url=redis_url,
        workers=workers,
    )
    start_logging(settings)
    _allow_many_connections()
    uvloop.run(until_signalled(_serve(settings)))


async def _serve(settings: "Settings") -> None:
    import asyncio

    from crewline.server.interpreter import tune_for_serving
    from crewline.server.run import running

    async with running(settings) as server:
        tune_for_serving()
        typer.echo(_greeting(server, await server.services.first_sign_in_code()))
        await asyncio.Event().wait()


def _allow_many_connections() -> None:
    """Raises the limit on open files, which may be only 256: each subscriber holds a socket."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft < OPEN_FILES_WANTED:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, OPEN_FILES_WANTED), hard))


def _greeting(server: "Running", sign_in_code: str | None) -> str:
    curl = ["curl", "--unix-socket", str(server.socket_path), "http://localhost/graphql"]
    curl += [
        "-H",
        "Content-Type: application/json",
        "-d",
        json.dumps({"query": operations.admin_key().document}),
    ]
    lines = [
        f"Crewline is running at {server.url}",
        "",
        f"  GraphQL and GraphiQL  {server.public_url}/graphql",
        f"  Data folder           {server.data_dir}",
        "",
    ]
    if sign_in_code:
        link = f"{server.public_url}/#code={sign_in_code}"
        lines += ["Open this link to sign in (it works once):", f"  {link}", ""]
    lines += [
        "In another terminal, add a person or an agent:",
        f"  {_administer(server, 'user', 'add', 'ana')}",
        f"  {_administer(server, 'agent', 'add', 'scout')}",
        "",
    ]
    lines += ["Make an API key for admin:", f"  {shlex.join(curl)}", "", "Press Ctrl-C to stop."]
    return "\n".join(lines)


def _administer(server: "Running", *arguments: str) -> str:
    """A command that works in a new terminal, which lacks this one's variables and virtualenv."""
    program = sys.argv[0]
    on_path = shutil.which("crewline") == program and "VIRTUAL_ENV" not in os.environ
    command = ["crewline" if on_path else str(Path(program).absolute()), *arguments]
    return shlex.join([*command, "--data-dir", str(server.data_dir)])
