"""Where a stream that has outgrown one message goes on in the next."""

import re

_FENCE = r"(?m)^ {0,3}(`{3,}(?=[^`\n]*$)|~{3,})(.*)$"


def split_message(text: str, limit: int) -> tuple[str, str]:
    """What fits in a message, and the rest. A cut code block is opened again in the rest."""
    if len(text) <= limit:
        return text, ""
    # At a line's end, else between words: half of @api-2 would mention @api.
    cuts = (text.rfind(gap, limit // 2, limit) + 1 for gap in ("\n", " "))
    cut = next(filter(None, cuts), limit)
    head, rest = text[:cut], text[cut:]
    fence = _open_fence(head)
    # Reopening with a line as long as the head would never get any further.
    return head, f"{fence}\n{rest}" if fence and len(fence) < limit // 4 else rest


def _open_fence(text: str) -> str | None:
    """The line that opens a code block which the text leaves unclosed."""
    opening = None
    for line in re.finditer(_FENCE, text):
        if opening is None:
            opening = line
        elif line[1].startswith(opening[1]) and not line[2].strip():
            opening = None
    return opening[0] if opening else None
