"""`crewline inbox` and `acknowledge`."""

from typing import Annotated

import typer

from crewline.cli import rendering
from crewline.cli.credentials import as_account
from crewline.cli.messages.waiting import NOTHING_YET, timing_out_if_paused
from crewline.cli.options import AsJson, Limit, Timeout
from crewline.cli.output import note, report, show
from crewline.client.enums import INBOX_REASON
from crewline.presentation import inbox as shown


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
    client = as_account()
    wanted = [INBOX_REASON.parse(reason, "--reason") for reason in reasons or ()]
    if waits := wait or timeout is not None:
        client = client.patient
        with timing_out_if_paused({"items": []}, as_json):
            items = client.inbox.wait(timeout, limit=limit, reasons=wanted)
    else:
        items = client.inbox.read(limit=limit, reasons=wanted)
    halts = client.inbox.halts(items)
    text = "\n".join(rendering.item(item, halts.get(item["id"])) for item in items)
    show(shown.page(items, halts), as_json, text or ("" if waits else "No items."))
    if items.next_cursor and not as_json:
        note("There are more.")
    if take and items:
        client.inbox.acknowledge(*(item["id"] for item in items))
    if waits and not items:
        raise typer.Exit(NOTHING_YET)


def acknowledge(
    items: Annotated[
        list[str], typer.Argument(metavar="ITEM...", help="Their ids, or their messages'.")
    ],
    as_json: AsJson = False,
) -> None:
    """Take items out of your inbox."""
    result = as_account().inbox.acknowledge_any(*items)
    report(shown.acknowledged(result), as_json, f"Acknowledged {result.items} of {len(items)}.")
