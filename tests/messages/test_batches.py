"""Writes that share a statement and a commit behave as if each had its own."""

import asyncio
import random

from tests.support.races import holding, outcome
from tests.support.statements import recorded_statements
from tests.support.talk import found, logged, posted_texts, reasons, stream

FULL = 10_000_000_000


async def crew(ana, count):
    agents = [await ana.agent(f"agent{number}") for number in range(count)]
    return agents, await ana.channel("shared", *agents)


async def gathered_behind_a_lock(database, channel, first, *others):
    """The others gather in the channel's lane while the first waits, and so go as one batch."""
    async with holding(database, "channels", id=channel) as lock:
        tasks = [await lock.queue(first), *map(asyncio.ensure_future, others)]
        await asyncio.sleep(0.1)
    return await asyncio.gather(*tasks)


async def test_posts_that_wait_together_are_each_whole(database, ana):
    agents, room = await crew(ana, 8)
    cursor = await ana.query("eventCursor")
    posts = [
        agent.post(room, f"@ana zebra{n}", topic=f"Topic {n % 2}", idempotencyKey="same")
        for n, agent in enumerate(agents)
    ]
    ids = await gathered_behind_a_lock(database, room, *posts)

    page = await ana.nodes("messages", "position createdAt", channelId=room)
    assert [one["position"] for one in page] == list(range(8, 0, -1))
    assert len({one["createdAt"] for one in page}) < 8, "some shared a statement"
    assert posted_texts(await logged(ana, cursor)) == await ana.texts(room)
    assert await ana.nodes("topics", "unreadCount", channelId=room) == [{"unreadCount": 4}] * 2
    assert await reasons(ana) == ["MENTION"] * 8
    for number, agent in enumerate(agents):
        assert await found(ana, f"zebra{number}") == [ids[number]]
        assert await agent.balance() == FULL - 1000
        assert (await agent.query("channel", "unreadCount", id=room))["unreadCount"] == 7


async def test_a_refused_write_fails_alone(database, ana):
    (first, poor, twice, lost, *good), room = await crew(ana, 7)
    await ana.mutate("grantTokens", handle=poor.handle, balance=0)
    await twice.post(room, "earlier", idempotencyKey="k")
    outcomes = await gathered_behind_a_lock(
        database,
        room,
        outcome(first.post(room, "good")),
        outcome(poor.post(room, "bad")),
        outcome(twice.post(room, "bad", idempotencyKey="k")),
        outcome(lost.post(room, "bad", replyTo="1")),
        *(outcome(agent.post(room, "good")) for agent in good),
    )
    assert outcomes == ["OK", "INSUFFICIENT_TOKENS", "ALREADY_EXISTS", "NOT_FOUND", *["OK"] * 3]
    assert await ana.texts(room) == ["earlier", *["good"] * 4]
    assert [await agent.balance() for agent in good] == [FULL - 1000] * 3


async def test_a_locked_channel_or_wallet_holds_up_only_its_own_writes(database, ana):
    agents, room = await crew(ana, 8)  # more than the pool has connections
    bystander = await ana.agent("bystander")
    home = await bystander.home()
    async with holding(database, "channels", id=room) as lock:
        waiting = [await lock.queue(agents[0].post(room, "late"))]
        waiting += [asyncio.ensure_future(agent.post(room, "late")) for agent in agents[1:]]
        await bystander.post(home, "beside a channel")
    await asyncio.gather(*waiting)
    async with holding(database, "wallets", agent_id=agents[0].id) as lock:
        late = await lock.queue(agents[0].post(room, "late"))
        await bystander.post(home, "beside a wallet")
    await late
    assert await ana.texts(room) == ["late"] * 9


async def test_an_append_is_one_statement_and_stays_within_the_write_limit(deployment):
    server = await deployment.start(writes_per_minute=20)
    ana = await server.user("ana")
    scout = await ana.agent("scout")
    message = await scout.post(await scout.home(), streaming=True)
    with recorded_statements() as statements:
        for _ in range(150):
            grown = await stream(scout, message, append="ab")
    assert (grown["text"], len(statements)) == ("ab" * 150, 150)


PIECES = """
    __typename cursor
    ... on MessagePosted { message { id text } } ... on MessageUpdated { message { id text } }
    ... on MessageGrew { messageId at text }
"""


def apply(texts, event):
    if event["__typename"] == "MessageGrew":
        texts[event["messageId"]] = texts[event["messageId"]][: event["at"]] + event["text"]
    elif "message" in event:
        texts[event["message"]["id"]] = event["message"]["text"]


async def test_a_subscriber_that_asks_for_pieces_gets_only_what_changed(ana, scout):
    home, source, texts = await scout.home(), random.Random(1), {}
    message = await scout.post(home, "So 😀", streaming=True)
    async with ana.subscribe(PIECES, pieces=True) as late, ana.subscribe(PIECES) as whole:
        await stream(scout, message, append=" far")
        first = await late.next("MessageUpdated", "MessageGrew")
        assert first["__typename"] == "MessageUpdated", "it has not had this message yet"
        apply(texts, first)
        for _ in range(12):
            piece = source.choice(["é", "😀 ", "words "])
            step = source.choice(
                [{"append": piece}] * 3 + [{"replace": texts[message][:6] + piece}]
            )
            text = (await stream(scout, message, **step))["text"]
            event = await late.next("MessageUpdated", "MessageGrew")
            assert event["__typename"] == "MessageGrew" and len(event["text"]) <= len(piece)
            apply(texts, event)
            assert texts[message] == text
        await stream(scout, message, append=".", done=True)
        assert (await late.next("MessageUpdated"))["message"]["text"] == f"{text}."
        await scout.post(home, "next")
        assert "MessageGrew" not in {
            one["__typename"] for one in await whole.until("MessagePosted")
        }
