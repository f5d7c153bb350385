"""Pages and unread counts."""

import asyncio

from tests.support.clients import refused
from tests.support.talk import logged

PAGE = "nodes { id text } totalCount pageInfo { hasNextPage hasPreviousPage startCursor endCursor }"


def texts(page):
    return "".join(message["text"] for message in page["nodes"])


async def test_reading_messages(ana, room):
    ids = [await ana.post(room, str(n), topic="odd" if n % 2 else "even") for n in range(10)]

    def page(**arguments):
        return ana.query("messages", PAGE, channelId=room, **arguments)

    newest = await page(first=4)
    older = await page(first=4, after=newest["pageInfo"]["endCursor"])
    oldest = await page(first=4, after=older["pageInfo"]["endCursor"])
    assert [texts(one) for one in (newest, older, oldest)] == ["9876", "5432", "10"]
    assert [one["pageInfo"]["hasNextPage"] for one in (newest, older, oldest)] == [
        True,
        True,
        False,
    ]
    assert newest["totalCount"] == oldest["totalCount"] == 10

    newer = await page(last=3, before=oldest["pageInfo"]["startCursor"])
    assert (texts(newer), newer["pageInfo"]["hasPreviousPage"]) == ("432", True)
    assert texts(await page(last=2)) == "10"
    assert texts(await page(first=3, offset=2)) == "765"
    assert texts(await page(first=5, around=ids[4])) == "65432"
    assert texts(await page(first=3, around=ids[9])) == "987"
    assert texts(await page(first=3, around=ids[5], topic="odd")) == "753"
    odd = await page(topic="odd", first=0)
    assert (texts(odd), odd["totalCount"]) == ("", 5)

    both_ways = {"after": newest["pageInfo"]["endCursor"], "around": ids[0]}
    for wrong in ({"first": -1}, {"last": -1}, {"offset": -1}, {"after": "junk"}, both_ways):
        with refused("INVALID_ARGUMENT"):
            await page(**wrong)


async def test_page_through_1001_messages_while_others_post(ana, bo, room):
    wanted = set()
    for _ in range(13):
        wanted.update(await asyncio.gather(*(ana.post(room, "old") for _ in range(77))))
    seen, after = [], None
    while True:
        page = await bo.query("messages", PAGE, channelId=room, first=1000, after=after)
        seen += [message["id"] for message in page["nodes"]]
        await ana.post(room, "new")
        if not page["pageInfo"]["hasNextPage"]:
            break
        assert len(page["nodes"]) == 200
        after = page["pageInfo"]["endCursor"]
    assert len(seen) == 1001 and set(seen) == wanted


async def test_pages_and_events_agree_on_one_order(deployment, ana, bo, scout, room):
    authors = [ana, bo.on(await deployment.start()), scout]
    cursor = await ana.query("eventCursor")
    await asyncio.gather(*(author.post(room, str(n)) for n in range(30) for author in authors))
    events = await logged(bo, cursor, "MessagePosted")
    page = await ana.nodes("messages", "id", channelId=room, first=200)
    assert len(page) == 90
    assert [event["message"]["id"] for event in events] == [one["id"] for one in reversed(page)]


async def test_read_marks_are_kept_per_topic(ana, bo, room):
    async def unread(client):
        topics = await client.nodes("topics", "name unreadCount", channelId=room)
        counts = {topic["name"]: topic["unreadCount"] for topic in topics}
        channel = await client.query("channel", "unreadCount", id=room)
        assert channel["unreadCount"] == sum(counts.values())
        return counts

    a1, _, a2, b2, a3 = [await ana.post(room, "hi", topic=topic) for topic in "ababa"]
    await bo.post(room, "my own", topic="b")
    assert [await unread(ana), await unread(bo)] == [{"a": 0, "b": 1}, {"a": 3, "b": 2}]

    for message in (a2, a1):  # a mark never moves back
        await bo.mutate("markRead", "id", messageId=message)
        assert await unread(bo) == {"a": 1, "b": 2}
    await ana.mutate("deleteMessage", "id", id=b2)
    assert await unread(bo) == {"a": 1, "b": 1}
    await ana.post(room, "later", topic="c")
    await bo.mutate("markRead", "id", messageId=a3, allTopics=True)
    assert await unread(bo) == {"a": 0, "b": 0, "c": 1}
