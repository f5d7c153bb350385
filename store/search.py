"""Full-text search over the channels in which the caller takes part."""

import asyncio
from dataclasses import dataclass

from crewline.core.cursors import decode_cursor
from crewline.core.errors import wrong_state
from crewline.core.kinds import SearchOrder
from crewline.core.names import handle_key
from crewline.core.search_query import SearchQuery, parse_query
from crewline.store.callers import Caller
from crewline.store.database import Db
from crewline.store.paging import Listing, Page, Window, fetch_page
from crewline.store.rows import Message, searched_texts

MATCHES_CONSIDERED = 10_000
_LONGEST_SECONDS = 10
_MATCHES = "newest_matches($caller, $query::text::tsquery, $channel, $author, {}, {})"


@dataclass(slots=True)
class SearchHit:
    message: Message
    query: SearchQuery

    @property
    def highlights(self) -> list[str]:
        return self.query.highlights(searched_texts(self.message.blocks))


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
        "(SELECT row FROM message_rows row WHERE row.id = m.id)",
        f"{_MATCHES.format('$before', '$most')} m WHERE true",
        {"m.id": int},
        lambda columns: SearchHit(Message.of(columns[0]), query),
        {
            "query": query.tsquery,
            "channel": channel_id,
            "author": None if author is None else handle_key(author),
            "before": None,
            "most": MATCHES_CONSIDERED,
        },
        descending=True,
        total=f"SELECT count(*) FROM {_MATCHES.format('NULL', MATCHES_CONSIDERED)}",
    )
    if order == SearchOrder.RELEVANCE:
        hits.order = {
            "(ts_rank(m.words, $query::text::tsquery, 1) * 1e9)::bigint": int,
            "m.id": int,
        }
    else:
        hits.values["most"] = window.size + 1
        if window.cursor is not None:
            [hits.values["before"]] = decode_cursor(hits.name, window.cursor, [int])
    try:
        async with asyncio.timeout(_LONGEST_SECONDS):
            return await fetch_page(db, caller, hits, window)
    except TimeoutError:
        raise wrong_state(
            f"The search took over {_LONGEST_SECONDS} s. Add a word that must match, or a channel."
        ) from None
