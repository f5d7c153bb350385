"""Paged lists. `Connection[Account]` is the type AccountConnection, over a store Page."""

from typing import Any, Generic, TypeVar

from crewline.schema.context import Info
from crewline.schema.declare import Loaded, field, output, resolved
from crewline.store import paging

Node = TypeVar("Node")


@output()
class PageInfo:
    """Where a page stands in its list."""

    has_next_page: bool = field("Whether more follows this page.")
    has_previous_page: bool = field("Whether this page is not the start of the list.")
    start_cursor: str | None = field("The first item's cursor.")
    end_cursor: str | None = field("The last item's cursor: pass it as `after` for the next page.")


@output()
class Edge(Generic[Node]):
    """An item with its place in the list."""

    cursor: str = field("Stays good while the list changes.")
    node: Node = field("The item.")


@output()
class Connection(Generic[Node]):
    """One page of a list."""

    nodes: list[Node] = field("The items.")
    edges: list[Edge[Node]] = field("The items, each with its cursor.")
    page_info: PageInfo = field("How to go on.")

    @resolved(int, cost=20)
    @staticmethod
    def total_count(root: paging.Page[Any], info: Info) -> Loaded[int]:
        """The length of the whole list."""
        return info.context.load(paging.count_items, root.parent, root.listing)
