"""Messages older than a retention period are removed, and all else stays right."""

from tests.support.clients import refused
from tests.support.talk import (
    acknowledge_all,
    answer,
    ask_block,
    ask_state,
    found,
    logged,
    post_asks,
    posted_texts,
    reasons,
    tables_holding,
    told,
)
from tests.support.waiting import eventually


async def keep_for(client, channel, days):
    made = await client.mutate("setChannelRetention", "retentionDays", channelId=channel, days=days)
    return made["retentionDays"]


async def test_old_messages_leave_no_trace(database, prune, sql, caplog, ana, bo, scout, room):
    cursors = [await bo.query("eventCursor")]
    elsewhere = await ana.channel("elsewhere")
    await ana.post(elsewhere, "for ever")
    file = {"file": {"name": "numbat.txt", "content": "numbat"}}
    old, asked = await post_asks(
        scout, room, {"text": "@bo @numbat"}, file, ask_block({"text": "numbat?"})
    )
    await ana.post(room, "numbat, why?", replyTo=old)
    await ana.mutate(
        "respondToAsk", "id", askId=asked, answers=[{"questionKey": "q1", "text": "a"}]
    )
    await acknowledge_all(bo)
    await ana.post(room, "@bo numbat")
    cursors.append(await bo.query("eventCursor"))
    page = await bo.query("messages", "pageInfo { endCursor }", channelId=room, first=1)
    await prune(days=20)
    reply = await ana.post(room, "young", replyTo=old)
    assert await keep_for(ana, room, 30) == 30
    await prune(days=9)
    assert len(await found(bo, "numbat")) == 3

    await prune(days=2)
    assert await tables_holding(database, "numbat") == []
    for table in ("asks", "ask_replies", "folded_receipts"):
        assert await sql(f"SELECT count(*) FROM {table}") == 0
    assert await sql("SELECT array_agg(message_id) FROM inbox_items") == [int(reply)]
    assert await found(bo, "numbat") == await told(bo) == []
    for topic in (None, "general"):
        assert await bo.query(
            "messages",
            "totalCount nodes { id position replyTo { id } }",
            channelId=room,
            topic=topic,
        ) == {"totalCount": 1, "nodes": [{"id": reply, "position": 4, "replyTo": None}]}
    assert await bo.texts(room, after=page["pageInfo"]["endCursor"]) == []
    assert await bo.query("channel", "unreadCount", id=room) == {"unreadCount": 1}
    for cursor in cursors:
        assert posted_texts(await logged(bo, cursor)) == ["young"]
    assert "Skipping event" not in caplog.text
    with refused("NOT_FOUND"):
        await ana.post(room, "late", replyTo=old)
    assert await ana.texts(elsewhere) == ["for ever"]


async def test_a_late_repeat_does_not_post_again(prune, ana, scout, room):
    await scout.post(room, "deploy", idempotencyKey="k")
    await keep_for(ana, room, 1)
    await prune(days=2)
    with refused("ALREADY_EXISTS", "retention"):
        await scout.post(room, "deploy", idempotencyKey="k")
    assert await ana.texts(room) == []


async def test_an_ask_stays_while_pending_and_for_a_period_after(prune, ana, scout, room):
    message, asked = await post_asks(scout, room, ask_block())
    await ana.post(room, "goes")
    await keep_for(ana, room, 1)
    await prune(days=5)
    assert await ana.nodes("messages", "id", channelId=room) == [{"id": message}]
    assert await reasons(ana) == ["ASK"]
    await answer(ana, asked)
    await prune(hours=23)
    assert (await ask_state(scout, asked), await reasons(scout)) == ("ANSWERED", ["ANSWER"])
    await prune(hours=2)
    assert await ana.nodes("messages", "id", channelId=room) == []


async def test_who_sets_a_period_and_the_servers_is_the_longest(
    deployment, database, ana, bo, scout, room
):
    for client in (bo, scout):
        with refused("PERMISSION_DENIED"):
            await keep_for(client, room, 1)
    with refused("INVALID_ARGUMENT", "days"):
        await keep_for(ana, room, -1)
    assert await keep_for(ana, room, 0) is None
    await keep_for(ana, room, 90)
    await ana.post(room, "old")

    ana = ana.on(await deployment.start(message_retention_days=7, tick_seconds=0.002))
    assert await ana.query("channel", "retentionDays", id=room) == {"retentionDays": 7}
    with refused("INVALID_ARGUMENT", "from 1 to 7"):
        await keep_for(ana, room, 8)
    await database.advance_clock(days=8)

    async def is_empty():
        return await ana.texts(room) == []

    await eventually(is_empty)


async def test_a_pending_ask_keeps_its_corrections(prune, ana, scout, room):
    message, asked = await post_asks(scout, room, ask_block())
    await scout.post(room, "Correction: it is production", replyTo=message)
    await keep_for(ana, room, 1)
    await prune(days=2)
    assert await ana.query("ask", "state replies { text }", id=asked) == {
        "state": "PENDING",
        "replies": [{"text": "Correction: it is production"}],
    }
