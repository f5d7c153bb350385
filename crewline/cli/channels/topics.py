"""`crewline topic`."""

from typing import Annotated

import typer

from crewline.cli.channels.commands import Channel, Undo
from crewline.cli.credentials import as_account
from crewline.cli.options import AsJson, MessageId, command_group
from crewline.cli.output import show, table
from crewline.client.requests import Json
from crewline.client.types import Topic
from crewline.presentation import channels

app = command_group("List, rename, merge and archive topics, and move messages between them.")

TopicName = Annotated[str, typer.Argument(metavar="TOPIC", help="A topic's name.")]


@app.command("list")
def list_topics(
    channel: Channel,
    archived: Annotated[bool, typer.Option("--archived", help="Also archived ones.")] = False,
    as_json: AsJson = False,
) -> None:
    """List a channel's topics, most recently active first."""
    client = as_account()
    every = client.channels.topics(client.channels.find_joined(channel))
    found = [one for one in every if archived or not one["archived"]]
    rows = [
        [
            one["name"],
            "archived" if one["archived"] else "",
            f"{channels.unread(one['unreadCount'])} unread" if one["unreadCount"] else "",
        ]
        for one in found
    ]
    listed = [_shown(one) | {"unread": one["unreadCount"]} for one in found]
    show({"topics": listed}, as_json, table(rows) or "No topics.")


@app.command()
def rename(
    channel: Channel,
    topic: TopicName,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Its new name.")],
    as_json: AsJson = False,
) -> None:
    """Rename a topic."""
    _update(channel, topic, "Renamed it to", as_json, name=name)


@app.command()
def merge(
    channel: Channel,
    topic: TopicName,
    into: Annotated[str, typer.Argument(metavar="INTO", help="The topic that remains.")],
    as_json: AsJson = False,
) -> None:
    """Move all of a topic's messages into another. It cannot be undone."""
    client = as_account()
    joined = client.channels.find_joined(channel)
    source, target = (client.channels.find_topic(joined, name) for name in (topic, into))
    merged = client.channels.merge_topic(source, into=target)
    show(_shown(merged), as_json, f"Merged {source['name']!r} into {merged['name']!r}.")


@app.command()
def archive(
    channel: Channel, topic: TopicName, undo: Undo = False, as_json: AsJson = False
) -> None:
    """Leave a topic out of lists, until someone posts in it."""
    _update(channel, topic, "Brought back" if undo else "Archived", as_json, archived=not undo)


@app.command()
def move(
    message: MessageId,
    topic: Annotated[str, typer.Argument(metavar="TOPIC", help="Made if it is new.")],
    and_later: Annotated[
        bool, typer.Option("--and-later", help="Also all after it in its topic.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Move a message to another topic of its channel."""
    moved = as_account().messages.move(message, topic, and_later=and_later)
    name, count = moved["topic"]["name"], moved["count"]
    result = _shown(moved["topic"]) | {"moved": count}
    if not count:
        text = f"The message was already in {name!r}. Nothing changed."
        return show(result | {"note": text}, as_json, text)
    return show(result, as_json, f"Moved {count:,} message{'s' * (count > 1)} to {name!r}.")


def _shown(topic: Topic) -> Json:
    return {"topic": topic["name"], "archived": topic["archived"]}


def _update(
    channel: str,
    topic: str,
    done: str,
    as_json: bool,
    name: str | None = None,
    archived: bool | None = None,
) -> None:
    client = as_account()
    before = client.channels.find_topic(client.channels.find_joined(channel), topic)
    after = client.channels.update_topic(before, name=name, archived=archived)
    if _shown(after) == _shown(before):
        text = f"{after['name']!r} was already so. Nothing changed."
        return show(_shown(after) | {"note": text}, as_json, text)
    return show(_shown(after), as_json, f"{done} {after['name']!r}.")
