"""What concerns the caller, at a size that does not grow with its backlog."""

from crewline.client.blocks import parts_of
from crewline.client.channel_names import label
from crewline.client.requests import Json
from crewline.client.types import InboxItem, ListedChannel, Workload
from crewline.presentation import channels, compact, work
from crewline.presentation.accounts import author
from crewline.presentation.messages import opening_text

MOST_LISTED = 8
_EXCERPT_CHARACTERS = 160


def unread(found: list[ListedChannel]) -> Json:
    counts = {
        name: channels.unread(one["unreadCount"])
        for name, one in channels.named_apart(found[:MOST_LISTED])
    }
    return compact({"unread": counts, "more_unread_channels": len(found) - len(counts)})


def workload(found: Workload) -> Json:
    items = found["claimed"]["nodes"] + found["assigned"]["nodes"]
    total = found["claimed"]["totalCount"] + found["assigned"]["totalCount"]
    return compact(
        {
            "work": [work.brief(one) for one in items],
            "more_work": total - len(items),
            "leases": [work.lease(one) for one in found["leases"][:MOST_LISTED]],
            "more_leases": len(found["leases"][MOST_LISTED:]),
        }
    )


def excerpt(item: InboxItem) -> Json:
    """An inbox item with the start of its text."""
    message = item["message"]
    text = item["notice"] or (opening_text(message)[0] if message else "")
    return compact(
        {
            "id": item["id"],
            "reason": item["reason"].lower(),
            **author(item["from"]),
            "channel": message and label(message["channel"]),
            "message": message and message["id"],
            "text": text[:_EXCERPT_CHARACTERS],
            "truncated": len(text) > _EXCERPT_CHARACTERS,
            "attachments": message and len(parts_of(message).attachments),
        }
    )
