"""The names that people and agents call channels by: #ops, eng/infra/#ops, @lead/#ops or @ana."""

from collections import Counter
from collections.abc import Sequence

from crewline.client.types import Channel, ChannelName
from crewline.core.names import fold, handle_keys


def label(channel: ChannelName) -> str:
    """How a channel is shown, which is also a way to name it."""
    if channel["group"] or (channel["anchor"] and channel["kind"] != "HOME"):
        return _full_name(channel)
    return f"#{channel['name']}"


def unique_names(namesakes: Sequence[Channel]) -> list[str]:
    """For each, a name that means it alone. Private channels may share both name and location."""
    uses = Counter(fold(_full_name(one)) for one in namesakes)
    return [
        _full_name(one)
        if uses[fold(_full_name(one))] == 1
        else f"id:{one['id']} ({one['access'].lower()} {_full_name(one)})"
        for one in namesakes
    ]


def direct_handles(name: str) -> list[str]:
    """The accounts in `@ana` or `@ana @bo`. Empty for any other name."""
    name = name.strip()
    is_direct = name.startswith("@") and "/" not in name
    return handles_in(name) if is_direct else []


def handles_in(*texts: str) -> list[str]:
    return handle_keys(" ".join(texts).replace(",", " ").split())


def location_and_name(text: str) -> tuple[str | None, str]:
    """The location is None where none is named, and "" for the top level. The `#` is optional."""
    if text.startswith("#") or "/" not in text:
        return None, text.removeprefix("#")
    location, _, name = text.partition("/#") if "/#" in text else text.rpartition("/")
    return location.strip(), name


def location_of(channel: ChannelName) -> str:
    """Its group, or the agent that it is attached to. Empty at the top level."""
    if channel["group"]:
        return channel["group"]["ref"]
    return f"@{channel['anchor']['handle']}" if channel["anchor"] else ""


def _full_name(channel: ChannelName) -> str:
    return f"{location_of(channel)}/#{channel['name']}"
