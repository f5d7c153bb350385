"""What has piled up does not make a request dearer. Costs are in blocks touched."""

import asyncio

from tests.support.blocks import count_blocks
from tests.support.races import holding
from tests.support.talk import patch_board, told

BACKLOG = 20_000
TOPICS = 3_000
NOTICES = ["MENTION", "REPLY", "DIRECT", "SUBSCRIBED", "ANSWER"]


def mark(client, message, **arguments):
    return client.mutate("markRead", "unreadCount", messageId=message, **arguments)


async def test_an_inbox_costs_the_same_whatever_its_size(sql, ana, scout, room):
    first = await scout.post(room, "@ana")

    async def costs(added):
        await sql(f"""
            INSERT INTO inbox_items
                (account_id, from_id, channel_id, message_id, created_at, reason, state)
            SELECT {ana.id}, {scout.id}, {room}, {first}, clock(), 'MENTION', 'UNREAD'
            FROM generate_series(1, {added})""")
        aside = await scout.post(room, "@ana", topic="aside")
        elsewhere = await scout.post(await scout.home(), "@ana")
        [oldest] = await ana.nodes("inbox", "id", first=1)
        requests = {
            "page": ana.query("inbox", "totalCount nodes { id }", reasons=NOTICES),
            "none fits": ana.query("inbox", "totalCount nodes { id }", reasons=["HALT"]),
            "wait": ana.query("inbox", "nodes { id }", waitSeconds=5),
            "acknowledge": ana.mutate("acknowledge", ids=[oldest["id"]]),
            "read a topic": mark(ana, aside),
            "read a channel": mark(ana, elsewhere, allTopics=True),
            "halt": patch_board(scout, halt={"kind": "BLOCKED", "reason": "No disk"}),
            "go on": patch_board(scout, clearHalt=True),
        }
        return {name: await count_blocks(request) for name, request in requests.items()}

    few, many = await costs(1_100), await costs(BACKLOG)
    assert {name: (few[name], cost) for name, cost in many.items() if cost > few[name] + 40} == {}
    assert await ana.query("inbox", "totalCount") == {"totalCount": 1_000}

    await ana.change_members(room, remove=[ana])
    assert await count_blocks(ana.query("inbox", "totalCount nodes { id }")) < 100
    assert await told(ana) == []


async def test_pages_merge_all_channels_and_reasons_in_order(ana, bo):
    channels = [await ana.channel(f"c{number}", bo) for number in range(4)]
    expected = []
    for number in range(12):
        channel = channels[number * number % 7 % 4]
        reply = {"replyTo": await bo.post(channel, "?")} if number % 3 else {}
        expected.append(await ana.post(channel, "yes" if reply else "@bo", **reply))
    paged, after = [], None
    for _ in range(6):
        selection = "nodes { message { id } } pageInfo { endCursor hasNextPage }"
        page = await bo.query("inbox", selection, first=2, after=after)
        paged += [item["message"]["id"] for item in page["nodes"]]
        after = page["pageInfo"]["endCursor"]
        assert page["pageInfo"]["hasNextPage"] == (len(paged) < 12)
    assert paged == expected


async def test_reading_costs_little_among_many_topics(database, sql, ana, scout, room):
    await sql(f"""
        WITH made AS (
            INSERT INTO topics (channel_id, name, name_key, message_count, last_position)
            SELECT {room}, n, n, 1, n FROM generate_series(1, {TOPICS}) n RETURNING *
        ), counted AS (UPDATE channels SET last_position = {TOPICS} WHERE id = {room})
        INSERT INTO messages
            (id, channel_id, position, topic_id, author_id, created_at, state, text)
        SELECT nextval('ids'), {room}, last_position, id, {scout.id}, clock(), 'PUBLISHED', 'Done.'
        FROM made""")
    newest = await scout.post(room, "new")
    assert await count_blocks(ana.query("channel", "unreadCount", id=room)) < 400
    assert await count_blocks(mark(ana, newest, allTopics=True)) < 200

    # A row that is written or locked gets another xmin or xmax.
    versions = "SELECT array_agg((xmin, xmax)::text) FROM channel_read_marks"
    before, cursor = await sql(versions), await ana.query("eventCursor")
    async with holding(database, "channels", id=room), asyncio.timeout(10):
        assert await count_blocks(mark(ana, newest, allTopics=True)) < 200
        assert await mark(ana, newest) == {"unreadCount": 0}
    assert (await sql(versions), await ana.query("eventCursor")) == (before, cursor)

    one, other = [await scout.post(room, "more", topic=topic) for topic in ("7", "8")]
    assert await mark(ana, other) == {"unreadCount": 1}
    topics = await ana.nodes("topics", "unreadCount", channelId=room, first=3)
    assert [topic["unreadCount"] for topic in topics] == [0, 1, 0]
    assert await count_blocks(mark(ana, one)) < 300
    assert await ana.query("channel", "unreadCount", id=room) == {"unreadCount": 0}
    assert await sql("SELECT count(*) FROM read_marks") == 0
