"""Where the reply to an inbox item belongs."""

from crewline.client.types import InboxItem, Message


def addressed_in(item: InboxItem) -> Message | None:
    """The message to answer. A work item's line is none: a reply to it would wake its author."""
    return None if item["reason"] == "WORK" else item["message"]
