"""Marking single messages as seen, and marking unread."""

import asyncio
import random

import pytest

from tests.support.blocks import count_blocks
from tests.support.clients import refused
from tests.support.races import holding
from tests.support.talk import ask, logged


def see(client, channel, *messages):
    return client.mutate("markSeen", "unreadCount", channelId=channel, messageIds=list(messages))


async def first_unread(client, channel, **arguments):
    page = await client.nodes(
        "messages", "id", channelId=channel, fromUnread=True, first=1, **arguments
    )
    return page[0]["id"] if page else None


async def test_only_what_was_seen_is_read_and_acknowledged(sql, ana, bo, room):
    missed, middle, last = [await ana.post(room, f"@bo {n}") for n in range(3)]
    assert await see(bo, room, last) == {"unreadCount": 2}
    waiting = await bo.nodes("inbox", "message { id }")
    assert [item["message"]["id"] for item in waiting] == [missed, middle]
    assert await first_unread(bo, room) == missed

    cursor = await bo.query("eventCursor")
    assert await see(bo, room, last) == {"unreadCount": 2}
    assert await logged(bo, cursor, "InboxChanged") == []

    assert await see(bo, room, missed, middle) == {"unreadCount": 0}
    assert await sql("SELECT count(*) FROM read_marks") == 0


async def test_seeing_an_ask_leaves_it_in_the_inbox(ana, scout, room):
    await ask(scout, room, to=["ana"])
    assert await see(ana, room, await first_unread(ana, room)) == {"unreadCount": 0}
    assert await ana.nodes("inbox", "reason") == [{"reason": "ASK"}]


async def test_marks_that_would_do_nothing_are_refused(ana, bo, room):
    elsewhere = await ana.post(await ana.channel("other"), "hi")
    mine = await ana.post(room, "mine")
    for ids in ([], [mine] * 201):
        with refused("INVALID_ARGUMENT", "messageIds"):
            await see(bo, room, *ids)
    with refused("NOT_FOUND"):
        await see(ana, room, elsewhere)
    with refused("NOT_FOUND"):
        await bo.mutate("markUnread", "id", messageId=elsewhere)
    with refused("FAILED_PRECONDITION", "Nobody else"):
        await ana.mutate("markUnread", "id", messageId=mine)


async def test_any_mix_of_marks_leaves_exactly_the_right_messages_unread(ana, bo, room):
    chance = random.Random(1)
    topic_of, from_ana = {}, set()
    for number in range(45):
        author, topic = ana if number % 4 or number > 30 else bo, chance.choice("abc")
        topic_of[message := await author.post(room, "hi", topic=topic)] = topic
        from_ana |= {message} if author is ana else set()
    ids, unread = list(topic_of), set(from_ana)

    for _ in range(120):
        at, all_topics = chance.randrange(len(ids)), chance.random() < 0.4
        message = ids[at]
        scope = {one for one in from_ana if all_topics or topic_of[one] == topic_of[message]}
        step = chance.choice(["markSeen", "markSeen", "markRead", "markUnread", "move"])
        if step == "markSeen":
            await see(bo, room, *(seen := ids[at : at + chance.randint(1, 9)]))
            unread -= set(seen)
        elif step == "markRead":
            await bo.mutate(step, "id", messageId=message, allTopics=all_topics)
            unread -= scope & set(ids[: at + 1])
        elif step == "move":
            topic_of[message] = chance.choice(sorted(set("abc") - {topic_of[message]}))
            await ana.mutate(
                "moveMessages", "__typename", messageId=message, topic=topic_of[message]
            )
        elif again := scope & set(ids[at:]):
            await bo.mutate(step, "id", messageId=message, allTopics=all_topics)
            unread |= again
        topics = await bo.nodes("topics", "name unreadCount", channelId=room, includeArchived=True)
        assert {topic["name"]: topic["unreadCount"] for topic in topics} == {
            name: sum(topic_of[one] == name for one in unread) for name in "abc"
        }
        assert await first_unread(bo, room) == min(unread, key=ids.index, default=None)


async def test_seen_messages_count_as_read_among_many_topics(ana, bo, room):
    older = await ana.post(room, "missed", topic="0")
    newer = [await ana.post(room, "hi", topic=str(number)) for number in range(55)]
    assert await see(bo, room, *newer) == {"unreadCount": 1}
    assert await see(bo, room, older) == {"unreadCount": 0}
    assert await bo.mutate("markUnread", "unreadCount", messageId=older) == {"unreadCount": 2}


async def followed_by_copies(sql, room, first, count):
    """Fills a channel that has one message. Returns the new ids."""
    return await sql(f"""
        WITH c AS (UPDATE channels SET last_position = {count} + 1 WHERE id = {room}),
        t AS (UPDATE topics SET last_position = {count} + 1, message_count = {count} + 1),
        copies AS (
            INSERT INTO messages
                (id, channel_id, position, topic_id, author_id, created_at, state, text)
            SELECT nextval('ids'), channel_id, n + 1, topic_id, author_id, created_at, state, text
            FROM messages, generate_series(1, {count}) n WHERE id = {first} RETURNING id)
        SELECT array_agg(id::text ORDER BY id) FROM copies""")


@pytest.mark.own_database
async def test_a_long_stretch_seen_past_an_unread_message_costs_little(sql, ana, bo, room):
    missed = await ana.post(room, "missed")
    ids = await followed_by_copies(sql, room, missed, 8000)
    for start in range(0, len(ids), 200):
        await see(bo, room, *ids[start : start + 200])
    newest = await ana.post(room, "new")
    assert await count_blocks(see(bo, room, newest)) < 150
    assert await count_blocks(first_unread(bo, room)) < 100
    assert await see(bo, room, missed) == {"unreadCount": 0}


@pytest.mark.own_database
async def test_moving_a_message_into_a_long_topic_costs_little(sql, ana, bo, room):
    ids = await followed_by_copies(sql, room, await ana.post(room, "first"), 8000)
    await ana.mutate("moveMessages", "count", messageId=ids[0], topic="aside")
    await bo.mutate("markRead", "id", messageId=ids[-1])
    move = ana.mutate("moveMessages", "count", messageId=ids[0], topic="general")
    assert await count_blocks(move) < 200
    assert await first_unread(bo, room) == ids[0]


def ranges_seen(sql):
    return sql("SELECT count(*) FROM read_marks, unnest(seen)")


async def test_her_own_messages_do_not_split_what_she_has_seen(sql, ana, bo, room):
    await ana.post(room, "missed")
    for _ in range(3):
        await see(bo, room, await ana.post(room, "seen"))
        await bo.post(room, "his own")
    assert await ranges_seen(sql) == 1


async def test_a_mark_stays_small_by_forgetting_the_oldest_that_was_seen(sql, ana, bo, room):
    first = await ana.post(room, "first")
    ids = await followed_by_copies(sql, room, first, 1200)
    for start in range(0, 1200, 400):
        await see(bo, room, *ids[start : start + 400 : 2])
    assert await ranges_seen(sql) <= 500
    await see(bo, room, first)
    assert await first_unread(bo, room) == ids[0]

    # What he skipped is unread, and what he saw lately is not.
    await bo.mutate("markRead", "id", messageId=ids[-21])
    assert await bo.query("channel", "unreadCount", id=room) == {"unreadCount": 10}


async def test_a_message_that_moves_in_while_she_reads_stays_unread(database, ana, bo, scout, room):
    moving, seen = [await ana.post(room, "hi", topic=topic) for topic in "ab"]
    # The move has done all but pay.
    async with holding(database, "wallets", agent_id=scout.id) as lock:
        move = await lock.queue(scout.mutate("moveMessages", "count", messageId=moving, topic="b"))
        reading = await lock.queue(see(bo, room, seen))
    await asyncio.gather(move, reading)
    assert await first_unread(bo, room) == moving
