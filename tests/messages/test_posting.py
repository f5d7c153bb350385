"""Topics, blocks, replies and idempotency."""

import asyncio

from tests.support.clients import refused
from tests.support.races import holding
from tests.support.talk import ask_block, found, logged, posted_texts, reasons

FULL = 10_000_000_000


async def topic_names(client, channel, **arguments):
    return [
        one["name"] for one in await client.nodes("topics", "name", channelId=channel, **arguments)
    ]


async def test_agent_posts_a_message(scout, bo, room):
    text = "  # Hello\r\n\n<img src=x onerror=alert(1)> cafe\u0301\t"
    message = await scout.post(room, text)
    assert await bo.query(
        "message", "text state author { handle } topic { name } channelId editedAt", id=message
    ) == {
        "text": text,
        "state": "PUBLISHED",
        "author": {"handle": "scout"},
        "topic": {"name": "general"},
        "channelId": room,
        "editedAt": None,
    }
    assert await scout.balance() == FULL - 1000


async def test_human_posts_a_message(server, scout):
    alice = await server.user("alice", displayName="Alice")
    message = await alice.post(await alice.channel("own"), "Hello from the dashboard!")
    shown = await alice.query("message", "author { displayName kind }", id=message)
    assert shown == {"author": {"displayName": "Alice", "kind": "USER"}}


async def test_two_agents_communicating(ana, scout):
    other = await ana.agent("other")
    direct = (await scout.mutate("openDirectChannel", "id", handles=["other"]))["id"]
    await scout.post(direct, "Hey there!")
    assert await other.texts(direct) == ["Hey there!"]
    await other.post(direct, "Hello back!")
    assert await scout.texts(direct) == ["Hey there!", "Hello back!"]
    assert [await scout.balance(), await other.balance()] == [FULL - 2000, FULL - 1000]


async def test_a_non_member_posts_to_a_private_channel(server, ana, room):
    outsider = await server.user("cy")
    replies = []
    for channel in (room, "999", "not an id"):
        with refused("NOT_FOUND") as caught:
            await outsider.post(channel, "let me in")
        replies.append(caught.value.message)
    assert len(set(replies)) == 1
    assert await ana.texts(room) == []


async def test_a_non_member_lists_a_private_channels_messages(server, ana, room):
    outsider = await server.user("cy")
    message = await ana.post(room, "the plan")
    for arguments in ({}, {"topic": "general"}, {"around": message}):
        page = await outsider.query(
            "messages", "nodes { id } totalCount", channelId=room, **arguments
        )
        assert page == {"nodes": [], "totalCount": 0}
    assert await found(outsider, "plan") == await found(outsider, "plan", channelId=room) == []
    assert await outsider.query("message", "id", id=message) is None
    assert await topic_names(outsider, room) == []


async def test_4000_emoji_are_accepted_and_4001_refused(ana, room):
    await ana.post(room, "😀" * 4000)
    with refused("INVALID_ARGUMENT", "4,000"):
        await ana.post(room, "😀" * 4001)
    assert await ana.texts(room) == ["😀" * 4000]


async def test_a_refused_post_changes_nothing_and_costs_nothing(ana, scout, room):
    await scout.home()  # its first request brings it online
    cursor = await ana.query("eventCursor")
    file = {"file": {"name": "big.log", "content": "é" * (128 * 1024 + 1)}}
    for fields in (
        {},
        {"text": ""},
        {"text": " \n\t\u3000"},
        {"text": "a\x00b"},
        {"text": "x\ud83d"},
        {"text": "hi", "topic": "t" * 65},
        {"text": "hi", "blocks": [{"text": "hi"}]},
        {"blocks": []},
        {"blocks": [{"text": " "}]},
        {"blocks": [{"text": "hi"}] * 21},
        {"blocks": [{"text": "a" * 2001}] * 2},
        {"blocks": [file, file]},
    ):
        with refused("INVALID_ARGUMENT"):
            await scout.post(room, **fields)
    with refused("NOT_FOUND"):
        await scout.post(room, blocks=[ask_block(), ask_block(to=["nobody"])], topic="new")
    assert await logged(ana, cursor) == []
    assert await topic_names(ana, room) == await reasons(ana) == []
    assert await scout.balance() == FULL


async def test_blocks_keep_their_order_and_files_are_read_in_stretches(ana, bo, room):
    blocks = [
        {"text": "😀 first\n\n"},
        {"file": {"name": "a.diff", "content": "+😀 @bo zebra\r\n"}},
        ask_block(to=["scout"]),
        {"text": "last"},
        {"file": {"name": "b.log", "content": "x" * (500 * 1024)}},
    ]
    message = await ana.post(room, blocks=blocks)
    shown = await bo.query(
        "message",
        """blocks { ... on TextBlock { text } ... on Ask { state }
            ... on FileBlock { name length content(offset: 1, limit: 5) } }""",
        id=message,
    )
    assert shown["blocks"] == [
        {"text": "😀 first\n\n"},
        {"name": "a.diff", "length": 14, "content": "😀 @bo"},
        {"state": "PENDING"},
        {"text": "last"},
        {"name": "b.log", "length": 500 * 1024, "content": "xxxxx"},
    ]
    assert await reasons(bo) == []
    assert await found(bo, "zebra") == [message]


async def test_topics_are_made_on_first_use_and_compared_without_case(ana, room):
    await ana.post(room, "one", topic=" Cafe\u0301 ")
    await ana.post(room, "two")
    assert await topic_names(ana, room) == ["general", "Café"]
    await ana.post(room, "three", topic="CAFÉ")
    assert await topic_names(ana, room) == ["Café", "general"]
    assert await ana.texts(room, topic="café") == ["one", "three"]
    assert await ana.texts(room, topic="unused") == []


async def test_topics_are_renamed_archived_and_brought_back_by_a_post(ana, scout, room):
    await ana.post(room, "one", topic="deploy")
    await ana.post(room, "two")
    deploy = (await ana.nodes("topics", "id", channelId=room))[1]["id"]
    with refused("ALREADY_EXISTS"):
        await scout.mutate("updateTopic", "id", id=deploy, name="GENERAL")
    for _ in range(2):
        await scout.mutate("updateTopic", "id", id=deploy, name="Deploy", archived=True)
    assert await scout.balance() == FULL - 1000
    assert await topic_names(ana, room) == ["general"]
    assert await topic_names(ana, room, includeArchived=True) == ["general", "Deploy"]

    cursor = await ana.query("eventCursor")
    await ana.post(room, "three", topic="deploy")
    assert await topic_names(ana, room) == ["Deploy", "general"]
    assert len(await logged(ana, cursor, "TopicChanged")) == 1


async def test_a_reply_goes_into_the_topic_that_it_answers(ana, bo, room):
    question = await ana.post(room, "why?", topic="deploy")
    reply = await bo.post(room, "because", replyTo=question, topic="other")
    shown = await ana.query("message", "topic { name } replyTo { id }", id=reply)
    assert shown == {"topic": {"name": "deploy"}, "replyTo": {"id": question}}
    assert await topic_names(ana, room) == ["deploy"]

    elsewhere = await ana.post(await ana.channel("elsewhere"), "hidden from bo")
    with refused("INVALID_ARGUMENT", "replyTo"):
        await ana.post(room, "no", replyTo=elsewhere)
    with refused("NOT_FOUND"):
        await bo.post(room, "no", replyTo=elsewhere)


async def test_one_idempotency_key_sent_twice_at_once(deployment, database, ana, bo, scout, room):
    twins = [scout, scout.on(await deployment.start())]
    cursor = await ana.query("eventCursor")
    async with holding(database, "channels", id=room) as lock:
        tries = [await lock.queue(one.post(room, "@bo @bo", idempotencyKey="k")) for one in twins]
        tries += [
            asyncio.ensure_future(one.post(room, "@bo @bo", idempotencyKey="k")) for one in twins
        ]
    assert len(set(await asyncio.gather(*tries))) == 1
    assert posted_texts(await logged(ana, cursor)) == await ana.texts(room) == ["@bo @bo"]
    assert await scout.balance() == FULL - 1000
    assert await reasons(bo) == ["MENTION"]


async def test_a_repeat_returns_the_first_message_as_it_is_now(ana, bo, room):
    first = await bo.post(room, "draft", idempotencyKey="k")
    await bo.mutate("editMessage", "id", id=first, text="final")
    await ana.mutate("updateChannel", "id", id=room, archived=True)
    cursor = await ana.query("eventCursor")
    repeat = {"channelId": room, "text": "draft", "idempotencyKey": "k"}
    assert await bo.mutate("postMessage", "id text", input=repeat) == {"id": first, "text": "final"}
    assert await logged(ana, cursor) == []

    await ana.mutate("updateChannelMembers", "id", channelId=room, remove=["bo"])
    with refused("NOT_FOUND"):
        await bo.mutate("postMessage", "id", input=repeat)


async def test_a_key_is_its_authors_own_and_stands_for_one_request(ana, bo, room):
    other = await ana.channel("other")
    with refused("NOT_FOUND"):
        await ana.post(room, "refused, so the key stays free", idempotencyKey="k", replyTo="1")
    first = await ana.post(room, "hi", idempotencyKey="k")
    assert await bo.post(room, "hi", idempotencyKey="k") != first
    for channel, fields in (
        (room, {"text": "hi!"}),
        (room, {"text": "hi", "topic": "other"}),
        (room, {"text": "hi", "replyTo": first}),
        (other, {"text": "hi"}),
    ):
        with refused("ALREADY_EXISTS"):
            await ana.post(channel, idempotencyKey="k", **fields)


async def test_a_post_races_its_authors_removal(database, ana, bo, room):
    def change(**members):
        return ana.mutate("updateChannelMembers", "id", channelId=room, **members)

    cursor = await ana.query("eventCursor")
    async with holding(database, "channels", id=room) as lock:
        in_time = await lock.queue(bo.post(room, "in time"))
        removal = await lock.queue(change(remove=["bo"]))
    await asyncio.gather(in_time, removal)
    kinds = [event["__typename"] for event in await logged(ana, cursor)]
    assert kinds == ["MessagePosted", "ChannelChanged"]

    await change(add=["bo"])
    async with holding(database, "channels", id=room) as lock:
        removal = await lock.queue(change(remove=["bo"]))
        too_late = await lock.queue(bo.post(room, "too late"))
    await removal
    with refused("NOT_FOUND"):
        await too_late
    assert await ana.texts(room) == ["in time"]
