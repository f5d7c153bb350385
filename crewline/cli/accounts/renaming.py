"""`crewline user rename` and `crewline agent rename`."""

from typing import Annotated

import typer

from crewline.cli.accounts import operations
from crewline.cli.credentials import as_administrator
from crewline.cli.options import AsJson, DataDir
from crewline.cli.output import show
from crewline.core.errors import invalid
from crewline.presentation import compact


def rename(
    handle: Annotated[str, typer.Argument(metavar="HANDLE", help="Its present handle.")],
    new_handle: Annotated[
        str | None, typer.Argument(metavar="[NEW]", help="The old one is free at once.")
    ] = None,
    name: Annotated[str | None, typer.Option(help='The name to show. "" clears it.')] = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Change a handle, or the name to show. Keys and sign-ins keep working."""
    if new_handle is None and name is None:
        raise invalid("Give a new handle, --name, or both.")
    owner = as_administrator(data_dir).as_owner_of(handle)
    before = owner.execute(operations.profile_of(handle=handle))["account"]
    after = owner.accounts.rename(handle, new_handle, name=name)
    remark = f"@{after['handle']} was already so. Nothing changed." if after == before else None
    result = {"handle": after["handle"], "name": after["displayName"]} | compact({"note": remark})
    show(result, as_json, remark or f"Now @{after['handle']}, shown as {after['displayName']}.")
