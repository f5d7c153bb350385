"""Who a message mentions."""

from collections.abc import Sequence

from crewline.core.markdown_syntax import parse


def find_mentions(texts: Sequence[str]) -> set[str]:
    """Lower-case handles, `everyone` among them, outside code, links and e-mail addresses."""
    return {
        token.content[1:].lower()
        for text in texts
        if "@" in text
        for block in parse(text)
        for token in block.children or ()
        if token.type == "mention"
    }
