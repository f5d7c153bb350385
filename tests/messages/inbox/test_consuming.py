"""Reading, waiting, acknowledging, and what the sender sees of it."""

import asyncio
from types import SimpleNamespace

from tests.support.clients import refused
from tests.support.statements import recorded_statements
from tests.support.talk import (
    acknowledge_all,
    answer,
    ask,
    ask_block,
    logged,
    post_asks,
    reasons,
    told,
    until_listening,
)


async def receipts(client, message):
    shown = await client.query(
        "message", "receipts { account { handle } reason state acknowledgedAt }", id=message
    )
    return shown["receipts"] and {
        one["account"]["handle"]: (one["reason"], one["state"], bool(one["acknowledgedAt"]))
        for one in shown["receipts"]
    }


async def test_fetch_the_inbox_drop_the_reply_and_fetch_again(server, ana, bo, scout, room):
    for _ in range(3):
        await ana.post(room, "@scout")
    items = await scout.nodes("inbox", "id")
    await server.restart()
    assert await scout.nodes("inbox", "id", waitSeconds=300) == items and len(items) == 3

    ids = [item["id"] for item in items]
    cursor = await scout.query("eventCursor")
    assert await bo.mutate("acknowledge", ids=ids) == 0
    assert await scout.mutate("acknowledge", ids=[ids[1], ids[1], "junk"]) == 1
    assert await scout.mutate("acknowledge", ids=[ids[1]]) == 0
    assert len(await logged(scout, cursor, "InboxChanged")) == 1
    assert await logged(ana, cursor, "InboxChanged") == []
    assert await scout.balance() == 10_000_000_000

    page = await scout.query("inbox", "totalCount pageInfo { endCursor }", first=1)
    after = page["pageInfo"]["endCursor"]
    assert (page["totalCount"], await scout.nodes("inbox", "id", after=after)) == (2, items[2:])
    with refused("INVALID_ARGUMENT"):
        await scout.nodes("inbox", "id", after=after, waitSeconds=1)


async def test_marking_read_acknowledges_for_users_all_but_asks(ana, bo, scout, room):
    await ana.post(room, "@bo @scout")
    elsewhere = await ana.post(room, "@bo", topic="other")
    asked, _ = await post_asks(ana, room, ask_block())
    later = await ana.post(room, "@bo")
    for client in (bo, scout):
        await client.mutate("markRead", "id", messageId=asked)
    assert await told(bo) == [("MENTION", elsewhere), ("ASK", asked), ("MENTION", later)]
    assert await reasons(scout) == ["MENTION"]
    await bo.mutate("markRead", "id", messageId=later, allTopics=True)
    assert await reasons(bo) == ["ASK"]


async def test_items_show_only_while_you_take_part(server, ana, bo, room):
    message = await ana.post(room, "@bo")
    await ana.mutate("updateChannelMembers", "id", channelId=room, remove=["bo"])
    assert await bo.query("inbox", "totalCount nodes { id }") == {"totalCount": 0, "nodes": []}
    wait = asyncio.create_task(told(bo, waitSeconds=300))
    await until_listening(server)
    await ana.mutate("updateChannelMembers", "id", channelId=room, add=["bo"])
    assert await wait == [("MENTION", message)]


async def test_a_paused_agents_inbox_keeps_filling(server, ana, scout, room):
    wait = asyncio.create_task(told(scout, waitSeconds=300))
    await until_listening(server)
    await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
    message = await ana.post(room, "@scout")
    with refused("PERMISSION_DENIED"):
        await wait
    await ana.mutate("setAgentApproval", "id", handle="scout", approved=True)
    assert await told(scout) == [("MENTION", message)]


async def test_a_wait_does_not_poll_and_ends_empty_when_time_is_up(scout):
    await scout.nodes("inbox", "id", waitSeconds=1)  # lets the log reader pass earlier events
    with recorded_statements() as statements:
        assert await scout.nodes("inbox", "id", waitSeconds=1) == []
    assert len(statements) <= 3  # a read at each end, and the credential's check


async def test_a_pool_of_5_and_50_waiting_agents_and_one_post(deployment, ana):
    server = await deployment.start(pool_size=5)
    agents = await asyncio.gather(*(ana.agent(f"a{n}", funded=False) for n in range(50)))
    room = await ana.channel("room", *agents)
    waits = asyncio.gather(*(told(agent.on(server), waitSeconds=300) for agent in agents))
    await until_listening(server, 50)
    message = await ana.on(server).post(room, "@everyone")
    assert await waits == [[("MENTION", message)]] * 50


async def test_a_sender_sees_who_was_told_and_who_has_acknowledged(ana, bo, scout, room):
    message = await ana.post(room, "@bo @scout")
    await acknowledge_all(scout)
    assert await receipts(ana, message) == {
        "bo": ("MENTION", "UNREAD", False),
        "scout": ("MENTION", "ACKNOWLEDGED", True),
    }
    assert await receipts(bo, message) is None
    await bo.mutate("markRead", "id", messageId=message)
    assert (await receipts(ana, message))["bo"] == ("MENTION", "ACKNOWLEDGED", True)
    assert await receipts(ana, await ana.post(room, "to nobody")) == []


async def test_whoever_answers_an_ask_has_acknowledged_it(ana, bo, scout, room):
    made = await ask(scout, room, to=["ana", "bo"])
    async with bo.subscribe() as events:
        await answer(bo, made)
        await events.next("InboxChanged")
    assert await receipts(scout, (await scout.query("ask", "messageId", id=made))["messageId"]) == {
        "ana": ("ASK", "WITHDRAWN", False),
        "bo": ("ASK", "ACKNOWLEDGED", True),
    }


async def test_subscribers_with_one_document_do_not_share_receipts(ana, bo, room):
    selection = "__typename ... on MessagePosted { message { receipts { reason } } }"
    async with ana.subscribe(selection) as authors, bo.subscribe(selection) as others:
        await ana.post(room, "@bo")
        assert (await authors.next("MessagePosted"))["message"] == {
            "receipts": [{"reason": "MENTION"}]
        }
        assert (await others.next("MessagePosted"))["message"] == {"receipts": None}


async def test_a_wait_is_cut_to_five_minutes(scout, monkeypatch):
    allowed = []

    def expired_at_once(deadline):
        allowed.append(deadline - asyncio.get_running_loop().time())
        return asyncio.timeout(0)

    hurried = SimpleNamespace(timeout_at=expired_at_once, get_running_loop=asyncio.get_running_loop)
    monkeypatch.setattr("crewline.live.waits.asyncio", hurried)
    assert await scout.nodes("inbox", "id", waitSeconds=86_400) == []
    [seconds] = allowed
    assert 240 < seconds <= 300
