"""The web app's own GraphQL documents, read from its sources so that they cannot drift."""

import re
from functools import cache
from typing import Any

from bench.client import check
from crewline.client.requests import Request
from crewline.web.routes import STATIC

_SOURCES = STATIC / "js"
_FRAGMENTS = {
    name: text
    for text, name in re.findall(
        r'["`](fragment (\w+) on [^"`]+)', (_SOURCES / "api/fragments.js").read_text()
    )
}


def events() -> Request[Any]:
    return Request(_document("api/live.js", "COMMS"), {})


def messages(channel: str, size: int) -> Request[Any]:
    variables = {"channel": channel, "size": size, "withUnread": True}
    return Request(_document("conversation/history.js", "PAGE"), variables)


def inbox() -> Request[Any]:
    return Request(_document("state/attention.js", "INBOX"), {})


def _with_fragments(document: str) -> str:
    parts = [document]
    for part in parts:  # which grows meanwhile
        for name in re.findall(r"\.\.\.(\w+)", part):
            if _FRAGMENTS[name] not in parts:
                parts.append(_FRAGMENTS[name])
    return "\n".join(parts)


@cache
def _document(module: str, constant: str) -> str:
    """The document that a module of the page keeps in this constant."""
    found = re.findall(rf'const {constant} =\s*["`]([^"`]+)', (_SOURCES / module).read_text())
    check(len(found) == 1, f"{module} has no document named {constant}")
    return _with_fragments(found[0])
