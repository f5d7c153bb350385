"""Posting once, however often a call is made again.

A request's id is no help: a reissued request gets a new one, and every session counts from the
start. What is known for sure is the caller's key, and the id that some clients give a call.
Without a key, the conversation decides, so this holds across restarts and servers.
"""

import hashlib
import json
from datetime import UTC, datetime, timedelta

from crewline.client import accounts, asks, posts, reading, shapes
from crewline.client.api import Json
from crewline.client.posts import Draft
from crewline.core.errors import Refusal
from crewline.core.names import clean_name, clean_ref, fold, handle_keys
from crewline.gateway.declare import Call

RETRY_WINDOW = timedelta(minutes=2)
SAME_LIFE = timedelta(seconds=3)  # an ask is stored a moment after its expiry is worked out
ALREADY_SENT = "You just sent this, so it was not posted again. To repeat it, give a key."

_CONTENT = f"{posts.POSTED} channelId blocks {{ ... on FileBlock {{ content(limit: $length) }} }}"
_LAST_MESSAGE = f"""
query($channel: ID!, $length: Int!) {{
  viewer {{ account {{ handle }} }}
  messages(channelId: $channel, first: 1) {{ nodes {{ {_CONTENT} }} }}
}}"""
_LAST_ASK = "query($me: String!) { asks(author: $me, first: 1) { nodes { id } } }"
_PENDING_ASKS = f"""
query($me: String!, $length: Int!) {{
  asks(author: $me, state: PENDING, first: 20) {{
    nodes {{ id createdAt expiresAt message {{ {_CONTENT} }} }}
  }}
}}"""


async def post_once(call: Call, draft: Draft, key: str | None) -> tuple[Json, str | None]:
    """The message, and a note if it is not simply a new one."""
    if key:
        position = await posts.last_position(call.api, draft)
        message = await posts.post(call.api, draft, key)
        return message, posts.repeat_note(message, position)
    return await (_ask_once if draft.ask else _say_once)(call, draft)


async def _say_once(call: Call, draft: Draft) -> tuple[Json, str | None]:
    """After anything else in the channel or in the inbox, a second "ok" is a new one."""
    data = await call.api(_LAST_MESSAGE, channel=draft.channel["id"], length=_longest_file(draft))
    last = next(iter(data["messages"]["nodes"]), None)
    is_own = last and last["author"]["handle"] == data["viewer"]["account"]["handle"]
    is_same = last and is_own and _is_recent(last) and _posted(last) == _drafted(draft)
    if last and is_same and not await reading.has_item_since(call.api, last["id"]):
        return last, ALREADY_SENT
    if call.id:
        message = await _post_after(call, draft, f"call {call.id}")
        was_there = last is not None and _time_of(message) <= _time_of(last)
        # Some models number their calls from the start in every conversation.
        if not was_there or _is_recent(message):
            return message, ALREADY_SENT if was_there else None
    return await _post_after(call, draft, last and last["id"]), None


async def _ask_once(call: Call, draft: Draft) -> tuple[Json, str | None]:
    """Never by the call's id: an old yes must not pass for the answer to a new question."""
    me = (await accounts.identity(call.api))["handle"]
    # In this order, a first try that lands meanwhile is either found or has the same key.
    last = (await call.api(_LAST_ASK, me=me))["asks"]["nodes"]
    pending = (await call.api(_PENDING_ASKS, me=me, length=_longest_file(draft)))["asks"]["nodes"]
    twin = next((ask for ask in pending if _posted(ask["message"]) == _drafted(draft)), None)
    if twin and _lasts_as_long(twin, draft):
        return twin["message"], "You had already asked this."
    message = await _post_after(call, draft, twin["id"] if twin else last)
    while message["state"] == "DELETED":  # it is no longer listed, so its key came up again
        message = await _post_after(call, draft, message["id"])
    return message, await _withdraw(call, twin["id"]) if twin else None


def _lasts_as_long(ask: Json, draft: Draft) -> bool:
    had, wanted = ask["expiresAt"], draft.ask and draft.ask["expiresAt"]
    if not (had and wanted):
        return not (had or wanted)
    life = datetime.fromisoformat(had) - _time_of(ask)
    return abs(datetime.fromisoformat(wanted) - datetime.now(UTC) - life) < SAME_LIFE


async def _withdraw(call: Call, ask_id: str) -> str:
    """An expiry cannot be changed, and nobody should face the same question twice."""
    try:
        await asks.cancel(call.api, ask_id)
    except Refusal as refusal:
        return f"You also asked this as ask {ask_id}, which stays. {refusal.message}"
    return f"It has another expiry, so it replaces ask {ask_id}, which is cancelled."


async def _post_after(call: Call, draft: Draft, mark: object) -> Json:
    """A retry that overtakes the first try sees the same mark, and so makes the same key."""
    digest = hashlib.sha256(json.dumps([mark, _drafted(draft)]).encode()).hexdigest()
    return await posts.post(call.api, draft, f"mcp:{digest}")


def _is_recent(message: Json) -> bool:
    return datetime.now(UTC) - _time_of(message) < RETRY_WINDOW


def _time_of(message: Json) -> datetime:
    return datetime.fromisoformat(message["createdAt"])


def _drafted(draft: Draft) -> list[object]:
    asked: list[Json] = (
        [draft.ask | {"ref": clean_ref(draft.ask["ref"], "ref")}] if draft.ask else []
    )
    files = [[file["content"], len(file["content"])] for file in draft.files]
    text = draft.text if draft.text.strip() else ""
    place = [draft.channel["id"], fold(_topic(draft)), draft.reply_to]
    return [*place, text, files, [_asked(ask, ask["to"]) for ask in asked]]


def _posted(message: Json) -> list[object]:
    files = [[file["content"], file["length"]] for file in shapes.blocks_of(message, "FileBlock")]
    asked = [
        _asked(ask, [one["handle"] for one in ask["to"]])
        for ask in shapes.blocks_of(message, "Ask")
    ]
    reply_to = message["replyTo"] and message["replyTo"]["id"]
    place = [message["channelId"], fold(message["topic"]["name"]), reply_to]
    return [*place, message["text"], files, asked]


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
