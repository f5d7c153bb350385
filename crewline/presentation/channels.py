"""Channels, their members and their groups."""

from crewline.client.channel_names import label, unique_names
from crewline.client.requests import Json
from crewline.client.results import Joined, MemberChanges
from crewline.client.types import Channel, ChannelName, Group, ListedChannel, Member, Topic
from crewline.core.names import fold
from crewline.presentation import compact
from crewline.presentation.accounts import account

MOST_COUNTED = 100
MOST_TOPICS = 50


def listing(channels: list[ListedChannel]) -> list[Json]:
    return [
        {"channel": name, "access": one["access"].lower()}
        | dict.fromkeys(flags(one), True)
        | compact({"unread": unread(one["unreadCount"]), "held": one["heldCount"]})
        | compact({"title": own_title(one)})
        for name, one in named_apart(channels)
    ]


def unread(count: int) -> int | str:
    """The server stops counting."""
    return f"{count}+" if count >= MOST_COUNTED else count


def topics(channel: ChannelName, found: list[Topic]) -> Json:
    """The most recently active."""
    shown = [
        {"topic": one["name"]}
        | compact({"unread": unread(one["unreadCount"]), "archived": one["archived"]})
        for one in found[:MOST_TOPICS]
    ]
    rest = compact({"not_listed": len(found) - len(shown)})
    return {"channel": label(channel), "topics": shown} | rest


def named_apart(channels: list[ListedChannel]) -> list[tuple[str, ListedChannel]]:
    """Each with the shortest name that means it alone."""
    namesakes: dict[str, list[ListedChannel]] = {}
    for channel in channels:
        namesakes.setdefault(fold(channel["name"]), []).append(channel)
    return [
        (name if len(group) > 1 else label(channel), channel)
        for group in namesakes.values()
        for channel, name in zip(group, unique_names(group), strict=True)
    ]


def flags(channel: Channel) -> list[str]:
    return [
        flag for flag in ("joined", "subscribed", "archived", "reclaimable") if channel.get(flag)
    ]


def own_title(channel: Channel) -> str | None:
    """What the caller calls a direct channel."""
    return channel["displayName"] if channel["kind"] == "DIRECT" else None


def created(channel: Channel) -> Json:
    return {"channel": label(channel), "access": channel["access"].lower()}


def group(made: Group) -> Json:
    return {"group": made["ref"], "visibility": made["visibility"].lower()}


def joined(result: Joined, subscribed: bool | None) -> Json:
    shown: Json = {"channel": label(result.channel), "joined": True}
    shown |= {} if result.changed else {"note": "That was already so. Nothing changed."}
    return shown if subscribed is None else shown | {"subscribed": subscribed}


def members(found: list[Member]) -> list[Json]:
    return [account(one["account"]) | compact({"overseer": one["overseer"]}) for one in found]


def member_changes(channel: Channel, changes: MemberChanges) -> Json:
    shown = {"channel": label(channel), "added": changes.added, "removed": changes.removed}
    return shown | compact({"note": " ".join(changes.notes)})
