"""Work items and leases."""

from crewline.client.channel_names import label
from crewline.client.requests import Json, Page
from crewline.client.types import Lease, LeaseConflict, WorkItem, WorkItemInFull
from crewline.presentation import compact, mentions, moment

NONE_READY = "No item is ready for you. Your inbox will say when one of yours is."


def standing(item: WorkItem) -> str:
    """Its state, with OPEN told apart."""
    if item["state"] == "OPEN":
        return "ready" if item["ready"] else "waiting"
    return item["state"].lower()


def unfinished_before(item: WorkItem) -> list[str]:
    return [one["id"] for one in item["after"] if one["state"] != "DONE"]


def brief(item: WorkItem) -> Json:
    return compact(
        {
            "id": item["id"],
            "title": item["title"],
            "state": standing(item),
            "from": item["createdBy"]["handle"],
            "assignee": item["assignee"] and item["assignee"]["handle"],
            "after": unfinished_before(item),
        }
    )


def in_full(item: WorkItemInFull) -> Json:
    """Each note is beside the account that wrote it."""
    notes = [
        {"from": one["actor"] and one["actor"]["handle"], one["kind"].lower(): one["note"]}
        for one in item["history"]
        if one["note"]
    ]
    return brief(item) | compact(
        {"channel": label(item["channel"]), "description": item["description"], "notes": notes}
    )


def changed(item: WorkItemInFull) -> Json:
    """After a change of the caller's own, whose text it already knows."""
    told = [one["handle"] for one in item["offeredTo"]]
    unheard = item["ready"] and not told and not item["assignee"]
    return brief(item) | compact(
        {
            "told": mentions(told),
            "note": unheard and "Nobody was told: it has no assignee, and no other subscriber.",
        }
    )


def page(items: Page[WorkItem]) -> Json:
    return {"items": list(map(brief, items))} | compact({"cursor": items.next_cursor})


def lease(found: Lease) -> Json:
    return compact(
        {
            "id": found["id"],
            "holder": found["holder"]["handle"],
            "scope": found["scope"],
            "paths": found["paths"],
            "for": found["note"],
            "queued": not found["granted"],
            "expires_at": moment(found["expiresAt"]),
        }
    )


def taken(found: Lease) -> Json:
    waits = "Not yours yet: it is queued. Your inbox will say when it is your turn."
    return lease(found) | compact({"note": not found["granted"] and waits})


def conflicts(found: list[LeaseConflict]) -> Json:
    return {"conflicts": [{"path": one["path"], "lease": lease(one["lease"])} for one in found]}


def conflict_sentence(found: LeaseConflict) -> str:
    held = found["lease"]
    purpose = f" for {held['note']!r}" if held["note"] else ""
    return (
        f"{found['path']} is leased to @{held['holder']['handle']}{purpose}"
        f" until {moment(held['expiresAt'])} (lease {held['id']})."
    )
