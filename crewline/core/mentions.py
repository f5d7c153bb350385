"""Who a message mentions."""

from collections.abc import Iterator, Sequence

from crewline.core.markdown_blocks import Block, ItemList, Prose, Table, parse_blocks
from crewline.core.markdown_inline import mentioned_handles


def find_mentions(texts: Sequence[str]) -> set[str]:
    """Lower-case handles, `everyone` among them, outside code, quotations, links and addresses."""
    return {
        handle.lower()
        for text in texts
        if "@" in text
        for prose in _own_words(parse_blocks(text))
        if "@" in prose
        for handle in mentioned_handles(prose)
    }


def _own_words(blocks: list[Block]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, Prose):
            yield block.text
        elif isinstance(block, ItemList):
            for item in block.items:
                yield from _own_words(item)
        elif isinstance(block, Table):
            for row in block.rows:
                yield from row
