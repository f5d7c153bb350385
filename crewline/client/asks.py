"""Building asks and answers from plain words, and following an ask to its end."""

from datetime import UTC, datetime, timedelta

from crewline.client import accounts, channels, posts, shapes
from crewline.client.api import MORE, Api, Json, every_node
from crewline.core.errors import invalid, not_found, wrong_state
from crewline.core.names import fold, handle_key

LONGEST_LIFE_SECONDS = 10 * 365 * 24 * 3600

_PENDING = f"""
query($author: String, $forMe: Boolean!, $after: String) {{
  page: asks(state: PENDING, author: $author, forMe: $forMe, after: $after) {{
    nodes {{ {shapes.ASK_IN_PLACE} }} {MORE}
  }}
}}"""
_ANSWER_ITEMS = f"""
query($after: String) {{
  page: inbox(reasons: [ANSWER], first: 200, after: $after) {{ nodes {{ id ask {{ id }} }} {MORE} }}
}}"""


def question(text: str, options: list[str], recommended: str | None, multiple: bool) -> Json:
    """A QuestionInput."""
    offered = [{"key": f"o{number}", "label": one} for number, one in enumerate(options, 1)]
    key = recommended and _option_key(offered, recommended)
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


async def find(api: Api, ask_id: str, wait: int = 0) -> Json:
    """With the fields of `shapes.ASK_IN_PLACE`, once it has ended or `wait` seconds are up."""
    document = f"""query($id: ID!, $wait: Int!) {{
      ask(id: $id, waitSeconds: $wait) {{ {shapes.ASK_IN_PLACE} }}
    }}"""
    if not (found := (await api(document, id=ask_id, wait=wait))["ask"]):
        raise not_found(f"The ask {ask_id}")
    return dict(found)


async def pending(api: Api, author: str | None = None) -> list[Json]:
    """Those of an author, or else those that the caller may answer."""
    found = await every_node(api, _PENDING, author=author, forMe=author is None)
    return [shapes.ask_in_place(one) for one in found]


async def answer_item(api: Api, ask_id: str) -> str | None:
    """The inbox item that tells the caller how its ask ended, while that is unacknowledged."""
    items = await every_node(api, _ANSWER_ITEMS)
    return next((str(item["id"]) for item in items if item["ask"]["id"] == ask_id), None)


async def answer(api: Api, ask: Json, replies: list[str], note: str | None) -> Json:
    """A reply for each question: an option, several with commas, or else free text."""
    questions = ask["questions"]
    if ask["state"] == "PENDING" and len(replies) != len(questions):
        raise invalid(f"Give one answer for each question, in order: {len(questions)} in all.")
    answers = [_answer(one, reply) for one, reply in zip(questions, replies, strict=False)]
    if note and answers:
        answers[-1]["text"] = "\n\n".join(filter(None, [answers[-1]["text"], note]))
    document = f"""mutation($id: ID!, $answers: [AnswerInput!]!) {{
      ask: respondToAsk(askId: $id, answers: $answers) {{ {shapes.ASK_IN_PLACE} }}
    }}"""
    return dict((await api(document, id=ask["id"], answers=answers))["ask"])


async def cancel(api: Api, ask_id: str) -> Json:
    document = f"mutation($id: ID!) {{ ask: cancelAsk(askId: $id) {{ {shapes.ASK_IN_PLACE} }} }}"
    return dict((await api(document, id=ask_id))["ask"])


def goes_by_number(labels: list[str]) -> bool:
    """Among the options 5 and 10, the reply 2 must not choose 10."""
    return not any(label.strip()[:1].isdigit() for label in labels)


def _answer(question: Json, reply: str) -> Json:
    options = question["options"]
    keys = [_option_key(options, reply)]
    if keys == [None]:
        keys = [_option_key(options, part) for part in reply.split(",")]
    is_choice = None not in keys
    return {
        "questionKey": question["key"],
        "optionKeys": keys if is_choice else [],
        "text": None if is_choice else reply,
    }


def _option_key(options: list[Json], said: str) -> str | None:
    """By its label, else by its key or its number."""
    spellings = {fold(one["key"]): one["key"] for one in options}
    if goes_by_number([one["label"] for one in options]):
        spellings |= {str(number): one["key"] for number, one in enumerate(options, 1)}
    spellings |= {fold(one["label"]): one["key"] for one in options}
    exact = {one["label"]: one["key"] for one in options}
    return exact.get(said.strip()) or spellings.get(fold(said))
