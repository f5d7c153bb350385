"""Messages, pages of them, and what became of one that was sent."""

from crewline.client.blocks import file_contents, parts_of
from crewline.client.channel_names import label
from crewline.client.requests import Json, Page
from crewline.client.results import Sent
from crewline.client.types import (
    AskInContext,
    AskWithReplies,
    Attachment,
    BlockFileBlock,
    ChannelName,
    FileContentFileBlock,
    Message,
    MessageWithFiles,
)
from crewline.core.names import DEFAULT_TOPIC
from crewline.presentation import compact, moment
from crewline.presentation.accounts import author
from crewline.presentation.asks import ask

MOST_NAMED = 10


def message(found: Message) -> Json:
    parts = parts_of(found)
    text, is_cut = opening_text(found)
    return compact(
        {
            "id": found["id"],
            **author(found["author"]),
            "channel": label(found["channel"]),
            "topic": found["topic"]["name"] != DEFAULT_TOPIC and found["topic"]["name"],
            "at": moment(found["createdAt"]),
            "reply_to": found["replyTo"] and found["replyTo"]["id"],
            "state": found["state"] != "PUBLISHED" and found["state"].lower(),
            "edited": bool(found["editedAt"]),
            "pinned": found["pinned"],
            "text": text,
            "truncated": is_cut,
            "files": [_file(one) for one in parts.files],
            "attachments": [attachment(one) for one in parts.attachments],
            "asks": [ask(one) for one in parts.asks],
            "unknown_blocks": parts.unknown,
            "reactions": reactions(found),
            "cut": (parts.files or parts.attachments)
            and any(one["state"] == "PENDING" for one in parts.asks)
            and f"Files not shown. Read message {found['id']} before answering.",
        }
    )


def reactions(found: Message, most: int | None = MOST_NAMED) -> dict[str, list[str]]:
    """Handles by emoji. Those past the `most` are only counted."""
    shown = {}
    for one in found["reactions"]:
        named = [account["handle"] for account in one["accounts"][:most]]
        others = len(one["accounts"]) - len(named)
        shown[one["emoji"]] = [*named, f"{others} more"] if others else named
    return shown


def unchanged_note(changed: bool) -> Json:
    return {} if changed else {"note": "That was already so. Nothing changed."}


def opening_text(found: Message) -> tuple[str, bool]:
    """Its text, or else the opening of the document that stands in for that. And if that is cut."""
    document = next((one for one in parts_of(found).files if one["document"]), None)
    if found["text"] or not document:
        return found["text"], False
    is_cut = document["length"] > len(document["opening"])
    return document["opening"] + ("…" if is_cut else ""), is_cut


def message_with_files(found: MessageWithFiles, offset: int = 0) -> Json:
    """`offset` is where the stretch that was read of each file begins."""
    shown = message(found) | {"text": found["text"], "truncated": False}
    files = shown["files"] = [file_with_content(one, offset) for one in file_contents(found)]
    if (
        not offset
        and not any("next_offset" in file for file in files)
        and "attachments" not in shown
    ):
        shown["cut"] = None
    return compact(shown)


def file_with_content(found: FileContentFileBlock, offset: int = 0) -> Json:
    end = offset + len(found["content"])
    rest = {"next_offset": end} if end < found["length"] else {}
    return _file(found) | {"content": found["content"]} | rest


def attachment(found: Attachment) -> Json:
    return {"name": found["name"], "type": found["mediaType"], "bytes": found["size"]}


def attachments_note(found: Message) -> str | None:
    """For where a message is passed on as text alone."""
    names = ", ".join(one["name"] for one in parts_of(found).attachments)
    return f"[Attached: {names}. To open, read message {found['id']}.]" if names else None


def ask_in_place(found: AskInContext) -> Json:
    """For an ask that is shown without its message."""
    place = {"channel": label(found["message"]["channel"]), "message": found["message"]["id"]}
    return ask(found) | author(found["author"]) | place


def ask_in_context(found: AskInContext, whole: MessageWithFiles | None = None) -> Json:
    """An ask with its message's text. Its files are only named, unless `whole` holds them."""
    around = message_with_files(whole) if whole else message(found["message"])
    context = {name: around.get(name) for name in ("files", "attachments", "unknown_blocks", "cut")}
    quoted = found["quoting"]["replyTo"]
    before = {"in_reply_to": quoted and message(quoted), "context": around.get("text")}
    return ask_in_place(found) | compact(before | context)


def ask_with_replies(found: AskWithReplies, whole: MessageWithFiles | None = None) -> Json:
    return ask_in_context(found, whole) | compact({"replies": list(map(message, found["replies"]))})


def page(found: Page[Message]) -> Json:
    return {"messages": [message(one) for one in found]} | compact({"older": found.next_cursor})


def history(channel: ChannelName, found: Page[Message]) -> Json:
    return {"channel": label(channel)} | page(found)


def listed(channel: ChannelName, found: list[Message], has_more: bool = False) -> Json:
    shown = {"channel": label(channel), "messages": list(map(message, found))}
    return shown | compact({"more": has_more})


def delivery(sent: Sent, note: str | None) -> Json:
    """Who can read it now, and a sentence for all that went otherwise."""
    return compact(
        {
            "told": sent.told[:MOST_NAMED],
            "others_told": len(sent.told[MOST_NAMED:]),
            "warnings": sent.warnings,
            "note": note,
        }
    )


def repeat_note(sent: Sent) -> str | None:
    if not sent.is_repeat:
        return None
    said = f"This key was used for message {sent.id}, so nothing new was posted."
    if sent.message["state"] == "DELETED":
        return f"{said} That message has been deleted."
    expires = any(one["state"] == "PENDING" for one in parts_of(sent.message).asks)
    return f"{said} Its ask keeps its first expiry." if expires else said


def _file(found: BlockFileBlock | FileContentFileBlock) -> Json:
    named = compact({"name": found["name"], "document": found["document"]})
    return named | {"length": found["length"]}
