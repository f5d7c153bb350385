"""What a person is told on her phone or in her chat: all of it, or with each cut marked."""

from dataclasses import dataclass
from typing import assert_never

from crewline.core.kinds import InboxReason
from crewline.core.text_kinds import mark_direction_controls, strip_terminal_codes
from crewline.jobs.integrations.wording import describe_question
from crewline.store.integrations.webhook_items import WebhookItem
from crewline.store.rows import Ask, FileBlock, TextBlock

# ntfy turns over 4,096 bytes into an attachment, and Slack advises under 4,000 characters.
_MOST_BYTES = 3_000
_LEAST_BYTES_A_FILE = 120  # for its name
_CUT_WARNING = "[Cut short. Open the ask to read all of it.]"
_CUT_MARK = "… [{:,} more characters]"


@dataclass(slots=True)
class _Part:
    text: str
    unloaded: int = 0  # further characters, of a file that was read only in part

    @property
    def size(self) -> int:
        return len(self.text.encode())

    def within(self, most_bytes: int) -> str:
        if self.size <= most_bytes and not self.unloaded:
            return self.text
        length = len(self.text) + self.unloaded
        room = max(most_bytes - len(_CUT_MARK.format(length).encode()), 0)
        kept = self.text.encode()[:room].decode(errors="ignore")
        return kept + _CUT_MARK.format(length - len(kept))


def title_and_text(notice: WebhookItem | None) -> tuple[str, str]:
    """A title holds only handles and fixed words, which are ASCII."""
    if notice is None:
        return "Crewline test", "Asks, halts and a tripped loop guard will arrive here."
    sender = notice.item.sender.handle
    if notice.item.notice and notice.item.reason == "STALLED":
        return f"{sender} has stalled", _plain(notice.item.notice)
    if notice.item.notice:
        return "A notice from Crewline", notice.item.notice
    if notice.ask:
        does = "asks" if notice.item.reason == InboxReason.ASK else "adds to an ask"
        return f"{sender} {does}", _ask_in_context(notice, notice.ask)
    if notice.halt:
        state = "is blocked" if notice.halt.kind == "BLOCKED" else "is waiting for you"
        told = "\n".join(filter(None, [notice.halt.reason, notice.halt.ref]))
        return f"{sender} {state}", told or "It gave no reason."
    assert notice.channel
    return (
        f"The loop guard stopped {sender}",
        f"Its messages in #{notice.channel.name} are held until you post there or release them.",
    )


def _ask_in_context(notice: WebhookItem, ask: Ask) -> str:
    """The prose and the questions in the message's order, and then files, in the room left."""
    prose, files = _parts(notice, ask)
    kept_for_files = sum(min(file.size, _LEAST_BYTES_A_FILE) for file in files)
    shares = _fair_shares(prose, _MOST_BYTES - kept_for_files)
    shares += _fair_shares(files, _MOST_BYTES - sum(shares))
    parts = prose + files
    shown = [part.within(share) for part, share in zip(parts, shares, strict=True)]
    if shown != [part.text for part in parts]:
        shown.insert(0, _CUT_WARNING)  # first, since a lock screen shows only the start
    return "\n\n".join(shown)


def _parts(notice: WebhookItem, ask: Ask) -> tuple[list[_Part], list[_Part]]:
    """Any other ask in the message has an alert of its own."""
    assert notice.message
    prose, files = [], []
    if earlier := notice.replied_to:
        said = [one.text for one in earlier.blocks if isinstance(one, TextBlock)]
        said += [] if 0 < len(said) == len(earlier.blocks) else ["[Open the ask for the rest.]"]
        prose.append(_Part(_plain("\n".join([f"In reply to {earlier.author.handle}:", *said]))))
    for block in notice.message.blocks:
        if isinstance(block, TextBlock):
            prose.append(_Part(_plain(block.text)))
        elif isinstance(block, FileBlock):
            start = notice.file_starts[block.ordinal]
            text, unloaded = _plain(start), block.length - len(start)
            if block.document:
                prose.append(_Part(text, unloaded))
            else:
                files.append(_Part(f"File {block.name}:\n{text}", unloaded))
        elif isinstance(block, Ask):
            if block.id == ask.id:
                prose += [_Part(_plain(describe_question(one))) for one in ask.questions]
                prose += [_Part(f"About {ask.ref}")] if ask.ref else []
        else:
            assert_never(block)
    if ask.message_id != notice.message.id:
        prose += [_Part(_plain(f"The ask: {one.text}")) for one in ask.questions]
    return prose, files


def _plain(text: str) -> str:
    return mark_direction_controls(strip_terminal_codes(text)).strip("\r\n")


def _fair_shares(parts: list[_Part], total: int) -> list[int]:
    """Short parts stay whole, and the long ones share the rest equally."""
    shares = [0] * len(parts)
    for done, index in enumerate(sorted(range(len(parts)), key=lambda i: parts[i].size)):
        shares[index] = min(parts[index].size, max(total, 0) // (len(parts) - done))
        total -= shares[index]
    return shares
