"""Posting once, however often a call is made again.

A request's id is no help: a reissued request gets a new one, and every session counts from the
start. What is known for sure is the caller's key, and the id that some clients give a call.
Without a key, the conversation decides, so this holds across restarts and servers.
"""

import hashlib
import json
from datetime import UTC, datetime, timedelta

from crewline.client import accounts, posts, shapes
from crewline.client.api import Json
from crewline.client.posts import Draft
from crewline.core.names import clean_name, clean_ref, fold, handle_keys
from crewline.gateway.declare import Call

RETRY_WINDOW = timedelta(minutes=2)

_CONTENT = f"{shapes.MESSAGE} channelId blocks {{ ... on FileBlock {{ content(limit: $length) }} }}"
_LAST_MESSAGE = f"""
query($channel: ID!, $topic: String, $length: Int!) {{
  viewer {{ account {{ handle }} }}
  messages(channelId: $channel, topic: $topic, first: 1) {{ nodes {{ {_CONTENT} }} }}
}}"""
_LAST_ASK = "query($me: String!) { asks(author: $me, first: 1) { nodes { id } } }"
_PENDING_ASKS = f"""
query($me: String!, $length: Int!) {{
  asks(author: $me, state: PENDING, first: 20) {{ nodes {{ message {{ {_CONTENT} }} }} }}
}}"""


async def post_once(call: Call, draft: Draft, key: str | None) -> tuple[Json, bool]:
    """The message, and whether the call was taken for a retry of the one that made it."""
    if key:
        return await posts.post(call.api, draft, key), False
    return await (_ask_once if draft.ask else _say_once)(call, draft)


async def _say_once(call: Call, draft: Draft) -> tuple[Json, bool]:
    """Once anything else has been said in the topic, a second "ok" is a new one."""
    # A topic is empty again once it is renamed, so then the channel stands in for it.
    for topic in (_topic(draft), None):
        data = await call.api(
            _LAST_MESSAGE, channel=draft.channel["id"], topic=topic, length=_longest_file(draft)
        )
        if last := next(iter(data["messages"]["nodes"]), None):
            break
    is_own = last and last["author"]["handle"] == data["viewer"]["account"]["handle"]
    if last and is_own and _is_recent(last) and _posted(last) == _drafted(draft):
        return last, True
    if call.id:
        message = await _post_after(call, draft, f"call {call.id}")
        was_there = last is not None and _time_of(message) <= _time_of(last)
        # Some models number their calls from the start in every conversation.
        if not was_there or _is_recent(message):
            return message, was_there
    return await _post_after(call, draft, last and last["id"]), False


async def _ask_once(call: Call, draft: Draft) -> tuple[Json, bool]:
    """Never by the call's id: an old yes must not pass for the answer to a new question."""
    me = (await accounts.identity(call.api))["handle"]
    # In this order, a first try that lands meanwhile is either found or has the same key.
    last = (await call.api(_LAST_ASK, me=me))["asks"]["nodes"]
    pending = await call.api(_PENDING_ASKS, me=me, length=_longest_file(draft))
    for ask in pending["asks"]["nodes"]:
        if _posted(ask["message"]) == _drafted(draft):
            return ask["message"], True
    message = await _post_after(call, draft, last)
    while message["state"] == "DELETED":  # it is no longer listed, so its key came up again
        message = await _post_after(call, draft, message["id"])
    return message, False


async def _post_after(call: Call, draft: Draft, mark: object) -> Json:
    """A retry that overtakes the first try sees the same mark, and so makes the same key."""
    digest = hashlib.sha256(json.dumps([mark, _drafted(draft)]).encode()).hexdigest()
    return await posts.post(call.api, draft, f"mcp:{digest}")


def _is_recent(message: Json) -> bool:
    return datetime.now(UTC) - _time_of(message) < RETRY_WINDOW


def _time_of(message: Json) -> datetime:
    return datetime.fromisoformat(message["createdAt"])


def _drafted(draft: Draft) -> list[object]:
    asks: list[Json] = (
        [draft.ask | {"ref": clean_ref(draft.ask["ref"], "ref")}] if draft.ask else []
    )
    files = [[file["content"], len(file["content"])] for file in draft.files]
    text = draft.text if draft.text.strip() else ""
    place = [draft.channel["id"], fold(_topic(draft)), draft.reply_to]
    return [*place, text, files, [_asked(ask, ask["to"]) for ask in asks]]


def _posted(message: Json) -> list[object]:
    files = [[file["content"], file["length"]] for file in shapes.blocks_of(message, "FileBlock")]
    asks = [
        _asked(ask, [one["handle"] for one in ask["to"]])
        for ask in shapes.blocks_of(message, "Ask")
    ]
    reply_to = message["replyTo"] and message["replyTo"]["id"]
    place = [message["channelId"], fold(message["topic"]["name"]), reply_to]
    return [*place, message["text"], files, asks]


def _asked(ask: Json, to: list[str]) -> list[object]:
    questions = [
        [one["text"], one["allowMultiple"], one["recommended"]]
        + [clean_name(option["label"], "An option", 200) for option in one["options"]]
        for one in ask["questions"]
    ]
    return [sorted(handle_keys(to)), ask["ref"], questions]


def _topic(draft: Draft) -> str:
    return (draft.topic or "").strip() or shapes.DEFAULT_TOPIC


def _longest_file(draft: Draft) -> int:
    return max((len(file["content"]) for file in draft.files), default=0)
