"""`crewline webhook`."""

from pathlib import Path
from typing import Annotated

import typer

from crewline.cli.connection import CommandClient
from crewline.cli.credentials import as_administrator
from crewline.cli.integrations import deliveries, operations
from crewline.cli.integrations.operations import Webhook
from crewline.cli.options import AsJson, DataDir, command_group
from crewline.cli.output import show
from crewline.client.enums import WEBHOOK_FORMAT
from crewline.core.errors import invalid, not_found
from crewline.core.kinds import WebhookFormat
from crewline.core.names import handle_key

app = command_group("Send an inbox to a URL, to ntfy or to Slack.")

_MENTIONS = "Send mentions, replies and direct messages to ntfy or Slack too."
_FOR_IPHONES = (
    "To reach an iPhone at once, your own ntfy server needs base-url, and upstream-base-url set to"
    " https://ntfy.sh."
)

Handle = Annotated[str, typer.Argument(metavar="HANDLE", help="Yourself, or one of your agents.")]
Label = Annotated[str | None, typer.Option(help="A name that tells it from others, such as Phone.")]
Which = Annotated[
    str | None, typer.Argument(metavar="[ID]", help="Needed only when the account has several.")
]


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
    mentions: Annotated[bool, typer.Option("--mentions", help=_MENTIONS)] = False,
    label: Label = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Add a webhook, and print its signing secret."""
    client = _as_owner(handle, data_dir)
    url = url or deliveries.read_secret("URL")
    request = operations.create_webhook(
        handle=handle, url=url, format=WEBHOOK_FORMAT.parse(format), mentions=mentions, label=label
    )
    made = client.execute(request)["createWebhook"]
    text = f"Added. Try it with: crewline webhook test {handle_key(handle)} {made['id']}"
    if format == WebhookFormat.STANDARD:
        text += f"\nIts signing secret is shown only now:\n  {made['secret']}"
    elif format == WebhookFormat.NTFY and "ntfy.sh/" not in url.lower():
        text += f"\n{_FOR_IPHONES}"
    show(made, as_json, text)


@app.command("list")
def list_all(handle: Handle, data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Show the webhooks of an account and of its agents, and what has failed."""
    kept = _as_owner(handle, data_dir).execute(operations.webhooks(with_status=True))
    webhooks = [one for one in kept["webhooks"] if _belongs_to(one, handle)]
    rows = [
        [one["id"], f"@{one['account']['handle']}", _format_of(one), _target_of(one)]
        for one in webhooks
    ]
    text = deliveries.listed(rows, [one["status"] for one in webhooks])
    show(webhooks, as_json, text or f"You keep no webhook of @{handle_key(handle)}.")


@app.command("set")
def change(
    handle: Handle,
    id: Which = None,
    mentions: Annotated[
        bool | None, typer.Option("--mentions/--no-mentions", help=_MENTIONS)
    ] = None,
    label: Label = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Choose what ntfy or Slack gets, or label a webhook."""
    if mentions is None and label is None:
        raise invalid("Give --mentions, --no-mentions or --label.")
    client, webhook = _find(handle, id, data_dir)
    said = []
    if mentions is not None:
        client.execute(operations.set_webhook_mentions(id=webhook["id"], mentions=mentions))
        webhook["mentions"] = mentions
        said.append(
            f"{'now gets' if mentions else 'gets no'} mentions, replies and direct messages"
        )
    if label is not None:
        request = operations.set_webhook_label(id=webhook["id"], label=label)
        webhook["label"] = client.execute(request)["setWebhookLabel"]
        said.append(f"is labelled {webhook['label']}" if webhook["label"] else "has no label")
    show(webhook, as_json, f"{webhook['origin']} {', and '.join(said)}.")


@app.command()
def remove(
    handle: Handle, id: Which = None, data_dir: DataDir = None, as_json: AsJson = False
) -> None:
    """Delete a webhook, with whatever was still to be sent to it."""
    client, webhook = _find(handle, id, data_dir)
    client.execute(operations.delete_webhook(id=webhook["id"]))
    show(webhook, as_json, f"Removed the webhook to {_target_of(webhook)}.")


@app.command()
def test(
    handle: Handle, id: Which = None, data_dir: DataDir = None, as_json: AsJson = False
) -> None:
    """Send a test message."""
    client, webhook = _find(handle, id, data_dir)
    client.execute(operations.test_webhook(id=webhook["id"]))
    listing = f"crewline webhook list {handle_key(handle)}"
    show(webhook, as_json, f"A test is on its way. `{listing}` shows how it went.")


@app.command()
def retry(
    handle: Handle, id: Which = None, data_dir: DataDir = None, as_json: AsJson = False
) -> None:
    """Try again what has failed."""
    client, webhook = _find(handle, id, data_dir)
    deliveries.retry(client, webhook["id"], as_json)


def _format_of(webhook: Webhook) -> str:
    chosen = webhook["mentions"] and webhook["format"] != WebhookFormat.STANDARD
    return webhook["format"].lower() + (" with mentions" if chosen else "")


def _target_of(webhook: Webhook) -> str:
    return webhook["origin"] + (f" '{webhook['label']}'" if webhook["label"] else "")


def _as_owner(handle: str, data_dir: Path | None) -> CommandClient:
    return as_administrator(data_dir).as_owner_of(handle)


def _belongs_to(webhook: Webhook, handle: str) -> bool:
    """Whether it is that account's, or one of its agents'."""
    holders = (webhook["account"], webhook["account"]["owner"])
    return any(one and handle_key(one["handle"]) == handle_key(handle) for one in holders)


def _find(handle: str, id: str | None, data_dir: Path | None) -> tuple[CommandClient, Webhook]:
    client = _as_owner(handle, data_dir)
    kept = client.execute(operations.webhooks())["webhooks"]
    if id is None:
        found = [one for one in kept if handle_key(one["account"]["handle"]) == handle_key(handle)]
    else:
        found = [one for one in kept if one["id"] == id.strip() and _belongs_to(one, handle)]
    if not found:
        raise not_found(f"The webhook of @{handle_key(handle)}")
    if len(found) > 1:
        choices = ", ".join(f"{one['id']} ({_target_of(one)})" for one in found)
        raise invalid(f"@{handle_key(handle)} has several webhooks. Name one: {choices}.")
    return client, found[0]
