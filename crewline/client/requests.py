"""A GraphQL request that knows the type of its result, and reading the reply to one."""

from collections.abc import Iterable
from typing import Any, Generic, TypedDict, TypeVar

from crewline.core.errors import Code, Refusal

Json = dict[str, Any]
T = TypeVar("T")


class Request(Generic[T]):
    """What a function of a generated `operations` module returns. `T` is the reply's data."""

    __slots__ = ("document", "variables")

    def __init__(self, document: str, variables: Json) -> None:
        self.document = document
        self.variables = variables

    @property
    def body(self) -> Json:
        return {"query": self.document, "variables": self.variables}

    @property
    def is_query(self) -> bool:
        return self.document.lstrip().startswith(("query", "{"))


class _PageInfo(TypedDict):
    hasNextPage: bool
    endCursor: str | None


class Connection(TypedDict, Generic[T]):
    """One page of any list of the API."""

    nodes: list[T]
    pageInfo: _PageInfo


class Page(list[T]):
    """Part of a longer list. `next_cursor` leads to the next part, and is None after the last."""

    def __init__(self, items: Iterable[T], info: _PageInfo) -> None:
        super().__init__(items)
        self.next_cursor = info["endCursor"] if info["hasNextPage"] else None


def data_of(reply: Json) -> Any:
    """Raises Refusal for the reply's first error."""
    for error in reply.get("errors", ()):
        details = dict(error.get("extensions", {}))
        # A newer server may know more codes.
        code = Code.__members__.get(details.pop("code", ""), Code.INTERNAL)
        raise Refusal(code, error["message"], **details)
    return reply["data"]
