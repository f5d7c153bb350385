"""Search through the API. tests/text has the finer points of cutting words."""

import pytest

from tests.support.clients import refused
from tests.support.talk import answer, ask_block, found, post_asks


async def test_search_finds_words_as_people_type_them(ana, room):
    for text, queries in {
        "明天部署服务 café": ["部署", "CAFE"],
        "cfg.max_retries at https://x.test/acme/pull/7": ["cfg", "max_retries", "retries", "acme"],
        "it is down": ["it is down", '"it is"'],
        "Deploying the workers": ["deployed worker"],
        "see /etc/crew/hosts.toml": ["/etc/crew/hosts.toml", "crew/hosts"],
        "明日サーバーを再起動します": ["再起動"],
        "พรุ่งนี้จะติดตั้งระบบ": ["ติดตั้ง"],
    }.items():
        message = await ana.post(room, text)
        for query in queries:
            assert await found(ana, query) == [message], query


async def test_all_words_must_match_and_phrases_or_and_minus_work(ana, room):
    red_fox, fox_red, blue = [
        await ana.post(room, text) for text in ("red fox", "fox red", "blue fox")
    ]
    assert await found(ana, "red fox") == [fox_red, red_fox]
    assert await found(ana, '"red fox"') == [red_fox]
    assert await found(ana, "red blue") == []
    assert await found(ana, "red or blue") == [blue, fox_red, red_fox]
    assert await found(ana, "fox -red") == [blue]


@pytest.mark.parametrize("order", ["NEWEST", "RELEVANCE"])
@pytest.mark.parametrize("option", ["-rf", "--force"])
async def test_a_command_with_its_option_comes_first_on_every_page(ana, room, order, option):
    texts = [f"rm {option} a", "rm b", f"rm {option} c", "rm d", f"ls {option}", "rm e"]
    a, b, c, d, _, e = [
        await ana.post(room, text if option in text else f"{text} force") for text in texts
    ]
    listed, after = [], None
    for _ in range(5):
        page = await ana.query(
            "searchMessages",
            "totalCount nodes { message { id } } pageInfo { endCursor hasNextPage }",
            query=f"rm {option}",
            order=order,
            first=1,
            after=after,
        )
        listed += [hit["message"]["id"] for hit in page["nodes"]]
        after = page["pageInfo"]["endCursor"]
    assert listed == [c, a, e, d, b]
    assert (page["totalCount"], page["pageInfo"]["hasNextPage"]) == (5, False)


async def test_a_file_is_found_and_highlighted_by_its_name_and_content(ana, room):
    content = "+pass\n" * 5000 + "\x1b[1m+++ b/pkg/numbat.py\x1b[m"
    file = {"file": {"name": "fix-login.patch", "content": content}}
    await ana.mutate("postMessage", "id", input={"channelId": room, "blocks": [file]})
    for query in ("fix-login.patch", "pkg/numbat.py"):
        assert await ana.nodes("searchMessages", "highlights", query=query) == [
            {"highlights": [query]}
        ]


async def test_only_a_blank_query_fails(ana, room):
    await ana.post(room, "something")
    for blank in ("", " \n"):
        with refused("INVALID_ARGUMENT", "query"):
            await found(ana, blank)
    for odd in ('"', "'", "\\", "a & | ! (", "-", "or", ":*", "<->", "x" * 9000, "a " * 1500):
        for order in ("NEWEST", "RELEVANCE"):
            assert await found(ana, odd, order=order) == []


async def test_search_covers_text_questions_and_answers(ana, scout, room):
    message, ask = await post_asks(
        scout, room, {"text": "prelude"}, ask_block({"text": "Which region?"})
    )
    await answer(ana, ask, {"questionKey": "q1", "text": "Take Frankfurt"})
    [hit] = await ana.nodes(
        "searchMessages", "message { id } highlights", query="prelude region frankfurt"
    )
    assert hit == {"message": {"id": message}, "highlights": ["prelude", "region", "Frankfurt"]}


async def test_search_is_filtered_ranked_paged_and_follows_participation(ana, bo, room):
    dense = await bo.post(room, "cache cache cache")
    sparse = await ana.post(room, "one cache among a great many other words")
    hidden = await ana.post(await ana.channel("own"), "a cache that bo does not see")
    assert await found(ana, "cache") == [hidden, sparse, dense]
    assert await found(ana, "cache", channelId=room, author="@ANA") == [sparse]

    for order, wanted in (("NEWEST", [sparse, dense]), ("RELEVANCE", [dense, sparse])):
        first = await bo.query(
            "searchMessages",
            "totalCount pageInfo { endCursor }",
            query="cache",
            order=order,
            first=1,
        )
        assert first["totalCount"] == 2
        assert await found(bo, "cache", order=order) == wanted
        assert (
            await found(bo, "cache", order=order, after=first["pageInfo"]["endCursor"])
            == wanted[1:]
        )

    await ana.mutate("updateChannelMembers", "id", channelId=room, remove=["bo"])
    assert await found(bo, "cache") == []


async def test_relevance_and_the_count_consider_the_newest_10000_matches(database, ana, room):
    best = await ana.post(room, "cache cache cache")
    copied = await ana.post(room, "one cache among other words")
    async with database.connect() as connection:
        await connection.execute(
            """
            INSERT INTO messages
                (id, channel_id, position, topic_id, author_id, created_at, state, text, words)
            SELECT nextval('ids'), channel_id, position + n, topic_id, author_id, created_at,
                state, text, words
            FROM messages, generate_series(1, 9999) n WHERE id = $1
            """,
            int(copied),
        )
    assert await ana.query("searchMessages", "totalCount", query="cache") == {"totalCount": 10_000}
    assert best not in await found(ana, "cache", order="RELEVANCE")
