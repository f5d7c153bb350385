"""What webhooks are sent, when, and what becomes of failures."""

import asyncio

import pytest
from aiohttp import web
from standardwebhooks import Webhook, WebhookVerificationError

from crewline.jobs import outbox
from crewline.jobs.integrations import dispatch
from tests.integrations.helpers import (
    OUTSIDE,
    add_webhook,
    after,
    answer,
    ask,
    everything_stored,
    settled,
    status,
)
from tests.integrations.receiver import Receiver
from tests.support.waiting import eventually


def texts(receiver):
    return [request.json["data"]["message"]["text"] for request in receiver.requests]


async def test_items_arrive_signed_as_standard_webhooks(server, database, ana, bot, receiver):
    made = await add_webhook(ana, f" {receiver.url}/in?key=a%2Fb\n", "bot")
    home = await bot.home()
    message = await ana.post(home, "Grüße 👋")
    [request] = await receiver.received()
    assert request.path == "/in?key=a%2Fb"
    event = Webhook(made["secret"]).verify(request.body, dict(request.headers))
    with pytest.raises(WebhookVerificationError):
        Webhook(made["secret"]).verify(request.body + b" ", dict(request.headers))
    [item] = await bot.nodes("inbox", "id reason createdAt from { id handle kind }")
    assert (event["type"], event["timestamp"]) == ("inbox.item", item.pop("createdAt"))
    assert item.items() <= event["data"].items()
    assert event["data"]["message"]["text"] == "Grüße 👋"
    assert event["data"]["url"] == f"{server.url}/#/message/{message}"

    await answer(ana, await ask(bot, home), "Go")
    told = (await receiver.received(2))[1].json["data"]
    assert told["reason"] == "ANSWER"
    assert told["ask"]["questions"][0]["answer"] == {"optionKeys": ["o1"], "text": "Go"}
    await bot.mutate("testWebhook", id=made["id"])
    assert (await receiver.received(3))[2].json["type"] == "webhook.test"
    await status(ana, made["id"], health="WORKING", waitingCount=0)


async def test_people_are_alerted_and_held_items_wait_for_their_release(deployment, database):
    server = await deployment.start(**OUTSIDE, loop_guard_items=1)
    ana = await server.user("ana")
    bot, peer = await ana.agent("bot"), await ana.agent("peer")
    room = await ana.channel("büro", bot, peer)
    async with Receiver() as ntfy, Receiver() as slack, Receiver() as peers:
        await add_webhook(ana, f"http://ana:p%40ä€@127.0.0.1:{ntfy.port}/topic", format="NTFY")
        await add_webhook(ana, slack.url, format="SLACK")
        await add_webhook(peer, peers.url)
        await bot.post(room, "@ana a mention is no alert")
        asked = await ask(bot, room, "<!channel> @here ``` & " + "🚢" * 3000)
        halt = {"kind": "BLOCKED", "reason": "No disk"}
        await bot.mutate("updateBoard", "writtenAt", patch={"halt": halt})
        await bot.post(room, "@peer one")
        await bot.post(room, "@peer two")
        await settled(database)

        pages = [
            f"{server.url}/#/{one}" for one in (f"ask/{asked['id']}", "fleet", f"channel/{room}")
        ]
        titles = ["bot asks", "bot is blocked", "The loop guard stopped bot"]
        assert [one.headers["X-Click"] for one in ntfy.requests] == pages
        assert [one.headers["X-Title"] for one in ntfy.requests] == titles
        assert ntfy.requests[0].headers["Authorization"] == "Basic YW5hOnBAw6Tigqw="  # ana:p@ä€
        assert len(ntfy.requests[0].body) <= 4096
        assert ntfy.requests[1].body == b"No disk"
        assert "#büro" in ntfy.requests[2].body.decode()
        headings, blocks = zip(
            *(one.json["text"].split("\n", 1) for one in slack.requests), strict=True
        )
        assert headings == tuple(map("<{}|{}>".format, pages, titles))
        assert "&lt;!channel&gt;" in blocks[0]
        assert "@here" not in blocks[0]
        assert blocks[0].count("```") == 2

        assert texts(peers) == ["@peer one"]
        await ana.mutate("releaseHeld", channelId=room)
        await settled(database)
        assert texts(peers) == ["@peer one", "@peer two"]


async def test_access_is_checked_again_at_sending(database, ana, bot, receiver):
    await add_webhook(bot, receiver.url)
    home, room = await bot.home(), await ana.channel("room", bot)
    receiver.scripted.append(web.Response(status=429, headers={"Retry-After": "600"}))
    deleted = await ana.post(home, "a slip of the tongue")
    await settled(database)
    receiver.requests.clear()
    await ana.post(room, "@bot for members only")
    await ana.post(home, "still due")
    await ana.mutate("deleteMessage", "id", id=deleted)
    await ana.mutate("updateChannelMembers", "id", channelId=room, remove=["bot"])
    assert "tongue" not in await everything_stored(database)
    await after(database, minutes=9)
    assert texts(receiver) == []

    await ana.mutate("setAgentApproval", "id", handle="bot", approved=False)
    await after(database, minutes=2)
    assert texts(receiver) == []
    await ana.mutate("setAgentApproval", "id", handle="bot", approved=True)
    await after(database, minutes=1)
    assert texts(receiver) == ["still due"]


async def test_a_failure_backs_off_is_given_up_and_can_be_retried(database, ana, bot, receiver):
    made = await add_webhook(bot, receiver.url)
    receiver.scripted += [web.Response(status=500, text="private words") for _ in range(4)]
    home = await bot.home()
    await ana.post(home, "first")
    for seconds, attempts in [(6, 2), (15, 2), (16, 3)]:
        await after(database, seconds=seconds)
        assert len(receiver.requests) == attempts
    [failure] = (await status(ana, made["id"], health="FAILING", waitingCount=1))["failures"]
    assert failure["error"] == "It answered 500 Internal Server Error."
    assert failure["attempts"] == 3
    assert failure["nextAttemptAt"]

    await after(database, days=1)
    [failure] = (await status(ana, made["id"], waitingCount=0))["failures"]
    assert failure["nextAttemptAt"] is None
    assert [{"id": failure["itemId"]}] == await bot.nodes("inbox", "id")
    await after(database, days=1)
    assert len(receiver.requests) == 4

    before = await bot.balance()
    assert await bot.mutate("retryDeliveries", id=made["id"]) == 1
    await status(ana, made["id"], health="WORKING", waitingCount=0, failures=[])
    assert await bot.mutate("retryDeliveries", id=made["id"]) == 0
    assert before - await bot.balance() == 1000
    assert texts(receiver) == ["first"] * 5
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == 1


async def test_a_dead_receivers_backlog_is_given_up_at_once_and_later_forgotten(
    server, database, ana, bot, receiver
):
    made = await add_webhook(bot, receiver.url)
    receiver.scripted += [web.Response(status=503, headers={"Retry-After": "60"}) for _ in range(2)]
    for text in "abc":
        await ana.post(await bot.home(), text)
    await after(database, days=1)
    await status(ana, made["id"], waitingCount=0, failureCount=3)
    assert len(receiver.requests) == 2
    await database.advance_clock(days=30)
    await server.restart()
    await status(ana, made["id"], failureCount=0)
    assert len(await bot.nodes("inbox", "id")) == 3


async def test_a_silent_receiver_holds_up_nothing_else(deployment, database, receiver):
    server = await deployment.start(**OUTSIDE, pool_size=1)
    ana = await server.user("ana")
    bot = await ana.agent("bot")
    async with Receiver() as silent:
        silent.answering.clear()
        stuck = await add_webhook(bot, silent.url)
        await add_webhook(bot, receiver.url)
        for text in "abc":
            await ana.post(await bot.home(), text)
        await receiver.received(3)
        assert len(await silent.received()) == 1

        # A server that stops hands its work over at once.
        await server.stop()
        server = await deployment.start(**OUTSIDE, outside_timeout_seconds=0.1)
        await status(ana.on(server), stuck["id"], problem="It did not answer in time.")


async def test_a_receiver_with_a_backlog_gives_up_its_place_in_turn(
    ana, bot, receiver, monkeypatch
):
    monkeypatch.setattr(outbox, "_DESTINATIONS_AT_ONCE", 1)
    monkeypatch.setattr(dispatch, "_SECONDS_A_TURN", 0)
    receiver.answering.clear()
    for path in ("one", "two"):
        await add_webhook(bot, f"{receiver.url}/{path}")
    for text in "ab":
        await ana.post(await bot.home(), text)
    receiver.answering.set()
    await receiver.received(4)
    assert texts(receiver) == ["a", "a", "b", "b"]


async def test_several_servers_send_each_item_once_and_in_order(
    deployment, database, ana, bot, receiver
):
    others = [await deployment.start(**OUTSIDE) for _ in range(2)]
    await add_webhook(bot, receiver.url)
    home = await bot.home()
    for number in range(30):
        await ana.on(others[number % 2]).post(home, str(number))
    await settled(database)
    assert texts(receiver) == [str(number) for number in range(30)]


async def test_a_server_with_another_key_says_so_and_loses_nothing(deployment, receiver, caplog):
    networks = {"allowed_networks": OUTSIDE["allowed_networks"]}
    first = await deployment.start(**networks)
    ana = await first.user("ana")
    bot = await ana.agent("bot")
    made = await add_webhook(bot, receiver.url)
    await first.stop()
    key_file = first.settings.data_dir / "secret.key"
    assert key_file.stat().st_mode & 0o777 == 0o600

    stranger = await deployment.start(**networks)
    ana = ana.on(stranger)
    await ana.post(await bot.on(stranger).home(), "kept")
    waiting = await status(ana, made["id"], health="WRONG_KEY", waitingCount=1)
    assert "CREWLINE_SECRET_KEY" in waiting["problem"]
    await eventually(lambda: asyncio.sleep(0, "Wrong key" in caplog.text))
    assert receiver.requests == []

    await deployment.start(**networks, secret_key=key_file.read_text())
    await receiver.received()
    assert texts(receiver) == ["kept"]


async def test_one_that_works_again_is_not_failing_and_keeps_what_it_missed(ana, bot, receiver):
    hook, home = (await add_webhook(bot, receiver.url))["id"], await bot.home()
    receiver.scripted += [web.Response(status=410), web.Response(status=404)]
    await ana.post(home, "missed")
    await status(ana, hook, health="FAILING", failureCount=1)
    await ana.mutate("testWebhook", id=hook)
    await status(ana, hook, health="FAILING", failureCount=2)
    await ana.post(home, "arrives")
    await status(ana, hook, health="WORKING", problem=None, failureCount=1)
    assert await ana.mutate("retryDeliveries", id=hook) == 1
    await status(ana, hook, health="WORKING", failureCount=0, waitingCount=0)
    assert receiver.requests[-1].json["data"]["message"]["text"] == "missed"
