"""Building asks and answers from plain words, and following an ask to its end."""

from datetime import UTC, datetime, timedelta

from crewline.client import accounts, channels, choices, posts, reading, shapes
from crewline.client.api import MORE, Api, Json, every_node, written_list
from crewline.core.errors import invalid, not_found, wrong_state
from crewline.core.names import handle_key

LONGEST_LIFE_SECONDS = 10 * 365 * 24 * 3600

_PENDING = f"""
query($author: String, $forMe: Boolean!, $after: String) {{
  page: asks(state: PENDING, author: $author, forMe: $forMe, first: 20, after: $after) {{
    nodes {{ {shapes.ASK_IN_CONTEXT} }} {MORE}
  }}
}}"""
_FIND = f"""
query($id: ID!, $wait: Int!, $seen: ID) {{
  ask(id: $id, waitSeconds: $wait, repliesAfter: $seen) {{
    {shapes.ASK_IN_CONTEXT} replies {{ {shapes.MESSAGE} }}
  }}
}}"""
_RESPOND = f"""
mutation($id: ID!, $answers: [AnswerInput!]!) {{
  ask: respondToAsk(askId: $id, answers: $answers) {{ {shapes.ASK_IN_CONTEXT} }}
}}"""
_CANCEL = f"mutation($id: ID!) {{ ask: cancelAsk(askId: $id) {{ {shapes.ASK_IN_CONTEXT} }} }}"


def question(text: str, options: list[str], recommended: str | None, multiple: bool) -> Json:
    """A QuestionInput."""
    if len(options) == 1 and (written := written_list(options[0])) is not None:
        options = [str(one) for one in written]
    offered = [{"key": f"o{number}", "label": one} for number, one in enumerate(options, 1)]
    key = recommended and choices.option_key(offered, recommended)
    if recommended and not key:
        raise invalid(f"recommended must be one of the options: {', '.join(options) or 'none'}.")
    return {"text": text, "options": offered, "recommended": key or None, "allowMultiple": multiple}


async def start(
    api: Api,
    questions: list[Json],
    *,
    to: list[str] | None,
    channel: str | None,
    topic: str | None,
    ref: str | None,
    expires_in: float | None,
) -> posts.Draft:
    """An agent asks its owner at home by default, and anyone else in their direct channel."""
    if expires_in is not None and not 0 < expires_in <= LONGEST_LIFE_SECONDS:
        raise invalid("An ask must expire in the future, and within ten years.")
    me = await accounts.identity(api)
    owner = [handle_key(me["owner"])] if "owner" in me else []
    channel = (channel or "").strip()
    to = (channels.direct_handles(channel) or owner) if to is None else channels.handles_in(*to)
    if not channel and to and to != owner:
        channel = " ".join(f"@{handle}" for handle in to)
    if not channel and not owner:
        raise invalid("Say whom to ask, or in which channel.")
    draft = await posts.start(api, channel, topic, None)
    expiry = expires_in and (datetime.now(UTC) + timedelta(seconds=expires_in)).isoformat()
    draft.ask = {"questions": questions, "to": to, "ref": ref, "expiresAt": expiry}
    return draft


def held_by(message: Json) -> Json:
    """The ask in a message that was just posted, or returned for its idempotency key."""
    for ask in shapes.blocks_of(message, "Ask"):
        return ask
    raise wrong_state("The ask with this key was deleted. To ask again, give a new key.")


async def find(api: Api, ask_id: str, wait: int = 0, seen: str | None = None) -> Json:
    """With the fields of `shapes.ASK_IN_CONTEXT`, and its replies."""
    if not (found := (await api(_FIND, id=ask_id, wait=wait, seen=seen))["ask"]):
        raise not_found(f"The ask {ask_id}")
    return dict(found)


async def follow(api: Api, ask_id: str, wait: int) -> Json:
    """The ask once it has ended or has `unread` replies, or else after `wait` seconds.

    A reply is unread while it is in the caller's inbox, so none is lost between two waits.
    """
    found = await _with_unread_replies(api, await find(api, ask_id))
    if wait and not ends_a_wait(found):
        seen = found["replies"][-1]["id"] if found["replies"] else found["messageId"]
        found = await _with_unread_replies(api, await find(api, ask_id, wait, seen))
    return found


def ends_a_wait(followed: Json) -> bool:
    return followed["state"] != "PENDING" or bool(followed["unread"])


async def _with_unread_replies(api: Api, found: Json) -> Json:
    replies = found["replies"] if found["state"] == "PENDING" else []
    items = await reading.items_about(api, [one["id"] for one in replies]) if replies else {}
    return found | {"unread": [shapes.message(one) for one in replies if items[one["id"]]]}


async def pending(api: Api, author: str | None = None) -> list[Json]:
    """Those of an author, or else those that the caller may answer."""
    found = await every_node(api, _PENDING, author=author, forMe=author is None)
    return list(map(shapes.ask_in_place if author else shapes.ask_in_context, found))


async def answer_item(api: Api, ask_id: str) -> str | None:
    """The inbox item that tells the caller how its ask ended, while that is unacknowledged."""
    return next(iter((await reading.items_about(api, [ask_id], ["ANSWER"]))[ask_id]), None)


async def answer(
    api: Api, ask: Json, replies: list[str], note: str | None, free_text_switch: str | None
) -> Json:
    """A reply for each question: an option, several with commas, or else free text.

    What looks like a mistyped option is refused, naming the switch that sends it all the same.
    With None for that, the caller has used it.
    """
    questions = ask["questions"]
    if ask["state"] != "PENDING":
        free_text_switch = None  # the server's refusal says more
    elif len(replies) != len(questions):
        raise invalid(f"Give one answer for each question, in order: {len(questions)} in all.")
    answers = [
        _answer(one, reply, free_text_switch)
        for one, reply in zip(questions, replies, strict=False)
    ]
    if note and answers:
        answers[-1]["text"] = "\n\n".join(filter(None, [answers[-1]["text"], note]))
    return dict((await api(_RESPOND, id=ask["id"], answers=answers))["ask"])


async def cancel(api: Api, ask_id: str) -> tuple[Json, Json]:
    """The ask, and a note if this changed nothing."""
    was_cancelled = (await find(api, ask_id))["state"] == "CANCELLED"
    remark = shapes.compact({"note": was_cancelled and "It was already cancelled."})
    return (await api(_CANCEL, id=ask_id))["ask"], remark


def _answer(question: Json, reply: str, free_text_switch: str | None) -> Json:
    options = question["options"]
    keys = choices.chosen_keys(options, reply)
    if not keys and free_text_switch and choices.is_near_miss(options, reply):
        offered = ", ".join(repr(one["label"]) for one in options)
        raise invalid(
            f"{reply.strip()!r} is none of the options: {offered}. Nothing was answered."
            f" Give one of them, or send it as free text with {free_text_switch}."
        )
    return {"questionKey": question["key"], "optionKeys": keys, "text": None if keys else reply}
