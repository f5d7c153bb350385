"""Searching by date or by author, with or without words, and for topics."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.blocks import count_blocks
from tests.support.clients import refused
from tests.support.talk import found

START = datetime(2020, 1, 1, tzinfo=UTC)


def minute(number):
    return (START + timedelta(minutes=number)).isoformat()


async def add_history(sql, like, first, last):
    """Copies of a message, two a minute from START on."""
    await sql(f"""
        INSERT INTO messages
            (id, channel_id, position, topic_id, author_id, created_at, state, text, words)
        SELECT nextval('ids'), channel_id, 1000 + n, topic_id, author_id,
            '{START}'::timestamptz + n / 2 * interval '1 minute', state, n::text, words
        FROM messages, generate_series({first}, {last}) n WHERE id = {like}""")
    await sql("ANALYZE messages")


async def test_an_author_alone_finds_their_messages_where_the_caller_takes_part(ana, bo, room):
    first, deleted, last = [await ana.post(room, text) for text in ("one", "two", "three")]
    hidden = await ana.post(await ana.channel("private"), "secret")
    reply = await bo.post(room, "four")
    await ana.mutate("deleteMessage", "id", id=deleted)
    assert await found(bo, " ", author=" @Ana") == [last, first]
    assert await found(ana, "", author="ana", order="RELEVANCE") == [hidden, last, first]
    assert await found(ana, "", author="ana", channelId=room) == [last, first]
    assert await found(bo, "", since=minute(0)) == [reply, last, first]
    assert await found(bo, "", author="nobody") == []
    for nothing in ({}, {"channelId": room}, {"author": " "}):
        with refused("INVALID_ARGUMENT", "blank"):
            await found(ana, "", **nothing)
    with refused("INVALID_ARGUMENT", "before"):
        await found(ana, "", since=minute(2), until=minute(1))


@pytest.mark.own_database  # what earlier tests left in the indexes would count too
async def test_a_span_of_time_is_paged_and_costs_the_same_as_history_grows(sql, ana, room):
    like = await ana.post(room, "build")
    span = {"since": minute(100), "until": minute(104)}
    selection = "totalCount nodes { message { text } } pageInfo { endCursor }"
    searches = [span, {"query": "build", **span}, {"author": "ana", **span}]

    async def costs():
        return [
            await count_blocks(ana.query("searchMessages", selection, **one)) for one in searches
        ]

    await add_history(sql, like, 0, 999)
    for search in searches:
        texts, after = [], None
        for _ in range(3):
            page = await ana.query("searchMessages", selection, first=3, after=after, **search)
            texts += [int(hit["message"]["text"]) for hit in page["nodes"]]
            after = page["pageInfo"]["endCursor"]
        assert (texts, page["totalCount"]) == (list(range(207, 199, -1)), 8)
    few = await costs()
    await add_history(sql, like, 1_000, 30_000)
    await costs()  # plans are made again after ANALYZE
    # The cost varies from run to run, but by less than reading the newer messages would add.
    assert [(a, b) for a, b in zip(few, await costs(), strict=True) if b > a + 200] == []
    assert await count_blocks(ana.nodes("searchMessages", "highlights", author="ana")) < 500


async def test_topics_are_found_by_part_of_their_name(ana, bo, room):
    for topic in ("Deploy", "pre-deploy", "deploy 100%", "lunch"):
        await ana.post(room, "hi", topic=topic)
    await ana.post(await ana.channel("private"), "hi", topic="deploy secrets")
    topics = await bo.query("searchTopics", "name", name=" DEPLOY")
    assert [topic["name"] for topic in topics] == ["Deploy", "deploy 100%", "pre-deploy"]
    assert await bo.query("searchTopics", "name", name="%") == [{"name": "deploy 100%"}]
