"""The one thing that this package needs from its user: a way to run a document."""

import json
import re
from typing import Any, Protocol

from crewline.core.errors import Code, Refusal, invalid

Json = dict[str, Any]

LARGEST_PAGE = 200


class Api(Protocol):
    async def __call__(self, document: str, /, **variables: Any) -> Json:
        """The reply's data. Raises Refusal for its first error."""


def data_of(reply: Json) -> Json:
    for error in reply.get("errors", ()):
        details = dict(error.get("extensions", {}))
        raise Refusal(Code(details.pop("code", Code.INTERNAL)), error["message"], **details)
    data: Json = reply["data"]
    return data


def is_pause(refusal: Refusal) -> bool:
    return bool(refusal.extensions.get("paused"))


async def every_node(api: Api, document: str, /, **variables: Any) -> list[Json]:
    """All pages of the connection aliased `page`, in a document that takes `$after`."""
    nodes: list[Json] = []
    after = None
    while True:
        data = await api(document, **variables, after=after)
        page = data["page"] if "page" in data else (data["parent"] or {}).get("page")
        nodes += page["nodes"] if page else []
        if not (after := page and next_cursor(page)):
            return nodes


def written_list(text: str) -> list[Any] | None:
    """The list in a string such as '["a", "b"]', as models often give one. `[WIP]` is none."""
    if not re.fullmatch(r"""\[\s*(["'{\d].*)?\]""", text.strip(), re.DOTALL):
        return None
    try:
        return list(json.loads(text))
    except (ValueError, RecursionError):
        if re.match(r"\s*\[\s*\d", text):  # such as [1st try]
            return None
        raise invalid(f"This looks like a list, but is not valid JSON: {text[:80]}") from None


def next_cursor(page: Json) -> str | None:
    return page["pageInfo"]["endCursor"] if page["pageInfo"]["hasNextPage"] else None


MORE = "pageInfo { hasNextPage endCursor }"
