"""Full-text search over the channels in which the caller takes part."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from crewline.core.cursors import decode_cursor
from crewline.core.errors import wrong_state
from crewline.core.kinds import SearchOrder
from crewline.core.long_text import in_thread_if_long
from crewline.core.names import fold, handle_key
from crewline.core.search_query import SearchQuery, parse_query
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.paging import Listing, Page, Window, fetch_page
from crewline.store.rows import FileBlock, Message, Topic, read_message, read_topic, searched_texts

MATCHES_CONSIDERED = 10_000
TOPICS_FOUND = 20
_LONGEST_SECONDS = 10
_MATCHES = "newest_matches($caller, {}, $channel, $author, $since, $until, {}, {})"
_MESSAGE = "(SELECT row FROM message_rows row WHERE row.id = m.id) AS message"
_EPOCH = datetime.fromtimestamp(0, UTC)
_LATEST_MICROSECOND = 2**57  # within what a datetime holds
_QUERY = "$query::text::tsquery"
_OPTIONS = "$options::text::tsquery"

_ReadFile = Callable[[FileBlock], Awaitable[str]]


@dataclass(frozen=True, slots=True)
class Filters:
    channel_id: int | None
    author: str | None
    since: datetime | None
    until: datetime | None

    def values(self) -> dict[str, object]:
        author = None if self.author is None else handle_key(self.author)
        return {
            "channel": self.channel_id,
            "author": author,
            "since": self.since,
            "until": self.until,
        }


@dataclass(slots=True)
class SearchHit:
    message: Message
    query: SearchQuery | None

    def highlights(self, read_file: _ReadFile) -> list[str] | Awaitable[list[str]]:
        """Waits for the files only when the rest of the message does not account for the match."""
        if self.query is None:
            return []
        found = self.query.highlights(searched_texts(self.message.blocks))
        return found or self._highlights_with_files(self.query, read_file)

    async def _highlights_with_files(self, query: SearchQuery, read_file: _ReadFile) -> list[str]:
        blocks = self.message.blocks
        files = [block for block in blocks if isinstance(block, FileBlock)]
        texts = searched_texts(blocks, await asyncio.gather(*map(read_file, files)))
        return await in_thread_if_long(sum(map(len, texts)), lambda: query.highlights(texts))


async def search(
    db: Db, caller: Caller, text: str, filters: Filters, order: SearchOrder, window: Window
) -> Page[SearchHit]:
    query = parse_query(text)
    hits = Listing(
        f"search.{order.lower()}",
        _MESSAGE,
        f"{_MATCHES.format(_QUERY, '$before', '$most')} m WHERE true",
        {"m.id": int},
        lambda record: SearchHit(read_message(record["message"]), query),
        {"query": query.tsquery, "before": None, "most": MATCHES_CONSIDERED, **filters.values()},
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


async def without_words(
    db: Db, caller: Caller, filters: Filters, window: Window
) -> Page[SearchHit]:
    """All finished messages that pass the filters, newest first."""
    hits = Listing(
        "search.time",
        _MESSAGE,
        "newest_between($caller, $channel, $author, $since, $end, $end_id, $most) m WHERE true",
        {"(extract(epoch FROM m.created_at) * 1000000)::bigint": int, "m.id": int},
        lambda record: SearchHit(read_message(record["message"]), None),
        {**filters.values(), "end": filters.until, "end_id": 0, "most": window.size + 1},
        descending=True,
        total=f"""SELECT count(*) FROM (
            SELECT FROM searched_authors($caller, $channel, $author),
                written_between(channel_id, author_id, $since, $until, 0, NULL)
            LIMIT {MATCHES_CONSIDERED}) counted""",
    )
    if window.cursor is not None:
        microseconds, last_id = decode_cursor(hits.name, window.cursor, [int, int])
        end = _EPOCH + timedelta(microseconds=min(max(int(microseconds), 0), _LATEST_MICROSECOND))
        if filters.until is None or end < filters.until:
            hits.values |= {"end": end, "end_id": last_id}
    return await fetch_page(db, caller, hits, window)


def _put_options_first(hits: Listing[SearchHit], options: str) -> None:
    """`rm -rf` lists the messages that say so, however old, before the others with `rm`."""
    with_options = _MATCHES.format(f"{_QUERY} && {_OPTIONS}", "$before", "$most")
    others = _MATCHES.format(f"{_QUERY} && !! {_OPTIONS}", "$others_before", "$most")
    hits.source = f"""
        (SELECT *, 1 AS has_option FROM {with_options} UNION ALL SELECT *, 0 FROM {others}) m
        WHERE true"""
    hits.order = {"m.has_option": int, **hits.order}
    hits.values |= {"options": options, "others_before": None}


async def topics_named(db: Db, caller: Caller, part: str) -> list[Topic]:
    records = await db.rows(
        f"""
        SELECT t.id, t.channel_id, t.name, t.archived
        FROM participants p JOIN topics t USING (channel_id)
        WHERE p.account_id = $caller AND strpos(t.name_key, $part) > 0 AND t.message_count > 0
        ORDER BY t.archived, t.name_key <> $part, strpos(t.name_key, $part), t.id DESC
        LIMIT {TOPICS_FOUND}
        """,
        caller=caller.id,
        part=fold(part),
    )
    return list(map(read_topic, records))
