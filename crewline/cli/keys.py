"""`crewline key`."""

from typing import Annotated

import typer

from crewline.cli.access import as_administrator
from crewline.cli.agents import show_key
from crewline.cli.options import AsJson, DataDir, command_group
from crewline.cli.output import show, table
from crewline.client.shapes import moment
from crewline.core.errors import not_found
from crewline.core.names import clean_handle

app = command_group("List, make and revoke API keys.")

Handle = Annotated[str, typer.Argument(metavar="HANDLE", help="An agent or a user.")]


@app.command("list")
def list_keys(handle: Handle, data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """List an account's keys. Their secrets are not kept."""
    document = """query($handle: String!) {
      account(handle: $handle) { handle } apiKeys(handle: $handle) { id label createdAt }
    }"""
    found = as_administrator(data_dir).as_owner_of(handle).call(document, handle=handle)
    if not (found["account"] or found["apiKeys"]):
        raise not_found(f"The account @{clean_handle(handle)}")
    keys = [
        {"id": key["id"], "created_at": moment(key["createdAt"]), "label": key["label"]}
        for key in found["apiKeys"]
    ]
    rows = [[value or "" for value in key.values()] for key in keys]
    show({"keys": keys}, as_json, table(rows) or "No keys.")


@app.command()
def add(
    handle: Handle,
    label: Annotated[str | None, typer.Option(help="To tell it from others.")] = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Make another key, and print it with its MCP set-up."""
    server = as_administrator(data_dir)
    document = """mutation($handle: String!, $label: String) {
      createApiKey(handle: $handle, label: $label) { id secret }
    }"""
    made = server.call(document, handle=handle, label=label)["createApiKey"]
    holder = {"id": made["id"], "handle": clean_handle(handle)}
    opening = f"Made key {made['id']} for @{holder['handle']}."
    show_key(server, holder, made["secret"], opening, as_json)


@app.command()
def revoke(
    key_id: Annotated[str, typer.Argument(metavar="ID", help="From `crewline key list`.")],
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """End a key, with its open waits and subscriptions."""
    as_administrator(data_dir).call("mutation($id: ID!) { revokeApiKey(id: $id) }", id=key_id)
    show({"id": key_id, "revoked": True}, as_json, f"Revoked key {key_id}.")
