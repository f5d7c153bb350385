"""What a person is told on her phone or in her chat: all of it, or with each cut marked."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import assert_never

from crewline.core.kinds import InboxReason
from crewline.core.questions import Question
from crewline.core.sizes import in_units
from crewline.core.text_kinds import mark_direction_controls, strip_terminal_codes
from crewline.jobs.integrations.wording import URL, describe_question
from crewline.store.integrations.webhook_items import WebhookItem
from crewline.store.rows import Ask, Attachment, FileBlock, TextBlock

# ntfy turns over 4,096 bytes into an attachment, and Slack advises under 4,000 characters.
MOST_BYTES = 3_000
_LEAST_BYTES_A_FILE = 120  # for its name
_CUT_WARNING = "[Cut short. Open the {} to read all of it.]"
_CUT_MARK = "… [{:,} more characters]"
_DOES: dict[str, str] = {
    InboxReason.ASK: "asks",
    InboxReason.ANSWER: "ended an ask of yours",
    InboxReason.MENTION: "mentioned you",
    InboxReason.REPLY: "replied to you",
    InboxReason.DIRECT: "wrote to you",
}


@dataclass(slots=True)
class _Part:
    text: str
    unloaded: int = 0  # further characters, of a file that was read only in part
    abridged: bool = False

    @property
    def size(self) -> int:
        return len(self.text.encode())

    def within(self, most_bytes: int) -> str:
        if self.size <= most_bytes and not self.unloaded:
            return self.text
        length = len(self.text) + self.unloaded
        room = max(most_bytes - len(_CUT_MARK.format(length).encode()), 0)
        kept = self.text.encode()[:room].decode(errors="ignore")
        for url in URL.finditer(self.text, 0, len(kept) + 1):
            if url.end() > len(kept):  # its first half would be a link to somewhere else
                kept = kept[: url.start()]
        return kept + _CUT_MARK.format(length - len(kept))


def place(notice: WebhookItem | None) -> str:
    """Where in the web app it leads."""
    if notice and notice.item.reason == InboxReason.NOTICE:
        return ""  # Needs me
    if notice is None or notice.message is None:
        return "fleet"
    if notice.item.reason == InboxReason.LOOP_GUARD:
        return f"channel/{notice.message.channel_id}"
    return f"ask/{notice.ask.id}" if notice.ask else f"message/{notice.message.id}"


def title_and_text(notice: WebhookItem | None, most_bytes: int = MOST_BYTES) -> tuple[str, str]:
    """A title holds only handles and fixed words, which are ASCII."""
    if notice is None:
        return "Crewline test", "Asks, halts and a tripped loop guard will arrive here."
    sender = notice.item.sender.handle
    if notice.item.notice and notice.item.reason == "STALLED":
        return f"{sender} has stalled", plain(notice.item.notice)
    if notice.item.notice and notice.item.reason == InboxReason.WORK:
        return "A work item has changed", plain(notice.item.notice)
    if notice.item.notice:
        return "A notice from Crewline", notice.item.notice
    if notice.message and notice.item.reason != InboxReason.LOOP_GUARD:
        amends = notice.ask and notice.item.reason in (InboxReason.MENTION, InboxReason.REPLY)
        does = "adds to an ask" if amends else _DOES.get(notice.item.reason, "posted")
        return f"{sender} {does}", _in_context(notice, most_bytes)
    if notice.halt:
        state = "is blocked" if notice.halt.kind == "BLOCKED" else "is waiting for you"
        told = "\n".join(filter(None, [notice.halt.reason, notice.halt.ref]))
        return f"{sender} {state}", told or "It gave no reason."
    assert notice.channel
    return (
        f"The loop guard stopped {sender}",
        f"Its messages in #{notice.channel.name} are held until you post there or release them.",
    )


def beside_buttons(notice: WebhookItem) -> str | None:
    """All of an ask but what buttons with its options' labels say. None if any of it is missing."""
    prose, files = _parts(notice, _without_bare_options)
    parts = prose + files
    if any(part.unloaded or part.abridged for part in parts):
        return None
    return "\n".join(part.text for part in parts)


def _without_bare_options(question: Question) -> str:
    noted = [one for one in question.options if one.description or one.key == question.recommended]
    return describe_question(replace(question, options=noted))


def _in_context(notice: WebhookItem, most_bytes: int) -> str:
    """The prose and the questions in the message's order, and then files, in the room left."""
    prose, files = _parts(notice, describe_question)
    kept_for_files = sum(min(file.size, _LEAST_BYTES_A_FILE) for file in files)
    shares = _fair_shares(prose, most_bytes - kept_for_files)
    shares += _fair_shares(files, most_bytes - sum(shares))
    parts = prose + files
    shown = [part.within(share) for part, share in zip(parts, shares, strict=True)]
    if shown != [part.text for part in parts]:
        # First, since a lock screen shows only the start.
        shown.insert(0, _CUT_WARNING.format("ask" if notice.ask else "message"))
    return "\n\n".join(shown)


def _parts(
    notice: WebhookItem, describe: Callable[[Question], str]
) -> tuple[list[_Part], list[_Part]]:
    """Any other ask in the message has an alert of its own."""
    assert notice.message
    ask, prose, files = notice.ask, [], []
    if earlier := notice.replied_to:
        said = [one.text for one in earlier.blocks if isinstance(one, TextBlock)]
        abridged = not 0 < len(said) == len(earlier.blocks)
        said += ["[Open the ask for the rest.]"] if abridged else []
        quoted = plain("\n".join([f"In reply to {earlier.author.handle}:", *said]))
        prose.append(_Part(quoted, abridged=abridged))
    for block in notice.message.blocks:
        if isinstance(block, TextBlock):
            prose.append(_Part(plain(block.text)))
        elif isinstance(block, FileBlock):
            start = notice.file_starts[block.ordinal]
            text, unloaded = plain(start), block.length - len(start)
            if block.document:
                prose.append(_Part(text, unloaded))
            else:
                files.append(_Part(f"File {block.name}:\n{text}", unloaded))
        elif isinstance(block, Attachment):
            named = f"Attachment {plain(block.name)} ({in_units(block.size)}), not shown here."
            files.append(_Part(named, abridged=True))
        elif isinstance(block, Ask):
            if ask is None or block.id == ask.id:
                prose += [_Part(plain(describe(one))) for one in block.questions]
                prose += [_Part(f"About {block.ref}")] if block.ref else []
        else:
            assert_never(block)
    if ask and ask.message_id != notice.message.id:
        prose += [_Part(plain(f"The ask: {one.text}")) for one in ask.questions]
    return prose, files


def plain(text: str) -> str:
    return mark_direction_controls(strip_terminal_codes(text)).strip("\r\n")


def _fair_shares(parts: list[_Part], total: int) -> list[int]:
    """Short parts stay whole, and the long ones share the rest equally."""
    shares = [0] * len(parts)
    for done, index in enumerate(sorted(range(len(parts)), key=lambda i: parts[i].size)):
        shares[index] = min(parts[index].size, max(total, 0) // (len(parts) - done))
        total -= shares[index]
    return shares
