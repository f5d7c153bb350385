"""`crewline webhook`."""

from pathlib import Path
from typing import Annotated

import typer

from crewline.cli import deliveries
from crewline.cli.access import as_administrator
from crewline.cli.connection import Connection
from crewline.cli.options import AsJson, DataDir, command_group
from crewline.cli.output import show
from crewline.client.api import Json
from crewline.core.errors import invalid, not_found
from crewline.core.kinds import WebhookFormat
from crewline.core.names import handle_key

app = command_group("Send an inbox to a URL, to ntfy or to Slack.")

Handle = Annotated[str, typer.Argument(metavar="HANDLE", help="Yourself, or one of your agents.")]
Which = Annotated[
    str | None, typer.Argument(metavar="[ID]", help="Needed only when the account has several.")
]

_FIELDS = "id format origin account { handle owner { handle } }"


@app.command()
def add(
    handle: Handle,
    url: Annotated[
        str | None,
        typer.Argument(
            metavar="[URL]",
            help="If it holds a secret, leave it out: it is then asked for, or read from a pipe.",
        ),
    ] = None,
    format: Annotated[
        WebhookFormat,
        typer.Option(
            case_sensitive=False, help="ntfy and slack alert a person to what needs them."
        ),
    ] = WebhookFormat.STANDARD,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Add a webhook, and print its signing secret."""
    made = _keeper(handle, data_dir).call(
        """mutation($handle: String!, $url: String!, $format: WebhookFormat!) {
          createWebhook(handle: $handle, url: $url, format: $format) { id secret }
        }""",
        handle=handle,
        url=url or deliveries.read_secret("URL"),
        format=format,
    )["createWebhook"]
    text = f"Added. Try it with: crewline webhook test {handle_key(handle)} {made['id']}"
    if format == WebhookFormat.STANDARD:
        text += f"\nIts signing secret is shown only now:\n  {made['secret']}"
    show(made, as_json, text)


@app.command("list")
def list_all(handle: Handle, data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Show the webhooks of an account and of its agents, and what has failed."""
    kept = _keeper(handle, data_dir).call(f"{{ webhooks {{ {_FIELDS} {deliveries.STATUS} }} }}")
    webhooks = [one for one in kept["webhooks"] if _belongs_to(one["account"], handle)]
    rows = [
        [one["id"], f"@{one['account']['handle']}", one["format"].lower(), one["origin"]]
        for one in webhooks
    ]
    text = deliveries.listed(rows, [one["status"] for one in webhooks])
    show(webhooks, as_json, text or f"You keep no webhook of @{handle_key(handle)}.")


@app.command()
def remove(
    handle: Handle, id: Which = None, data_dir: DataDir = None, as_json: AsJson = False
) -> None:
    """Delete a webhook, with whatever was still to be sent to it."""
    server, webhook = _find(handle, id, data_dir)
    server.call("mutation($id: ID!) { deleteWebhook(id: $id) }", id=webhook["id"])
    show(webhook, as_json, f"Removed the webhook to {webhook['origin']}.")


@app.command()
def test(
    handle: Handle, id: Which = None, data_dir: DataDir = None, as_json: AsJson = False
) -> None:
    """Send a test message."""
    server, webhook = _find(handle, id, data_dir)
    server.call("mutation($id: ID!) { testWebhook(id: $id) }", id=webhook["id"])
    listing = f"crewline webhook list {handle_key(handle)}"
    show(webhook, as_json, f"A test is on its way. `{listing}` shows how it went.")


@app.command()
def retry(
    handle: Handle, id: Which = None, data_dir: DataDir = None, as_json: AsJson = False
) -> None:
    """Try again what has failed."""
    deliveries.retry(*_find(handle, id, data_dir), as_json)


def _keeper(handle: str, data_dir: Path | None) -> Connection:
    return as_administrator(data_dir).as_owner_of(handle)


def _belongs_to(account: Json, handle: str) -> bool:
    holders = filter(None, [account, account["owner"]])
    return any(handle_key(holder["handle"]) == handle_key(handle) for holder in holders)


def _find(handle: str, id: str | None, data_dir: Path | None) -> tuple[Connection, Json]:
    server = _keeper(handle, data_dir)
    kept = server.call(f"{{ webhooks {{ {_FIELDS} }} }}")["webhooks"]
    if id is None:
        found = [one for one in kept if handle_key(one["account"]["handle"]) == handle_key(handle)]
    else:
        found = [
            one for one in kept if one["id"] == id.strip() and _belongs_to(one["account"], handle)
        ]
    if not found:
        raise not_found(f"The webhook of @{handle_key(handle)}")
    if len(found) > 1:
        choices = ", ".join(f"{one['id']} ({one['origin']})" for one in found)
        raise invalid(f"@{handle_key(handle)} has several webhooks. Name one: {choices}.")
    return server, found[0]
