"""A message with nothing left out, as a line of JSON or as Markdown."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from crewline.client.channel_names import label
from crewline.client.requests import Json
from crewline.client.types import WholeBlock, WholeMessage
from crewline.core.sizes import in_units
from crewline.core.text_kinds import code_block
from crewline.presentation import compact, mentions, moment
from crewline.presentation.accounts import author
from crewline.presentation.asks import ask
from crewline.presentation.messages import reactions

_LINE_END = re.compile(r"\r\n|\r|\n")
_MARKUP = re.compile(r"[\\`*\[\]<>&~]|(?<!\w)_|_(?!\w)")


def record(found: WholeMessage, paths: Mapping[str, str]) -> Json:
    """`paths` says where attachments were saved, by their ids."""
    return {
        "id": found["id"],
        "position": found["position"],
        "channel": label(found["channel"]),
        "topic": found["topic"]["name"],
        **author(found["author"]),
        "at": found["createdAt"],
        "edited_at": found["editedAt"],
        "state": found["state"].lower(),
        "reply_to": found["replyTo"] and found["replyTo"]["id"],
        "pinned": found["pinned"],
        "text": found["text"],
        "blocks": [_block(one, paths) for one in found["parts"]],
        "reactions": reactions(found, most=None),
    }


def _block(block: WholeBlock, paths: Mapping[str, str]) -> Json:
    if block["type"] == "TextBlock":
        return {"type": "text", "text": block["text"]}
    if block["type"] == "FileBlock":
        kind = "document" if block["document"] else "file"
        return {"type": kind, "name": block["name"], "content": block["content"]}
    if block["type"] == "Attachment":
        about = {"name": block["name"], "media_type": block["mediaType"], "bytes": block["size"]}
        return {"type": "attachment", **about, "url": block["url"], "path": paths.get(block["id"])}
    if block["type"] == "Ask":
        times = {"expires_at": block["expiresAt"], "answered_at": block["answeredAt"]}
        return {"type": "ask"} | ask(block) | compact(times)
    return {"type": "unknown"}


def title(channel: str, topic: str | None) -> str:
    return f"# {_literal(channel)}" + (f" > {_literal(topic)}" if topic else "")


def markdown(message: Json) -> str:
    """Of a `record`. All that it holds is quoted, so that none of it can pass for a heading."""
    who = f"@{message['from']}" + (" (agent)" if message["kind"] == "agent" else "")
    facts = [
        f"Message {message['id']} in {_literal(message['topic'])}",
        message["reply_to"] and f"reply to {message['reply_to']}",
        message["state"] != "published" and message["state"],
        message["edited_at"] and f"edited {moment(message['edited_at'])}",
        message["pinned"] and "pinned",
    ]
    reacted = [f"{emoji} {mentions(handles)}" for emoji, handles in message["reactions"].items()]
    parts = [
        f"## {_literal(who)}, {moment(message['at'])}",
        ", ".join(filter(None, facts)),
        # A quotation each, which ends any fence that the text left open.
        *(_quoted(_block_markdown(message["id"], block)) for block in message["blocks"]),
        f"Reactions: {'; '.join(reacted)}" if reacted else "",
    ]
    return "\n\n".join(filter(None, parts))


def _block_markdown(message_id: str, block: Json) -> str:
    match block["type"]:
        case "text":
            return str(block["text"])
        case "document":
            return str(block["content"])
        case "file":
            return f"File {_literal(block['name'])}:\n\n{code_block('', block['content'])}"
        case "attachment":
            name, size = _literal(block["name"]), in_units(block["bytes"])
            if block["path"]:
                return f"Attachment [{name}]({quote(block['path'])}), {size}"
            return f"Attachment {name}, {size} (to get it: `crewline file {message_id}`)"
        case "ask":
            return _ask_markdown(block)
    return "A part that only a newer crewline can export."


def _ask_markdown(one: Json) -> str:
    heading = [
        f"**Ask {one['id']}**",
        f"to {mentions(one['to'])}" if "to" in one else "",
        f"about {one['ref']}" if "ref" in one else "",
        f"({one['state']})",
    ]
    parts = [" ".join(filter(None, heading))]
    for question in one["questions"]:
        answer = question.get("answer", {})
        options = [_option(question, name) for name in question.get("options", [])]
        parts += [question["text"], "\n".join(options)]
        parts += [f"Answer: {answer['text']}"] if "text" in answer else []
    if "answered_by" in one:
        parts.append(f"Answered by @{one['answered_by']['handle']}, {moment(one['answered_at'])}.")
    return "\n\n".join(filter(None, [*parts, one.get("why")]))


def _option(question: Json, name: str) -> str:
    is_chosen = name in question.get("answer", {}).get("chosen", [])
    line = f"- [{'x' if is_chosen else ' '}] {_literal(name)}"
    line += " (recommended)" if name == question.get("recommended") else ""
    description = question.get("descriptions", {}).get(name)
    return f"{line}: {_literal(description)}" if description else line


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in _LINE_END.split(text))


def _literal(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)
