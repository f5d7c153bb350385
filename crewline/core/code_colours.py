"""Highlights fenced code with Pygments' CSS classes."""

import time
from functools import cache

from pygments import format as format_tokens
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name

# A regular expression cannot be interrupted, so only lexers tried on hostile input are used.
# Those for C and C++ are left out: a long run of blank lines takes them seconds.
LANGUAGES = {
    *("bash", "console", "css", "diff", "docker", "go", "graphql", "html", "ini"),
    *("java", "javascript", "json", "kotlin", "python", "pytb", "rust", "sql", "toml"),
    *("typescript", "xml", "yaml"),
}
_LONGEST_CODE = 8_000
_LONGEST_LINE = 400
# Several times what ordinary code needs.
_CPU_SECONDS_TO_START = 0.03
_CPU_SECONDS_A_CHARACTER = 20e-6

_NAMES = {
    alias: name
    for _, aliases, _, _ in get_all_lexers(plugins=False)
    for name in LANGUAGES.intersection(aliases)
    for alias in aliases
} | {"yml": "yaml", "patch": "diff"}
_formatter = HtmlFormatter(nowrap=True)


def colour_code(code: str, language: str, _attributes: str = "") -> str:
    """HTML, or nothing when the code is to be shown plain."""
    name = _NAMES.get(language.lower())
    if not name or len(code) > _LONGEST_CODE or max(map(len, code.split("\n"))) > _LONGEST_LINE:
        return ""
    lexer = _lexer(name)
    deadline = time.thread_time() + _CPU_SECONDS_TO_START + _CPU_SECONDS_A_CHARACTER * len(code)
    tokens = []
    for token in lexer.get_tokens(code):
        if time.thread_time() > deadline:
            return ""
        tokens.append(token)
    # Colour must never change what the code says, and some lexers drop what they cannot read.
    if "".join(text for _, text in tokens) != code:
        return ""
    return format_tokens(tokens, _formatter)


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name, stripnl=False)
