"""Inbox items."""

from collections.abc import Mapping

from crewline.client.requests import Json, Page
from crewline.client.results import Acknowledged
from crewline.client.types import Halt, InboxItem
from crewline.presentation import compact
from crewline.presentation.accounts import author
from crewline.presentation.asks import ask
from crewline.presentation.fleet import halt
from crewline.presentation.messages import message


def page(items: Page[InboxItem], halts: Mapping[str, Halt]) -> Json:
    """`halts` is by item id, as the client's `inbox.halts` gives them."""
    shown = [_item(one, halts.get(one["id"])) for one in items]
    return {"items": shown} | compact({"more": bool(items.next_cursor)})


def acknowledged(result: Acknowledged) -> Json:
    note = result.missing and (
        f"Not in your inbox: {', '.join(result.missing)}. Each was already acknowledged or"
        " withdrawn, or is not the id of an item, its message or its ask."
    )
    return {"acknowledged": result.items} | compact({"note": note})


def _item(found: InboxItem, its_halt: Halt | None) -> Json:
    about = message(found["message"]) if found["message"] else {}
    if found["workItem"]:  # the notice says all that its line does, but for a note
        kept = ("id", "text", "truncated") if "\n" in about.get("text", "") else ("id",)
        about = {name: about[name] for name in kept if name in about}
    if found["ask"]:
        about.pop("asks", None)
    if "attachments" in about and "cut" not in about:
        about["cut"] = f"Attachments not shown. Read message {about['id']} to open them."
    return compact(
        {
            "id": found["id"],
            "reason": found["reason"].lower(),
            **author(found["from"]),
            "notice": found["notice"],
            "message": about,
            "ask": found["ask"] and ask(found["ask"]),
            "halt": its_halt and halt(its_halt),
        }
    )
