"""Renders a message's Markdown as HTML that is safe to put into a page."""

from collections.abc import Sequence
from functools import lru_cache
from html import escape

import nh3
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict

from crewline.core.markdown_syntax import LINK_SCHEMES, OPTIONS, parse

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
        "th": {"align"},
        "td": {"align"},
    },
    url_schemes=set(LINK_SCHEMES),
    # `[a]()` would otherwise link to the page that shows it.
    attribute_filter=lambda _tag, _name, value: value or None,
    link_rel="noopener noreferrer nofollow",
)


class _Renderer(RendererHTML):
    """markdown-it calls the method that is named after a token's type."""

    def mention(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return f'<span class="mention">{escape(tokens[idx].content)}</span>'

    def image(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        """A link, since loading the image would tell its host who reads the message."""
        address = escape(str(tokens[idx].attrs["src"]))
        label = escape(tokens[idx].content) or address
        return label if env.get("in_link") else f'<a href="{address}">{label}</a>'

    def link_open(
        self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType
    ) -> str:
        env["in_link"] = tokens[idx].nesting > 0
        return self.renderToken(tokens, idx, options, env)

    link_close = link_open

    def th_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        """Aligns by attribute, since a page's content security policy forbids inline styles."""
        if style := tokens[idx].attrs.pop("style", None):
            tokens[idx].attrs["align"] = str(style).removeprefix("text-align:")
        return self.renderToken(tokens, idx, options, env)

    td_open = th_open


_renderer = _Renderer()


@lru_cache(maxsize=256)
def render_html(text: str) -> str:
    """Line breaks are kept, raw HTML shows as text, and nothing is loaded from elsewhere."""
    return _cleaner.clean(_renderer.render(parse(text), OPTIONS, {}))
