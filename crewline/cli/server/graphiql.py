"""`crewline graphiql`."""

from pathlib import Path
from typing import Annotated

import typer

from crewline.cli.options import AsJson
from crewline.cli.output import show
from crewline.cli.server.backup import DataDir
from crewline.core.errors import StartupError


def graphiql(
    data_dir: DataDir = None,
    packed: Annotated[
        Path | None,
        typer.Option("--from", metavar="FOLDER", help="Take the files that `npm pack` left here."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Install GraphiQL, the API's explorer, in the data folder. The server may keep running.

    Its packages come from npm, with your registry settings, and are checked by hash.
    """
    from crewline.cli.server.settings import load_settings
    from crewline.server.data_folder import LOCK_NAME
    from crewline.server.graphql.graphiql_install import install, is_installed

    folder = load_settings(data_dir=data_dir).data_dir.expanduser().absolute()
    if not (folder / LOCK_NAME).exists():
        raise StartupError(
            f"No server has run on {folder}. Give the server's --data-dir, or start it first."
        )
    if is_new := not is_installed(folder):
        install(folder, packed and packed.expanduser())
    text = f"GraphiQL is {'now' if is_new else 'already'} in {folder}. Open /graphql in a browser."
    show({"dataDir": str(folder), "changed": is_new}, as_json, text)
