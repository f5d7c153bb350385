"""`crewline user`."""

from typing import Annotated

import typer

from crewline.cli.accounts import operations, renaming
from crewline.cli.connection import CommandClient
from crewline.cli.credentials import as_administrator
from crewline.cli.options import AsJson, DataDir, Organization, command_group
from crewline.cli.output import show
from crewline.client.types import CreateUserInput
from crewline.core.errors import denied

app = command_group("Add and rename people, and make their sign-in links.")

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
    client = as_administrator(data_dir)
    # An organization's admin could make the account, but not its sign-in link.
    if not client.execute(operations.is_bootstrap_admin())["viewer"]["isBootstrapAdmin"]:
        raise denied(
            "Only the bootstrap admin makes sign-in links. Run this where the server runs,"
            " without CREWLINE_KEY."
        )
    fields: CreateUserInput = {
        "handle": handle,
        "displayName": name,
        "organizationId": client.accounts.organization_id(organization),
        "role": "ADMIN" if admin else "MEMBER",
        "takeOverAgents": True,
    }
    user = client.execute(operations.create_user(input=fields))["createUser"]
    opening = f"Added @{user['handle']}. "
    if client.local and (agents := client.as_owner_of(user["handle"]).fleet.roster()):
        handles = ", ".join(f"@{one['agent']['handle']}" for one in agents)
        opening += f"As the first user, they now own {handles}. "
    _show_link(client, user["handle"], opening, as_json)


@app.command()
def link(handle: Handle, data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Print a new sign-in link: for another device, or after a lost password."""
    _show_link(as_administrator(data_dir), handle, "", as_json)


app.command()(renaming.rename)


def _show_link(client: CommandClient, handle: str, opening: str, as_json: bool) -> None:
    made = client.execute(operations.create_sign_in_link(handle=handle, base=client.url))
    link = made["createSignInCode"]["link"]
    show(
        {"handle": handle, "link": link},
        as_json,
        f"{opening}This link works once, within 24 hours:\n  {link}\n"
        "Open it in a browser, or give it to `crewline login`.",
    )
