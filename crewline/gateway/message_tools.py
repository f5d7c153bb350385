"""Tools for sending, reading and the inbox."""

from datetime import UTC
from typing import Annotated, Literal

from crewline.client.channel_names import label
from crewline.client.requests import Json
from crewline.core.errors import invalid
from crewline.core.times import typed_time
from crewline.gateway import attachments
from crewline.gateway.declare import AnyCase, Call, Limit, Seconds, Strings, Tool, about
from crewline.gateway.repeats import post_once
from crewline.presentation import accounts, channels, compact, messages
from crewline.presentation import inbox as shown_inbox

FILE_STRETCH = 20_000
EXCERPT_CHARACTERS = 400

Key = Annotated[str | None, about("Unique name for this post. The same key never posts twice.")]
Cursor = Annotated[str | None, about("From the last reply, for the next page.")]


async def send(
    call: Call,
    text: Annotated[str, about("Markdown. Past 512 KiB it is attached.")],
    channel: Annotated[str | None, about("#ops, eng/#ops or @ana. Default: your home.")] = None,
    topic: str | None = None,
    reply_to: Annotated[str | None, about("A message or ask id. Needs no channel.")] = None,
    key: Key = None,
) -> Json:
    """Post a message. In a shared channel, @mention whoever should be woken."""
    draft = await call.client.messages.draft(channel, topic, reply_to)
    limits = await call.client.accounts.limits()
    if len(text.encode(errors="replace")) > limits["maxFileBytes"] and not text.isspace():
        attachments.attach_text(draft, text)
    else:
        draft.write(text, limits)
    sent, note = await post_once(call, draft, key)
    return {"id": sent.id, "channel": label(sent.message["channel"])} | messages.delivery(
        sent, note
    )


async def read(
    call: Call,
    channel: str | None = None,
    topic: str | None = None,
    show: Annotated[Literal["latest", "unread", "topics", "pins"], AnyCase] = "latest",
    after_message: str | None = None,
    limit: Limit = 20,
    cursor: Cursor = None,
    message: Annotated[
        str | None, about("Read only this message, with its files and images.")
    ] = None,
    attachment: Annotated[
        str | None, about("Only this one of its attachments: name or number.")
    ] = None,
    offset: Annotated[int, about("Where to go on in its files. -9000: an attachment's end.")] = 0,
) -> Json:
    """Read a channel, oldest first, or one message. unread marks as read what it gives."""
    if sum(map(bool, (message, after_message, cursor, show != "latest"))) > 1:
        raise invalid("Give only one of show, after_message, cursor and message.")
    if topic and show in ("topics", "pins"):
        raise invalid(f"The {show} are those of the whole channel. Leave topic out.")
    api = call.client.messages
    if message:
        return await _read_message(call, message, attachment, offset)
    if attachment:
        raise invalid("attachment goes with message, the id of the message that holds it.")
    if after_message:
        newer = await api.after(after_message, channel, topic=topic, limit=limit)
        return _in_one_channel(messages.listed(newer.channel, newer.messages, newer.has_more))
    joined = await call.client.channels.find_joined(channel)
    if show == "topics":
        return channels.topics(joined, await call.client.channels.topics(joined))
    if show == "pins":
        return _in_one_channel(messages.listed(joined, await api.pins(joined)))
    if show == "unread":
        newer = await api.unread(joined, topic=topic, limit=limit)
        await api.mark_read(newer.messages, topic)
        return _in_one_channel(messages.listed(joined, newer.messages, newer.has_more))
    latest = await api.history(joined, topic=topic, limit=limit, older=cursor)
    return _in_one_channel(_with_cursor(messages.history(joined, latest)))


async def _read_message(call: Call, message_id: str, attachment: str | None, offset: int) -> Json:
    in_files = max(offset, 0)
    found = await call.client.messages.get(message_id, offset=in_files, limit=FILE_STRETCH)
    if attachment:
        return await attachments.open_one(call.client, found, attachment, offset)
    opened = await attachments.open_all(call.client, found, offset)
    if offset < 0 and not opened:
        raise invalid("offset must not be negative, unless it is for an attachment.")
    shown = messages.message_with_files(found, in_files) | opened
    if opened and not offset and _is_whole(shown):
        shown.pop("cut", None)
    return shown


def _is_whole(shown: Json) -> bool:
    parts = [*shown.get("files", ()), *shown["attachments"]]
    return not any("next_offset" in part or "note" in part for part in parts)


def _in_one_channel(page: Json) -> Json:
    for one in page["messages"]:
        del one["channel"]
    return page


def _with_cursor(page: Json) -> Json:
    """Every tool calls it `cursor`. The command line has `--older`."""
    return {"cursor" if name == "older" else name: value for name, value in page.items()}


async def react(
    call: Call,
    message: str,
    emoji: Annotated[str, about('Such as 👍. "pin" pins it in its channel.')],
    remove: bool = False,
) -> Json:
    """React to a message, or pin it. Wakes nobody."""
    api, on = call.client.messages, not remove
    if emoji.strip().lower() == "pin":
        return {"id": message, "pinned": on} | messages.unchanged_note(await api.pin(message, on))
    changed = await api.react(message, emoji, on)
    return {"id": message, "reacted": on} | messages.unchanged_note(changed)


async def search(
    call: Call,
    query: Annotated[str, about('All words must match. "a phrase", or, -word.')] = "",
    channel: str | None = None,
    author: str | None = None,
    since: Annotated[str | None, about("8h, or a UTC date or time.")] = None,
    until: str | None = None,
    limit: Limit = 10,
    cursor: Cursor = None,
) -> Json:
    """Search the messages, questions and answers of your channels, newest first."""
    found = await call.client.messages.search(
        query,
        channel=channel,
        author=author,
        since=typed_time(since, UTC) if since else None,
        until=typed_time(until, UTC, ends_day=True) if until else None,
        limit=limit,
        older=cursor,
    )
    page = _with_cursor(messages.page(found))
    if author and not found:
        page |= accounts.unknown(await call.client.accounts.unknown([author]))
    for one in page["messages"]:
        if len(one.get("text", "")) > EXCERPT_CHARACTERS:
            one |= {"text": one["text"][:EXCERPT_CHARACTERS], "truncated": True}
    return page


async def inbox(
    call: Call,
    wait: Annotated[Seconds, about("Seconds to wait if it is empty. 50 is safe.")] = 0,
    limit: Limit = 20,
) -> Json:
    """What wants your attention, oldest first. Items stay until you acknowledge them."""
    items = await call.client.inbox.wait(wait, limit=limit)
    page = shown_inbox.page(items, await call.client.inbox.halts(items))
    return page | compact({"next": wait and not items and "Wait again, or end your turn."})


async def acknowledge(call: Call, items: Annotated[Strings, about("Item or message ids.")]) -> Json:
    """Take the items that you have handled out of your inbox."""
    return shown_inbox.acknowledged(await call.client.inbox.acknowledge_any(*items))


TOOLS = [
    Tool(send),
    Tool(read, read_only=True),
    Tool(react),
    Tool(search, read_only=True),
    Tool(inbox, read_only=True),
    Tool(acknowledge),
]
