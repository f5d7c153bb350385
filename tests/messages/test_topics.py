"""Merging topics, and moving messages between them."""

import asyncio
import random

import pytest

from crewline.store.channels import topics as stored_topics
from crewline.store.messages import moving
from tests.support.clients import refused
from tests.support.talk import found, logged

CHANGES = """__typename ... on MessageUpdated { message { text topic { name } } }
    ... on TopicChanged { topic { name mergedInto { name } } }"""


async def topic_of(client, message):
    return (await client.query("message", "topic { id }", id=message))["topic"]["id"]


async def unread(client, channel, **arguments):
    """By topic, most recently active first."""
    listed = await client.nodes("topics", "name unreadCount", channelId=channel, **arguments)
    return {one["name"]: one["unreadCount"] for one in listed}


async def total(client, channel, topic):
    page = await client.query("messages", "totalCount", channelId=channel, topic=topic)
    return page["totalCount"]


async def move(client, message, topic, **arguments):
    moved = await client.mutate(
        "moveMessages", "count", messageId=message, topic=topic, **arguments
    )
    return moved["count"]


async def merge(client, topic, name, **arguments):
    selection = "id name archived"
    return await client.mutate(
        "updateTopic", selection, id=topic, name=name, merge=True, **arguments
    )


async def test_a_merge_joins_two_topics_and_frees_a_name(ana, bo, scout, room):
    first = await ana.post(room, "one", topic="Deploy")
    second = await ana.post(room, "two", topic="deplyo")
    await ana.post(room, "three", topic="Deploy")
    right, typo = await topic_of(ana, first), await topic_of(ana, second)
    with refused("ALREADY_EXISTS", "merge"):
        await ana.mutate("updateTopic", "id", id=typo, name="deploy")
    with refused("INVALID_ARGUMENT", "merge needs name"):
        await merge(ana, typo, None)

    cursor, balance = await bo.query("eventCursor"), await scout.balance()
    for _ in range(2):
        merged = await merge(scout, typo, " DEPLOY ")
        assert merged == {"id": right, "name": "Deploy", "archived": False}
    assert await scout.balance() == balance - 1000
    assert [
        one["topic"] for one in await logged(bo, cursor, "TopicChanged", selection=CHANGES)
    ] == [
        {"name": "deplyo", "mergedInto": {"name": "Deploy"}},
        {"name": "Deploy", "mergedInto": None},
    ]
    assert await bo.texts(room, topic="deploy") == ["one", "two", "three"]
    assert await total(bo, room, "deploy") == 3
    assert await unread(bo, room, includeArchived=True) == {"Deploy": 3}
    with refused("FAILED_PRECONDITION", "merged into 'Deploy'"):
        await ana.mutate("updateTopic", "id", id=typo, archived=False)

    assert await topic_of(ana, await ana.post(room, "four", topic="deplyo")) not in (typo, right)
    await merge(ana, right, "deplyo")
    assert await bo.query("topic", "mergedInto { name }", id=typo) == {
        "mergedInto": {"name": "deplyo"}
    }
    assert await total(bo, room, "deplyo") == 4


async def test_a_merge_onto_a_free_name_renames_and_an_active_topic_stays_listed(ana, room):
    old, new = [await topic_of(ana, await ana.post(room, name, topic=name)) for name in "ab"]
    assert await merge(ana, old, "c", archived=True) == {"id": old, "name": "c", "archived": True}
    assert list(await unread(ana, room, onlyArchived=True)) == ["c"]
    assert list(await unread(ana, room, includeArchived=True, name=" C ")) == ["c"]
    assert await merge(ana, new, "c") == {"id": old, "name": "c", "archived": False}


async def test_messages_move_alone_or_with_those_after_them(ana, bo, room):
    ids = [await ana.post(room, text, topic="mixed") for text in ("a", "kiwi", "c", "d")]
    await ana.post(room, "elsewhere")
    cursor = await bo.query("eventCursor")
    assert await move(bo, ids[1], "Fruit") == 1
    assert await move(bo, ids[1], " fruit ", andLater=True) == 0
    assert await move(bo, ids[2], "fruit", andLater=True) == 2
    updated = await logged(ana, cursor, "MessageUpdated", selection=CHANGES)
    assert [one["message"] for one in updated] == [
        {"text": text, "topic": {"name": "Fruit"}} for text in ("kiwi", "c", "d")
    ]
    assert list((await unread(bo, room)).items()) == [("general", 1), ("Fruit", 3), ("mixed", 1)]
    assert [await total(bo, room, name) for name in ("mixed", "fruit")] == [1, 3]
    assert await found(bo, "kiwi") == [ids[1]]

    await bo.post(room, "reply", replyTo=ids[1])
    assert await ana.texts(room, topic="fruit") == ["kiwi", "c", "d", "reply"]

    await move(bo, ids[0], "fruit")
    assert await unread(bo, room, onlyArchived=True) == {"mixed": 0}
    await move(bo, ids[0], "mixed")
    assert await unread(bo, room, onlyArchived=True) == {}


async def test_a_line_about_work_brings_its_topic_back(ana, bo, room):
    work = await topic_of(ana, await ana.post(room, "old", topic="work"))
    await ana.mutate("updateTopic", "id", id=work, archived=True)
    await ana.mutate("createWorkItem", "id", input={"channelId": room, "title": "Port it"})
    assert await unread(bo, room) == {"work": 2}


async def test_emptied_topics_page_without_a_gap(ana, room):
    message = await ana.post(room, "restless", topic="a")
    for name in "bcd":
        await move(ana, message, name)
    names, after = [], None
    for _ in range(4):
        selection = "nodes { name } pageInfo { endCursor }"
        page = await ana.query(
            "topics", selection, channelId=room, includeArchived=True, first=1, after=after
        )
        names, after = [*names, page["nodes"][0]["name"]], page["pageInfo"]["endCursor"]
    assert names == list("dabc")


async def test_what_was_read_stays_read_where_one_mark_can_say_so(ana, bo, room):
    ids = [await ana.post(room, name, topic=name) for name in "abab"]
    for message in ids[:3]:
        await bo.mutate("markRead", "id", messageId=message)
    await move(ana, ids[2], "new")
    assert await unread(bo, room) == {"b": 1, "new": 0, "a": 0}
    await merge(ana, await topic_of(ana, ids[0]), "b")
    assert await unread(bo, room) == {"b": 1, "new": 0}


@pytest.mark.parametrize("seed", range(3))
async def test_nothing_unseen_becomes_read(ana, bo, room, seed):
    chance, posted, unseen = random.Random(seed), [], set()

    async def in_topic(name):
        page = await bo.nodes("messages", "id author { id }", channelId=room, topic=name)
        return [one["id"] for one in page if one["author"]["id"] != bo.id]

    for _ in range(12):
        for author in chance.choices([ana, ana, bo], k=3):
            posted.append(await author.post(room, "text", topic=chance.choice("abc")))
            unseen |= {posted[-1]} if author is ana else set()
        read = chance.choice(posted)
        name = (await bo.query("message", "topic { name }", id=read))["topic"]["name"]
        await bo.mutate("markRead", "id", messageId=read)
        unseen -= {one for one in await in_topic(name) if int(one) <= int(read)}

        message, target = chance.choice(posted), chance.choice("abc")
        if chance.random() < 0.3:
            await merge(ana, await topic_of(ana, message), target)
        else:
            await move(ana, message, target, andLater=chance.random() < 0.5)
        counts = await unread(bo, room, includeArchived=True)
        assert counts == {name: len(unseen & set(await in_topic(name))) for name in counts}
        assert sum([await total(bo, room, name) for name in counts]) == len(posted)


async def test_posts_that_race_a_merge_are_all_kept(ana, bo, room):
    source = await topic_of(ana, await ana.post(room, "first", topic="a"))
    await ana.post(room, "second", topic="b")
    posts = [bo.post(room, str(number), topic="a") for number in range(10)]
    await asyncio.gather(*posts[:5], merge(ana, source, "b"), *posts[5:])
    assert sum([len(await ana.texts(room, topic=name)) for name in await unread(ana, room)]) == 12


async def test_refusals_change_nothing(ana, room, monkeypatch):
    first, _ = [await ana.post(room, text, topic="a") for text in "12"]
    other = await topic_of(ana, await ana.post(room, "3", topic="b"))
    monkeypatch.setattr(moving, "MOST_MOVED", 1)
    monkeypatch.setattr(stored_topics, "MOST_MERGED", 1)
    with refused("FAILED_PRECONDITION", "Start from a later one"):
        await move(ana, first, "c", andLater=True)
    with refused("FAILED_PRECONDITION", "the smaller topic into the larger"):
        await merge(ana, await topic_of(ana, first), "b")
    with refused("INVALID_ARGUMENT", "blank"):
        await move(ana, first, " ")
    await ana.mutate("updateChannel", "id", id=room, archived=True)
    with refused("FAILED_PRECONDITION", "archived"):
        await move(ana, first, "c")
    with refused("FAILED_PRECONDITION", "archived"):
        await merge(ana, other, "a")
    assert list(await unread(ana, room, includeArchived=True)) == ["b", "a"]


async def test_only_its_author_finds_a_post_by_its_key(ana, bo, room):
    message = await bo.post(room, "once", idempotencyKey="k")
    assert await bo.query("postedMessage", "id", idempotencyKey="k") == {"id": message}
    assert await bo.query("postedMessage", "id", idempotencyKey="other") is None
    assert await ana.query("postedMessage", "id", idempotencyKey="k") is None
    await ana.change_members(room, remove=[bo])
    assert await bo.query("postedMessage", "id", idempotencyKey="k") is None
