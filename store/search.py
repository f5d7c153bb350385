"""Full-text search over the channels in which the caller takes part."""

from dataclasses import dataclass

from crewline.core.kinds import SearchOrder
from crewline.core.names import handle_key
from crewline.core.search import SearchQuery, parse_query
from crewline.store.callers import Caller
from crewline.store.database import Db
from crewline.store.paging import Listing, Page, Window, fetch_page
from crewline.store.rows import Message, searched_texts

MATCHES_CONSIDERED = 10_000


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
        """
        messages m WHERE m.words @@ $query::text::tsquery
            AND m.channel_id IN (SELECT channel_id FROM participants WHERE account_id = $caller)
        """,
        {"m.id": int},
        lambda columns: SearchHit(Message.of(columns[0]), query),
        {"query": query.tsquery},
        descending=True,
    )
    hits.where_given("m.channel_id = $channel", channel=channel_id)
    hits.where_given(
        "m.author_id IN (SELECT id FROM accounts WHERE handle_key = $author)",
        author=None if author is None else handle_key(author),
    )
    newest = f"FROM {hits.source} ORDER BY m.id DESC LIMIT {MATCHES_CONSIDERED}"
    hits.total = f"SELECT count(*) FROM (SELECT {newest}) considered"
    if order == SearchOrder.RELEVANCE:
        rank = "(ts_rank(m.words, $query::text::tsquery, 1) * 1e9)::bigint"
        hits.source = f"(SELECT m.id, {rank} AS rank {newest}) m WHERE true"
        hits.order = {"m.rank": int, "m.id": int}
    async with db.transaction():
        # The best plan depends on how common the words are.
        await db.rows("SET LOCAL plan_cache_mode = force_custom_plan")
        return await fetch_page(db, caller, hits, window)
