"""Building a post, and making it."""

import re
from dataclasses import dataclass, field

from crewline.client import channels, shapes
from crewline.client.api import Api, Json
from crewline.core.errors import not_found

OPENING_CHARACTERS = 400
WHOLE_TEXT_FILE = "message.md"


@dataclass
class Draft:
    channel: Json
    topic: str | None = None
    reply_to: str | None = None
    text: str = ""
    files: list[Json] = field(default_factory=list)  # of FileInput
    ask: Json | None = None  # an AskInput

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
    return Draft(channel, answered["topic"]["name"], reply_to.strip())


async def limits(api: Api) -> Json:
    return dict((await api("{ limits { maxMessageCharacters maxFileBytes } }"))["limits"])


async def write(api: Api, draft: Draft, text: str) -> None:
    """Text past the limit goes whole into a file, behind an opening that can mention people."""
    limit = (await limits(api))["maxMessageCharacters"]
    if len(text) > limit and not text.isspace():
        draft.files.insert(0, {"name": WHOLE_TEXT_FILE, "content": text})
        opening = text.lstrip()[: min(limit - 1, OPENING_CHARACTERS)]
        # Half of @api-2 would mention @api.
        text = re.sub(r"@[\w.-]*$", "", opening) + "…"
    draft.text = text


async def post(api: Api, draft: Draft, key: str) -> Json:
    """The message, with the fields of `shapes.MESSAGE`."""
    document = f"""mutation($input: PostMessageInput!) {{
      postMessage(input: $input) {{ {shapes.MESSAGE} }}
    }}"""
    fields = {
        "channelId": draft.channel["id"],
        "topic": draft.topic,
        "replyTo": draft.reply_to,
        "blocks": draft.blocks(),
        "idempotencyKey": key,
    }
    return dict((await api(document, input=fields))["postMessage"])
