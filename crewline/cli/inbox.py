"""`crewline inbox` and `acknowledge`."""

from typing import Annotated

import typer

from crewline.cli import render
from crewline.cli.access import as_account
from crewline.cli.options import NOTHING_YET, AsJson, Limit, Timeout, constant
from crewline.cli.output import note, report, show
from crewline.cli.retrying import poll
from crewline.client import reading
from crewline.client.api import Json
from crewline.core.kinds import InboxReason


def inbox(
    wait: Annotated[
        bool, typer.Option("--wait", help="If it is empty, wait. Exits with 5 on a timeout.")
    ] = False,
    timeout: Timeout = None,
    reasons: Annotated[
        list[str] | None,
        typer.Option("--reason", metavar="REASON", help="Only these, such as ask or mention."),
    ] = None,
    take: Annotated[
        bool, typer.Option("--acknowledge", help="Acknowledge the items once they are printed.")
    ] = False,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """Print what wants your attention, oldest first. Items stay until acknowledged."""
    server = as_account()
    wanted = [constant(InboxReason, reason, "--reason") for reason in reasons or ()]

    def look(seconds: int) -> Json:
        return server.run(reading.inbox, limit, seconds, wanted)

    waits = wait or timeout is not None
    page = poll(look, lambda page: bool(page["items"]), timeout) if waits else look(0)
    page = page or {"items": [], "paused": True}
    items = page["items"]
    show(page, as_json, "\n".join(map(render.item, items)) or ("" if waits else "No items."))
    if "more" in page and not as_json:
        note("There are more.")
    if take and items:
        server.run(reading.acknowledge, [item["id"] for item in items])
    if waits and not items:
        raise typer.Exit(NOTHING_YET)


def acknowledge(
    items: Annotated[
        list[str], typer.Argument(metavar="ITEM...", help="Their ids, or their messages'.")
    ],
    as_json: AsJson = False,
) -> None:
    """Take items out of your inbox."""
    result = as_account().run(reading.acknowledge_any, items)
    report(result, as_json, f"Acknowledged {result['acknowledged']} of {len(items)}.")
