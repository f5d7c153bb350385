"""Building a post, and making it."""

import re
from dataclasses import dataclass, field

from crewline.client import channels, shapes
from crewline.client.api import Api, Json
from crewline.core.errors import invalid, not_found
from crewline.core.names import fold
from crewline.core.text_kinds import looks_like_diff, strip_terminal_codes

DOCUMENT_NAME = "message.md"
MOST_NAMED = 10
NOBODY_TOLD = "This is in nobody's inbox. To tell someone, @mention them."

POSTED = f"{shapes.MESSAGE} position delivery {{ told {{ account {{ handle }} status }} warnings }}"
_POST = f"""
mutation($input: PostMessageInput!) {{
  postMessage(input: $input) {{ {POSTED} }}
}}"""
_LAST_POSITION = """
query($channel: ID!) { messages(channelId: $channel, first: 1) { nodes { position } } }"""


@dataclass
class Draft:
    channel: Json
    topic: str | None = None
    reply_to: str | None = None
    text: str = ""
    files: list[Json] = field(default_factory=list)  # of FileInput
    ask: Json | None = None  # an AskInput
    warnings: list[str] = field(default_factory=list)  # on what was given, but is not in the post

    def blocks(self) -> list[Json]:
        blocks: list[Json] = [{"file": file} for file in self.files]
        blocks += [{"ask": self.ask}] if self.ask else []
        # Blank text on its own is left for the server to refuse.
        return [{"text": self.text}, *blocks] if self.text.strip() or not blocks else blocks


async def start(api: Api, to: str | None, topic: str | None, reply_to: str | None) -> Draft:
    """An empty draft. A reply needs no channel, and takes its message's topic."""
    if not reply_to:
        return Draft(await channels.find_or_open(api, to), topic)
    document = f"""query($id: ID!) {{
      message(id: $id) {{ topic {{ name }} channel {{ id {channels.PLACE} }} }}
    }}"""
    if not (answered := (await api(document, id=reply_to))["message"]):
        raise not_found(f"The message {reply_to}")
    channel = await channels.find(api, to) if to else answered["channel"]
    draft = Draft(channel, answered["topic"]["name"], reply_to.strip())
    if topic and fold(topic) != fold(answered["topic"]["name"]):
        draft.warnings.append(f"A reply stays in its message's topic, which is {draft.topic!r}.")
    return draft


async def limits(api: Api) -> Json:
    return dict((await api("{ limits { maxMessageCharacters maxFileBytes } }"))["limits"])


def write(draft: Draft, text: str, limits: Json) -> None:
    """Text past the limit goes whole as a document, or as a plain file if it is a diff."""
    if len(text) <= limits["maxMessageCharacters"] or text.isspace():
        draft.text = text
        return
    if (size := len(text.encode(errors="replace"))) > (most := limits["maxFileBytes"]):
        raise invalid(
            f"The text has {size:,} bytes, and a message takes {most:,}. Nothing was sent."
            " Send the part that matters, or say where the whole can be found."
        )
    document = {"name": DOCUMENT_NAME, "content": text, "document": True}
    draft.files.insert(0, diff_file(text) if looks_like_diff(text) else document)


def diff_file(diff: str) -> Json:
    """Without git's colours, which open its lines. Codes inside a plain diff are its content."""
    is_coloured = re.search(r"^\x1b\[", diff, re.MULTILINE)
    return {"name": "changes.diff", "content": strip_terminal_codes(diff) if is_coloured else diff}


async def post(api: Api, draft: Draft, key: str) -> Json:
    """The message, with the fields of `POSTED`."""
    fields = {
        "channelId": draft.channel["id"],
        "topic": draft.topic,
        "replyTo": draft.reply_to,
        "blocks": draft.blocks(),
        "idempotencyKey": key,
    }
    return dict((await api(_POST, input=fields))["postMessage"])


async def last_position(api: Api, draft: Draft) -> int:
    """Read before posting: a message that comes back at or before it was there already."""
    last = (await api(_LAST_POSITION, channel=draft.channel["id"]))["messages"]["nodes"]
    return int(last[0]["position"]) if last else 0


def repeat_note(message: Json, last_position: int) -> str | None:
    if message["position"] > last_position:
        return None
    said = f"This key was used for message {message['id']}, so nothing new was posted."
    if message["state"] == "DELETED":
        return f"{said} That message has been deleted."
    expires = any(ask["state"] == "PENDING" for ask in shapes.blocks_of(message, "Ask"))
    return f"{said} Its ask keeps its first expiry." if expires else said


def outcome(draft: Draft, message: Json, note: str | None) -> Json:
    """Who has it in their inbox and can read it now, and a sentence for all that went otherwise."""
    delivery = message["delivery"] or {"told": [], "warnings": []}
    told = [one["account"]["handle"] for one in delivery["told"] if one["status"] == "TOLD"]
    warnings = delivery["warnings"] or ([] if told else [NOBODY_TOLD])
    return shapes.compact(
        {
            "told": told[:MOST_NAMED],
            "others_told": len(told[MOST_NAMED:]),
            "warnings": draft.warnings + warnings,
            "note": note,
        }
    )
