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
query($channel: ID!, $topic: String!, $length: Int!) {{
  viewer {{ account {{ handle }} }}
  messages(channelId: $channel, topic: $topic, first: 1) {{ nodes {{ {_CONTENT} }} }}
}}"""
_OWN_ASKS = f"""
query($me: String!, $length: Int!) {{
  last: asks(author: $me, first: 1) {{ nodes {{ id }} }}
  pending: asks(author: $me, state: PENDING, first: 20) {{ nodes {{ message {{ {_CONTENT} }} }} }}
}}"""


async def post_once(call: Call, draft: Draft, key: str | None) -> tuple[Json, bool]:
    """The message, and whether the call was taken for a retry of the one that made it."""
    if key:
        return await posts.post(call.api, draft, key), False
    candidates, after = await (_pending_asks if draft.ask else _last_word)(call, draft)
    wanted = _drafted(draft)
    for candidate in candidates:
        if _posted(candidate) == wanted:
            return candidate, True
    # A retry that overtakes the first try sees the same conversation, and so makes the same key.
    digest = hashlib.sha256(json.dumps([call.id or after, wanted]).encode()).hexdigest()
    return await posts.post(call.api, draft, f"mcp:{digest}"), False


async def _last_word(call: Call, draft: Draft) -> tuple[list[Json], object]:
    """Once anything else has been said in the topic, a second "ok" is a new one."""
    data = await call.api(
        _LAST_MESSAGE, channel=draft.channel["id"], topic=_topic(draft), length=_longest_file(draft)
    )
    last = data["messages"]["nodes"]
    own = [
        one
        for one in last
        if one["author"]["handle"] == data["viewer"]["account"]["handle"]
        and datetime.now(UTC) - datetime.fromisoformat(one["createdAt"]) < RETRY_WINDOW
    ]
    # A topic is empty again once it is renamed, so then the hour stands in for its last message.
    return own, last[0]["id"] if last else f"{datetime.now(UTC):%F %H}"


async def _pending_asks(call: Call, draft: Draft) -> tuple[list[Json], object]:
    """Only pending ones: an old yes must never pass for the answer to a new question."""
    me = (await accounts.identity(call.api))["handle"]
    data = await call.api(_OWN_ASKS, me=me, length=_longest_file(draft))
    return [ask["message"] for ask in data["pending"]["nodes"]], data["last"]["nodes"]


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
