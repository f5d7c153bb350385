"""The Markdown that messages are written in. Rendering and the inbox read the same tokens."""

import regex
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from crewline.core.code_colours import colour_code
from crewline.core.words import SPACED

LINK_SCHEMES = ("http", "https", "mailto")

# Each level is one more pass over a run of brackets. A list takes two levels.
_DEEPEST_NESTING = 20
_LINK = regex.compile(rf"(?:{'|'.join(LINK_SCHEMES)}):", regex.IGNORECASE | regex.ASCII)
# Every repeat is bounded, so that each @ costs a constant time.
_MENTION = regex.compile(
    rf"""
    (?<! {SPACED}\p{{M}}{{0,4}} | @ )                            # me@example.org
    (?! (?<=[A-Za-z0-9][_+-]) @[A-Za-z0-9-]{{1,63}}\.[A-Za-z] )  # me_@example.org
    (?: (?<!/) | (?<=@[A-Za-z0-9_.-]{{1,64}}/) )                 # lib/@types, but not @ana/@bo
    (?<! (?: :// | \.[a-z]{{2,6}}[/?] ) [!\#-&+-;=?-Z_a-z~]{{0,200}}? [=&:\#] )  # x.org/?by=@bo
    @ (?P<handle> (?> [A-Za-z0-9] (?: [A-Za-z0-9_.-]{{0,62}} [A-Za-z0-9] )? ) )
    (?! [_.-]{{0,64}} [A-Za-z0-9] )                              # longer than any handle
    (?! {SPACED} | [\p{{M}}--\ufe0f] | [/@][A-Za-z0-9] )         # @josé, @scope/package
    """,
    regex.VERBOSE | regex.VERSION1,
)


def _mention(state: StateInline, silent: bool) -> bool:
    """Runs before emphasis is paired, so the underscores inside a handle stay part of it."""
    if state.src[state.pos] != "@" or state.linkLevel:
        return False
    found = _MENTION.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        state.push("mention", "", 0).content = found[0]
    state.pos = found.end()
    return True


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Shows as plain text what markdown-it would drop for being nested past its limit."""
    return state.level >= _DEEPEST_NESTING - 2 and paragraph(state, start, end, silent)


class _ChatMarkdown(MarkdownIt):
    def __init__(self, *, tables: bool) -> None:
        super().__init__("js-default", {"breaks": True, "linkify": True, "highlight": colour_code})
        self.options["maxNesting"] = _DEEPEST_NESTING
        self.block.ruler.before("blockquote", "too_deep", _too_deep)
        # A line such as `[1]: https://…` is meant to be read, but a definition would be hidden.
        self.disable("reference")
        self.inline.ruler.after("text", "mention", _mention)
        # Otherwise main.py and README.md would be links, to Paraguay and Moldova.
        assert self.linkify is not None
        self.linkify.set({"fuzzy_link": False})
        if not tables:
            self.disable("table")

    def validateLink(self, url: str) -> bool:
        """Any other link stays visible, as the text that was typed."""
        return _LINK.match(url) is not None


_with_tables = _ChatMarkdown(tables=True)
_without_tables = _ChatMarkdown(tables=False)
OPTIONS = _with_tables.options


def parse(text: str) -> list[Token]:
    """A `mention` token, among the children of an `inline` one, holds `@handle` as typed."""
    # Short rows are padded to the header's width, so a small text could ask for a vast table.
    lines = text.splitlines()
    most_cells = len(lines) * max((line.count("|") for line in lines), default=0)
    parser = _with_tables if most_cells <= 2 * len(text) + 1_000 else _without_tables
    return parser.parse(text)
