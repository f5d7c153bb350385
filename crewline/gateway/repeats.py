"""Posting once, however often a call is made again.

A request's id is no help: a reissued request gets a new one, and every session counts from the
start. What is known for sure is the caller's key, and the id that some clients give a call.
Without a key, the conversation decides, so this holds across restarts and servers.
"""

import hashlib
import json
from datetime import UTC, datetime, timedelta

from crewline.client.blocks import file_contents, parts_of
from crewline.client.drafts import Draft
from crewline.client.results import Sent
from crewline.client.types import Ask, AskInput, Message
from crewline.core.errors import Refusal
from crewline.core.names import DEFAULT_TOPIC, clean_name, clean_ref, fold, handle_keys
from crewline.gateway import operations
from crewline.gateway.declare import Call
from crewline.gateway.operations import EarlierAsk, EarlierMessage
from crewline.presentation.messages import repeat_note

RETRY_WINDOW = timedelta(minutes=2)
SAME_LIFE = timedelta(seconds=3)  # an ask is stored a moment after its expiry is worked out
ALREADY_SENT = "You just sent this, so it was not posted again. To repeat it, give a key."


async def post_once(call: Call, draft: Draft, key: str | None) -> tuple[Sent, str | None]:
    """Posts the draft unless it repeats an earlier call. The note says what was done instead."""
    if key:
        sent = await call.client.messages.post(draft, key)
        return sent, repeat_note(sent)
    return await (_ask_once if draft.ask else _say_once)(call, draft)


async def _say_once(call: Call, draft: Draft) -> tuple[Sent, str | None]:
    """After anything else in the channel or in the inbox, a second "ok" is a new one."""
    request = operations.last_message(channel=draft.channel["id"], limit=_longest_file(draft))
    data = await call.client.execute(request)
    last = next(iter(data["messages"]["nodes"]), None)
    is_own = last and last["author"]["handle"] == data["viewer"]["account"]["handle"]
    is_same = last and is_own and _is_recent(last) and _posted(last) == _drafted(draft)
    if last and is_same and not await _has_item_since(call, last):
        return Sent(last, draft.warnings, is_repeat=True), ALREADY_SENT
    if call.id:
        sent = await _post_after(call, draft, f"call {call.id}")
        # Some models number their calls from the start in every conversation.
        if not sent.is_repeat or _is_recent(sent.message):
            return sent, ALREADY_SENT if sent.is_repeat else None
    return await _post_after(call, draft, last and last["id"]), None


async def _has_item_since(call: Call, message: Message) -> bool:
    """Whether an inbox item is newer than the message. Their ids come from one sequence."""
    items = await call.client.all_pages(operations.inbox_item_ids(), lambda data: data["inbox"])
    return any(int(item["id"]) > int(message["id"]) for item in items)


async def _ask_once(call: Call, draft: Draft) -> tuple[Sent, str | None]:
    """Ignores the call's id, which may recur: an old yes must not answer a new question."""
    me = (await call.client.accounts.me())["account"]["handle"]
    # In this order, a first try that lands meanwhile is either found or has the same key.
    last = (await call.client.execute(operations.last_ask(author=me)))["asks"]["nodes"]
    request = operations.earlier_asks(author=me, limit=_longest_file(draft))
    pending = (await call.client.execute(request))["asks"]["nodes"]
    twin = next((ask for ask in pending if _posted(ask["message"]) == _drafted(draft)), None)
    if twin and _lasts_as_long(twin, draft):
        return Sent(twin["message"], draft.warnings, is_repeat=True), "You had already asked this."
    sent = await _post_after(call, draft, twin["id"] if twin else last)
    while sent.message["state"] == "DELETED":  # it is no longer listed, so its key came up again
        sent = await _post_after(call, draft, sent.id)
    return sent, await _withdraw(call, twin["id"]) if twin else None


def _lasts_as_long(ask: EarlierAsk, draft: Draft) -> bool:
    had, wanted = ask["expiresAt"], draft.ask.get("expiresAt") if draft.ask else None
    if not (had and wanted):
        return not (had or wanted)
    life = datetime.fromisoformat(had) - datetime.fromisoformat(ask["createdAt"])
    return abs(datetime.fromisoformat(wanted) - datetime.now(UTC) - life) < SAME_LIFE


async def _withdraw(call: Call, ask_id: str) -> str:
    """Cancels the ask that a new one replaces, since an ask's expiry cannot be changed."""
    try:
        await call.client.asks.cancel(ask_id)
    except Refusal as refusal:
        return f"You also asked this as ask {ask_id}, which stays. {refusal.message}"
    return f"It has another expiry, so it replaces ask {ask_id}, which is cancelled."


async def _post_after(call: Call, draft: Draft, mark: object) -> Sent:
    """Posts under a key made of the draft and `mark`, which a concurrent retry makes too."""
    digest = hashlib.sha256(json.dumps([mark, _drafted(draft)]).encode()).hexdigest()
    return await call.client.messages.post(draft, f"mcp:{digest}")


def _is_recent(message: Message) -> bool:
    return datetime.now(UTC) - datetime.fromisoformat(message["createdAt"]) < RETRY_WINDOW


def _drafted(draft: Draft) -> list[object]:
    """What a draft says, in the form that `_posted` gives for the message made of it."""
    files = [[file["content"], len(file["content"])] for file in draft.files]
    files += [[one.name, one.size] for one in draft.uploads]
    text = draft.text if draft.text.strip() else ""
    place = [draft.channel["id"], fold(_topic(draft)), draft.reply_to]
    return [*place, text, files, [_drafted_ask(draft.ask)] if draft.ask else []]


def _drafted_ask(ask: AskInput) -> list[object]:
    questions = [
        [one["text"], one.get("allowMultiple"), one.get("recommended")]
        + [clean_name(option["label"], "An option", 200) for option in one.get("options", ())]
        for one in ask["questions"]
    ]
    return [sorted(handle_keys(ask.get("to", ()))), clean_ref(ask.get("ref"), "ref"), questions]


def _posted(message: EarlierMessage) -> list[object]:
    files = [[file["content"], file["length"]] for file in file_contents(message)]
    files += [[one["name"], one["size"]] for one in parts_of(message).attachments]
    reply_to = message["replyTo"] and message["replyTo"]["id"]
    place = [message["channel"]["id"], fold(message["topic"]["name"]), reply_to]
    return [*place, message["text"], files, [_posted_ask(ask) for ask in parts_of(message).asks]]


def _posted_ask(ask: Ask) -> list[object]:
    questions = [
        [one["text"], one["allowMultiple"], one["recommended"]]
        + [option["label"] for option in one["options"]]
        for one in ask["questions"]
    ]
    return [sorted(handle_keys(one["handle"] for one in ask["to"])), ask["ref"], questions]


def _topic(draft: Draft) -> str:
    return (draft.topic or "").strip() or DEFAULT_TOPIC


def _longest_file(draft: Draft) -> int:
    return max((len(file["content"]) for file in draft.files), default=0)
