"""Highlights fenced code with Pygments' CSS classes."""

import time
from functools import cache
from html import escape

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
_KNOWN_NAMES = {
    alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases
} | {
    *_NAMES,
    *("txt", "plain", "plaintext", "none", "log", "csv", "tsv", "env", "dotenv", "conf", "mermaid"),
    *("jsonc", "json5", "gql", "svelte", "astro", "prisma", "gitignore", "cmd", "suggestion"),
}
_DIFF_CLASSES = {"+": "gi", "-": "gd", "@": "gu"}
_formatter = HtmlFormatter(nowrap=True)


def is_language(word: str) -> bool:
    return word.lower() in _KNOWN_NAMES


def colour_code(code: str, language: str) -> str:
    """HTML, or nothing when the code is to be shown plain."""
    name = _NAMES.get(language.lower())
    if name == "diff":
        return "\n".join(map(_diff_line, code.split("\n")))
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


def _diff_line(line: str) -> str:
    """Without a lexer, so that a diff of any size is coloured."""
    kind = _DIFF_CLASSES.get(line[:1])
    return f'<span class="{kind}">{escape(line)}</span>' if kind else escape(line)


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name, stripnl=False)
