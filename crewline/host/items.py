"""Where the reply to an inbox item belongs."""

from collections.abc import Iterable

from crewline.client.types import InboxItem, Message


def addressed_in(item: InboxItem) -> Message | None:
    """The message to answer. A work item's line is none: a reply to it would wake its author."""
    return None if item["reason"] == "WORK" else item["message"]


def to_answer(items: Iterable[InboxItem]) -> Message | None:
    """For one reply to them all. Whoever has written last, a person who has written gets it."""
    written = [message for item in items if (message := addressed_in(item))]
    written = [one for one in written if one["state"] != "DELETED"] or written
    by_people = [one for one in written if one["author"]["kind"] == "USER"]
    return (by_people or written)[-1] if written else None
