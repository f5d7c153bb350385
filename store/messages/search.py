"""Full-text search over the channels in which the caller takes part."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from crewline.core.cursors import decode_cursor
from crewline.core.errors import wrong_state
from crewline.core.kinds import SearchOrder
from crewline.core.long_text import in_thread_if_long
from crewline.core.names import handle_key
from crewline.core.search_query import SearchQuery, parse_query
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.paging import Listing, Page, Window, fetch_page
from crewline.store.rows import FileBlock, Message, read_message, searched_texts

MATCHES_CONSIDERED = 10_000
_LONGEST_SECONDS = 10
_MATCHES = "newest_matches($caller, {}, $channel, $author, {}, {})"
_QUERY = "$query::text::tsquery"
_OPTIONS = "$options::text::tsquery"

_ReadFile = Callable[[FileBlock], Awaitable[str]]


@dataclass(slots=True)
class SearchHit:
    message: Message
    query: SearchQuery

    def highlights(self, read_file: _ReadFile) -> list[str] | Awaitable[list[str]]:
        """Waits for the files only when the rest of the message does not account for the match."""
        found = self.query.highlights(searched_texts(self.message.blocks))
        return found or self._highlights_with_files(read_file)

    async def _highlights_with_files(self, read_file: _ReadFile) -> list[str]:
        blocks = self.message.blocks
        files = [block for block in blocks if isinstance(block, FileBlock)]
        texts = searched_texts(blocks, await asyncio.gather(*map(read_file, files)))
        return await in_thread_if_long(sum(map(len, texts)), lambda: self.query.highlights(texts))


async def search(
    db: Db,
    caller: Caller,
    text: str,
    channel_id: int | None,
    author: str | None,
    order: SearchOrder,
    window: Window,
) -> Page[SearchHit]:
    query = parse_query(text)
    hits = Listing(
        f"search.{order.lower()}",
        "(SELECT row FROM message_rows row WHERE row.id = m.id) AS message",
        f"{_MATCHES.format(_QUERY, '$before', '$most')} m WHERE true",
        {"m.id": int},
        lambda record: SearchHit(read_message(record["message"]), query),
        {
            "query": query.tsquery,
            "channel": channel_id,
            "author": None if author is None else handle_key(author),
            "before": None,
            "most": MATCHES_CONSIDERED,
        },
        descending=True,
        total=f"SELECT count(*) FROM {_MATCHES.format(_QUERY, 'NULL', MATCHES_CONSIDERED)}",
    )
    if order == SearchOrder.RELEVANCE:
        hits.order = {f"(ts_rank(m.words, {_QUERY}, 1) * 1e9)::bigint": int, "m.id": int}
    if options := query.options_tsquery:
        _put_options_first(hits, options)
    if order == SearchOrder.NEWEST:
        hits.values["most"] = window.size + 1
        if window.cursor is not None:
            place = decode_cursor(hits.name, window.cursor, list(hits.order.values()))
            hits.values["before"] = place[-1]
            if options and not place[0]:
                hits.values |= {"before": 0, "others_before": place[-1]}
    try:
        async with asyncio.timeout(_LONGEST_SECONDS):
            return await fetch_page(db, caller, hits, window)
    except TimeoutError:
        raise wrong_state(
            f"The search took over {_LONGEST_SECONDS} s. Add a word that must match, or a channel."
        ) from None


def _put_options_first(hits: Listing[SearchHit], options: str) -> None:
    """`rm -rf` lists the messages that say so, however old, before the others with `rm`."""
    with_options = _MATCHES.format(f"{_QUERY} && {_OPTIONS}", "$before", "$most")
    others = _MATCHES.format(f"{_QUERY} && !! {_OPTIONS}", "$others_before", "$most")
    hits.source = f"""
        (SELECT *, 1 AS has_option FROM {with_options} UNION ALL SELECT *, 0 FROM {others}) m
        WHERE true"""
    hits.order = {"m.has_option": int, **hits.order}
    hits.values |= {"options": options, "others_before": None}
