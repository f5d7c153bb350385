"""Keyset pages over any query, for one parent or for many in one statement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, Generic, TypeVar

from crewline.core.cursors import decode_cursor, encode_cursor
from crewline.core.names import not_negative
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.records import Reader

T = TypeVar("T")

MAX_PAGE_SIZE = 200


@dataclass(frozen=True, slots=True)
class Window:
    """`size` items after the cursor, or with `backwards`, before it."""

    size: int
    cursor: str | None = None
    backwards: bool = False
    offset: int = 0

    @staticmethod
    def forward(first: int, after: str | None, most: int = MAX_PAGE_SIZE) -> "Window":
        return Window(min(not_negative(first, "first"), most), after)


@dataclass(slots=True, eq=False)
class Listing(Generic[T]):
    """A list that can be paged and counted. Its SQL may use `$caller` and `parent.id`."""

    name: str
    columns: str
    source: str  # FROM and WHERE, without the first word
    order: Mapping[str, type]  # expressions that together are unique, each an int or a str
    read: Reader[T]
    values: dict[str, object] = field(default_factory=dict)
    descending: bool = False
    total: str | None = None  # a cheaper way to the count than counting

    def where(self, condition: str, **values: object) -> None:
        self.source += f" AND ({condition})"
        self.values.update(values)

    def where_given(self, condition: str, **value: object) -> None:
        """A filter that applies only when its one value is not None."""
        if None not in value.values():
            self.where(condition, **value)


@dataclass(slots=True)
class Edge(Generic[T]):
    cursor: str
    node: T


@dataclass(slots=True)
class PageInfo:
    has_next_page: bool
    has_previous_page: bool
    start_cursor: str | None
    end_cursor: str | None


@dataclass(slots=True)
class Page(Generic[T]):
    nodes: list[T]
    sort_keys: list[Sequence[Any]]
    has_next: bool
    has_previous: bool
    listing: Listing[Any]
    parent: int

    def cursor_at(self, index: int) -> str:
        return encode_cursor(self.listing.name, self.sort_keys[index])

    @property
    def edges(self) -> list[Edge[T]]:
        return [Edge(self.cursor_at(index), node) for index, node in enumerate(self.nodes)]

    @property
    def page_info(self) -> PageInfo:
        ends = (self.cursor_at(0), self.cursor_at(-1)) if self.nodes else (None, None)
        return PageInfo(self.has_next, self.has_previous, *ends)


async def fetch_pages(
    db: Db, caller: Caller, parents: list[int], listing: Listing[T], window: Window
) -> dict[int, Page[T]]:
    keys = ", ".join(listing.order)
    key_names = [f"sort_key_{index}" for index in range(len(listing.order))]
    named_keys = ", ".join(map("{} AS {}".format, listing.order, key_names))
    descending = listing.descending != window.backwards
    values = {"caller": caller.id, "size": window.size + 1, "skip": window.offset}
    past_cursor = ""
    if window.cursor is not None:
        types = list(listing.order.values())
        start = decode_cursor(listing.name, window.cursor, types)
        values |= {f"start_{index}": value for index, value in enumerate(start)}
        bounds = ", ".join(
            f"$start_{index}::{'text' if kind is str else 'bigint'}"
            for index, kind in enumerate(types)
        )
        past_cursor = f"AND ({keys}) {'<' if descending else '>'} ({bounds})"
    records = await db.rows(
        f"""
        SELECT item.*, parent.id AS page_parent
        FROM unnest($parents::bigint[]) parent (id), LATERAL (
            SELECT {listing.columns}, {named_keys} FROM {listing.source} {past_cursor}
            ORDER BY {", ".join(f"{key} DESC" for key in listing.order) if descending else keys}
            LIMIT $size {"OFFSET $skip" if window.offset else ""}
        ) item
        """,
        parents=parents,
        **values,
        **listing.values,
    )

    started = window.cursor is not None or window.offset > 0
    pages: dict[int, Page[T]] = {id: Page([], [], False, started, listing, id) for id in parents}
    sort_key = itemgetter(*key_names) if key_names[1:] else lambda row: (row["sort_key_0"],)
    for record in records:
        page = pages[record["page_parent"]]
        if len(page.nodes) == window.size:
            page.has_next = True
        else:
            page.nodes.append(listing.read(record))
            page.sort_keys.append(sort_key(record))
    if window.backwards:
        for page in pages.values():
            page.nodes.reverse()
            page.sort_keys.reverse()
            page.has_next, page.has_previous = page.has_previous, page.has_next
    return pages


async def fetch_page(db: Db, caller: Caller, listing: Listing[T], window: Window) -> Page[T]:
    """For a list that has no parent."""
    return (await fetch_pages(db, caller, [0], listing, window))[0]


async def count_items(
    db: Db, caller: Caller, parents: list[int], listing: Listing[Any]
) -> dict[int, int]:
    total = listing.total or f"SELECT count(*) FROM {listing.source}"
    return await db.mapping(
        f"SELECT parent.id, coalesce(({total}), 0) FROM unnest($parents::bigint[]) parent (id)",
        parents=parents,
        caller=caller.id,
        **listing.values,
    )
