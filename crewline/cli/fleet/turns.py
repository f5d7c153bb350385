"""`crewline stop` and `retry`, for whoever oversees an agent under `run` or `listen`."""

from typing import Annotated

import typer

from crewline.cli import rendering
from crewline.cli.credentials import as_account
from crewline.cli.options import AsJson
from crewline.cli.output import show
from crewline.client.requests import Json
from crewline.client.types import SetAsideItem
from crewline.core.errors import invalid, not_found
from crewline.presentation import compact
from crewline.presentation.messages import message


def stop(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="Its handle.")],
    as_json: AsJson = False,
) -> None:
    """Stop the turn that `run` or `listen` is running for an agent."""
    as_account().fleet.stop_turn(agent)
    show({"stopping": agent}, as_json, "It has been told to stop.")


def retry(
    items: Annotated[
        list[str] | None, typer.Argument(metavar="[ITEM...]", help="Their ids.")
    ] = None,
    discard: Annotated[bool, typer.Option("--discard", help="Drop them instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the items that your agents have set aside, or have some tried again."""
    if discard and not items:
        raise invalid("Name the items to discard. `crewline retry` lists them.")
    inbox = as_account().inbox
    if not items:
        found = inbox.set_aside_items()
        text = "\n".join(map(rendering.set_aside_item, found)) or "Nothing is set aside."
        return show({"items": [_as_json(one) for one in found]}, as_json, text)
    if not (count := inbox.settle_set_aside(*items, retry=not discard)):
        raise not_found(f"The set-aside item {', '.join(items)}")
    done = "discarded" if discard else "put back"
    return show({"settled": count}, as_json, f"{count} of {len(items)} {done}.")


def _as_json(item: SetAsideItem) -> Json:
    return compact(
        {
            "id": item["id"],
            "agent": item["account"]["handle"],
            "problem": item["problem"],
            "message": item["message"] and message(item["message"]),
        }
    )
