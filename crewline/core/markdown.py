"""Renders a message's Markdown as HTML that is safe to put into a page."""

import asyncio
import re
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from hashlib import blake2b
from html import escape
from threading import Lock

import nh3
from cachetools import LRUCache, cached

from crewline.core.code_colours import colour_code
from crewline.core.long_text import inline
from crewline.core.markdown_blocks import (
    Block,
    Code,
    ItemList,
    Prose,
    Quotation,
    Table,
    parse_blocks,
)
from crewline.core.markdown_inline import LINK_SCHEMES, render_inline

_BLOCK_TAGS = {"p", "blockquote", "pre", "hr", "ul", "ol", "li", *(f"h{n}" for n in range(1, 7))}
_TABLE_TAGS = {"table", "thead", "tbody", "tr", "th", "td"}
_INLINE_TAGS = {"a", "br", "code", "em", "s", "span", "strong"}
# The renderer escapes all that was typed; this is the second line of defence.
_cleaner = nh3.Cleaner(
    tags=_BLOCK_TAGS | _TABLE_TAGS | _INLINE_TAGS,
    attributes={
        "a": {"href", "title"},
        "code": {"class"},
        "span": {"class"},
        "ol": {"start"},
        "li": {"value"},
        "th": {"align"},
        "td": {"align"},
    },
    url_schemes=set(LINK_SCHEMES),
    link_rel="noopener noreferrer nofollow",
)
_TASK = re.compile(r"\[([ xX])\] +(?=\S)")
_MOST_COLOURED_CHARACTERS = 32_000
_CACHED_CHARACTERS = 4_000_000
# A text within both of these, and with no fence to colour, takes about a millisecond at most.
_QUICK_CHARACTERS = 4_000
_QUICK_MARKS = 100
# One thread, since every further one takes a share of the interpreter from the event loop.
# It is not among those for documents, so that no message waits behind them.
_worker = ThreadPoolExecutor(1, "markdown")
_cache: LRUCache[str, str] = LRUCache(_CACHED_CHARACTERS, getsizeof=lambda html: len(html) + 200)
_cache_lock = Lock()


def _cache_key(text: str) -> str:
    """Short, so that the cache's size is that of its values."""
    return blake2b(text.encode(errors="surrogatepass")).hexdigest()


@cached(_cache, _cache_key, _cache_lock)
def render_html(text: str) -> str:
    """Line breaks are kept, raw HTML shows as text, and nothing is loaded from elsewhere."""
    return _cleaner.clean(_Renderer().blocks(parse_blocks(text), mentions=True))


def render_html_soon(text: str) -> str | Awaitable[str]:
    """A message's HTML for a resolver: at once where that is quick, else from another thread."""
    with _cache_lock:
        html = _cache.get(_cache_key(text))
    if html is not None:
        return html
    if (
        inline.has_room
        and len(text) <= _QUICK_CHARACTERS
        and sum(map(text.count, "\n`*_~|@[>/")) <= _QUICK_MARKS
        and not any(sign in text for sign in ("```", "~~~", "Traceback", 'File "'))
    ):
        return inline.run(lambda: render_html(text))
    return asyncio.get_running_loop().run_in_executor(_worker, render_html, text)


class _Renderer:
    def __init__(self) -> None:
        self._coloured = 0

    def blocks(self, blocks: list[Block], mentions: bool) -> str:
        return "".join([self._block(block, mentions) for block in blocks])

    def _block(self, block: Block, mentions: bool) -> str:
        if isinstance(block, Prose):
            tag = f"h{block.heading_level}" if block.heading_level else "p"
            return f"<{tag}>{render_inline(block.text, mentions=mentions)}</{tag}>\n"
        if isinstance(block, Code):
            return self._code(block)
        if isinstance(block, Quotation):
            return f"<blockquote>\n{self.blocks(block.blocks, mentions=False)}</blockquote>\n"
        if isinstance(block, ItemList):
            return self._list(block, mentions)
        if isinstance(block, Table):
            return _table(block, mentions)
        return "<hr>\n"

    def _code(self, block: Code) -> str:
        code = "\n".join(block.lines) + "\n"
        if not block.language:
            return f"<pre><code>{escape(code)}</code></pre>\n"
        html = ""
        if self._coloured < _MOST_COLOURED_CHARACTERS or block.language == "diff":
            html = colour_code(code, block.language)
            self._coloured += len(code)
        language = escape(block.language)
        return f'<pre><code class="language-{language}">{html or escape(code)}</code></pre>\n'

    def _list(self, block: ItemList, mentions: bool) -> str:
        items = [self._item(item, mentions) for item in block.items]
        if not block.numbers:
            return "<ul>\n{}</ul>\n".format("".join(f"<li>{item}</li>\n" for item in items))
        numbered = zip(block.numbers, items, strict=True)
        html = "".join(f'<li value="{number}">{item}</li>\n' for number, item in numbered)
        return f'<ol start="{block.numbers[0]}">\n{html}</ol>\n'

    def _item(self, blocks: list[Block], mentions: bool) -> str:
        if blocks and isinstance(first := blocks[0], Prose) and not first.heading_level:
            return _item_text(first.text, mentions) + self.blocks(blocks[1:], mentions)
        return self.blocks(blocks, mentions)


def _item_text(text: str, mentions: bool) -> str:
    """A task's box keeps its characters, so that a copy, or a page without styles, has them."""
    if not (task := _TASK.match(text)):
        return render_inline(text, mentions=mentions)
    style = "task-box" if task[1] == " " else "task-box done"
    rest = render_inline(text[task.end() :], mentions=mentions)
    return f'<span class="{style}">[{task[1]}]</span> {rest}'


def _table(table: Table, mentions: bool) -> str:
    # An attribute, since a page's content security policy forbids inline styles.
    aligned = [f' align="{side}"' if side else "" for side in table.alignments]

    def row(cells: list[str], tag: str) -> str:
        html = [
            f"<{tag}{side}>{render_inline(cell, mentions=mentions)}</{tag}>\n"
            for cell, side in zip(cells, aligned, strict=False)
        ]
        return f"<tr>\n{''.join(html)}</tr>\n"

    head, body = row(table.rows[0], "th"), "".join(row(cells, "td") for cells in table.rows[1:])
    return f"<table>\n<thead>\n{head}</thead>\n<tbody>\n{body}</tbody>\n</table>\n"
