"""`crewline key`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from crewline.cli.accounts import operations
from crewline.cli.connection import CommandClient
from crewline.cli.credentials import as_administrator
from crewline.cli.options import AsJson, DataDir, command_group
from crewline.cli.output import show, table
from crewline.core.errors import not_found
from crewline.core.names import clean_handle
from crewline.presentation import moment

app = command_group("List, make and revoke API keys.")

SETUP_TEMPLATES = Path(__file__).parents[2] / "web" / "static" / "agent-setup.json"

Handle = Annotated[str, typer.Argument(metavar="HANDLE", help="An agent or a user.")]


@app.command("list")
def list_keys(handle: Handle, data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """List an account's keys. Their secrets are not kept."""
    found = as_administrator(data_dir).as_owner_of(handle).execute(operations.keys(handle=handle))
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
    client = as_administrator(data_dir)
    made = client.execute(operations.create_key(handle=handle, label=label))["createApiKey"]
    holder = {"id": made["id"], "handle": clean_handle(handle)}
    opening = f"Made key {made['id']} for @{holder['handle']}."
    show_key(client, holder, made["secret"], opening, as_json)


@app.command()
def revoke(
    key_id: Annotated[str, typer.Argument(metavar="ID", help="From `crewline key list`.")],
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """End a key, with its open waits and subscriptions."""
    as_administrator(data_dir).execute(operations.revoke_key(id=key_id))
    show({"id": key_id, "revoked": True}, as_json, f"Revoked key {key_id}.")


def show_key(
    client: CommandClient, holder: dict[str, str], key: str, opening: str, as_json: bool
) -> None:
    values = {"url": client.url, "key": key, "handle": holder["handle"]}
    setups = [
        {"title": one["title"], "text": one["template"].format_map(values)}
        for one in json.loads(SETUP_TEMPLATES.read_text())
    ]
    parts = [f"{opening} The key is shown only now:\n{key}"]
    parts += [f"{setup['title']}:\n{setup['text']}" for setup in setups]
    text = "\n\n".join(part.replace("\n", "\n  ") for part in parts)
    show({**holder, **values, "setup": setups}, as_json, text)
