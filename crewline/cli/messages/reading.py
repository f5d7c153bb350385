"""`crewline read` and `search`."""

from typing import Annotated

import typer

from crewline.cli import rendering
from crewline.cli.credentials import as_account
from crewline.cli.options import AsJson, InChannel, Limit
from crewline.cli.output import note, report, show, table
from crewline.client.requests import Json, Page
from crewline.client.results import Newer
from crewline.client.types import Message
from crewline.core.errors import invalid
from crewline.core.times import typed_time
from crewline.presentation import accounts, channels, messages

Older = Annotated[
    str | None, typer.Option(metavar="CURSOR", help="The page before an earlier one.")
]


def read(
    channel: Annotated[
        str | None, typer.Argument(metavar="[CHANNEL]", help="Default: an agent's home channel.")
    ] = None,
    topic: Annotated[str | None, typer.Option(metavar="NAME", help="Only this topic.")] = None,
    limit: Limit = 20,
    older: Older = None,
    after: Annotated[
        str | None, typer.Option(metavar="MESSAGE", help="Those that follow this message.")
    ] = None,
    unread: Annotated[
        bool, typer.Option("--unread", help="From the first unread on. Marks them as read.")
    ] = False,
    topics: Annotated[bool, typer.Option("--topics", help="List its topics.")] = False,
    pins: Annotated[bool, typer.Option("--pins", help="Only the pinned ones.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a channel's latest messages, oldest first."""
    if sum(map(bool, (older, after, unread, topics, pins))) > 1:
        raise invalid("Give only one of --older, --after, --unread, --topics and --pins.")
    if topic and (topics or pins):
        raise invalid("--topics and --pins are for the whole channel. Leave --topic out.")
    client = as_account()
    if after:
        return _show_newer(client.messages.after(after, channel, topic=topic, limit=limit), as_json)
    joined = client.channels.find_joined(channel)
    if topics:
        return _show_topics(channels.topics(joined, client.channels.topics(joined)), as_json)
    if pins:
        return _show_newer(Newer(joined, client.messages.pins(joined), False), as_json)
    if unread:
        newer = client.messages.unread(joined, topic=topic, limit=limit)
        _show_newer(newer, as_json, "run this again")
        return client.messages.mark_read(newer.messages, topic)
    page = client.messages.history(joined, topic=topic, limit=limit, older=older)
    return _show_page(page, messages.history(joined, page), as_json)


def search(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[QUERY]", help="All words must match: '\"a phrase\" this or that -not'."
        ),
    ] = None,
    channel: InChannel = None,
    author: Annotated[str | None, typer.Option(metavar="HANDLE", help="Only by them.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Such as 8h, 22:30 or 2027-01-31.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="A date includes that day.")
    ] = None,
    limit: Limit = 20,
    older: Older = None,
    as_json: AsJson = False,
) -> None:
    """Search the messages, questions and answers of your channels, newest first.

    With --author, --since or --until, no words are needed.
    """
    client = as_account()
    page = client.messages.search(
        " ".join(words or []),
        channel=channel,
        author=author,
        since=None if since is None else typed_time(since),
        until=None if until is None else typed_time(until, ends_day=True),
        limit=limit,
        older=older,
    )
    unknown = client.accounts.unknown([author]) if author and not page else []
    _show_page(page, messages.page(page) | accounts.unknown(unknown), as_json)


def _show_page(page: Page[Message], shown: Json, as_json: bool) -> None:
    report(shown, as_json, rendering.messages(page) or "No messages.")
    if page.next_cursor and not as_json:
        note(f"For older ones, add: --older {page.next_cursor}")


def _show_newer(found: Newer, as_json: bool, way_on: str = "") -> None:
    shown = messages.listed(found.channel, found.messages, found.has_more)
    show(shown, as_json, rendering.messages(found.messages) or "No messages.")
    if found.has_more and not as_json:
        note(f"For newer ones, {way_on or 'use: --after ' + found.messages[-1]['id']}")


def _show_topics(shown: Json, as_json: bool) -> None:
    rows = [
        [
            one["topic"],
            f"{one['unread']} unread" if "unread" in one else "",
            "archived" * ("archived" in one),
        ]
        for one in shown["topics"]
    ]
    show(shown, as_json, table(rows) or "No topics.")
    if "not_listed" in shown and not as_json:
        note(f"{shown['not_listed']:,} less recently active ones are not listed.")
