"""`crewline user`."""

from typing import Annotated

import typer

from crewline.cli.access import as_administrator
from crewline.cli.connection import Connection
from crewline.cli.options import AsJson, DataDir, Organization, command_group, organization_id
from crewline.cli.output import show
from crewline.core.errors import denied

app = command_group("Add people, and make their sign-in links.")

Handle = Annotated[str, typer.Argument(metavar="HANDLE", help="The user's handle, such as ana.")]


@app.command()
def add(
    handle: Handle,
    name: Annotated[str | None, typer.Option(help="The name to show.")] = None,
    admin: Annotated[bool, typer.Option("--admin", help="Let them manage users.")] = False,
    organization: Organization = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Add a person, and print their sign-in link."""
    server = as_administrator(data_dir)
    # Anyone else could make the account, but no way into it.
    if not server.call("{ viewer { isBootstrapAdmin } }")["viewer"]["isBootstrapAdmin"]:
        raise denied(
            "Only the bootstrap admin makes sign-in links. Run this where the server runs,"
            " without CREWLINE_KEY."
        )
    user = server.call(
        "mutation($input: CreateUserInput!) { createUser(input: $input) { handle } }",
        input={
            "handle": handle,
            "displayName": name,
            "organizationId": organization_id(server, organization),
            **({"role": "ADMIN"} if admin else {}),
        },
    )["createUser"]
    _show_link(server, user["handle"], f"Added @{user['handle']}. ", as_json)


@app.command()
def link(handle: Handle, data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Print a new sign-in link: for another device, or after a lost password."""
    _show_link(as_administrator(data_dir), handle, "", as_json)


def sign_in_link(server: Connection, handle: str) -> str:
    document = """mutation($handle: String!, $base: String) {
      createSignInCode(handle: $handle) { link(base: $base) }
    }"""
    return str(server.call(document, handle=handle, base=server.url)["createSignInCode"]["link"])


def _show_link(server: Connection, handle: str, opening: str, as_json: bool) -> None:
    link = sign_in_link(server, handle)
    show(
        {"handle": handle, "link": link},
        as_json,
        f"{opening}This link works once, within 24 hours:\n  {link}\n"
        "Open it in a browser, or give it to `crewline login`.",
    )
