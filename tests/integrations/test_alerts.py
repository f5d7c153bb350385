"""Alerts and webhooks show all that came with an ask, or mark what they cut."""

import html
import re

import pytest
from aiohttp import web

from tests.integrations.helpers import add_webhook, after, ask, notices, settled, status
from tests.integrations.receiver import Receiver
from tests.support.cli import Terminal
from tests.support.files import attach
from tests.support.talk import YES, answer, ask_block, post_asks

WARNING = "WARNING: this drops the users table"
DIFF = "-\tverify = True\n+\tverify = False  # " + "a-long-line " * 12
QUESTION = {
    "text": "Migrate?",
    "options": [{"label": "Yes", "description": "No way back"}, {"label": "No"}],
    "recommended": "o2",
}
ASKED = "Migrate?\n[ ] Yes: No way back\n[ ] No (recommended)"


def file(name, content, **fields):
    return {"file": {"name": name, "content": content, **fields}}


async def test_an_ask_arrives_with_its_context_and_files(database, ana, bot, receiver):
    async with Receiver() as ntfy, Receiver() as slack:
        await add_webhook(ana, ntfy.url, format="NTFY")
        await add_webhook(ana, slack.url, format="SLACK")
        await add_webhook(ana, receiver.url)
        home = await bot.home()
        await post_asks(
            bot, home, {"text": WARNING}, file("a.diff", DIFF), ask_block(QUESTION, ref="ENG-4")
        )
        document = f"{WARNING}\n" + "😀" * 30_000
        long = [file("plan.md", document, document=True), file("b.log", "x" * 500)]
        await post_asks(bot, home, *long, ask_block(QUESTION))
        await settled(database)

    whole, cut = (request.body.decode() for request in ntfy.requests)
    assert whole == f"{WARNING}\n\n{ASKED}\n\nAbout ENG-4\n\nFile a.diff:\n{DIFF}"
    assert whole in slack.requests[0].json["text"]

    warning, plan, asked, log = cut.split("\n\n")
    assert len(cut.encode()) < 4096
    assert (warning, asked) == ("[Cut short. Open the ask to read all of it.]", ASKED)
    for shown, sent in ((plan, document), (log, "File b.log:\n" + "x" * 500)):
        kept, more = re.fullmatch(r"(?s)(.{20,})… \[([\d,]+) more characters\]", shown).groups()
        assert sent.startswith(kept)
        assert len(kept) + int(more.replace(",", "")) == len(sent)

    first, second = (request.json["data"]["message"] for request in receiver.requests)
    assert first["text"] == WARNING
    assert first["files"] == [
        {"name": "a.diff", "length": len(DIFF), "document": False}
        | {"content": DIFF, "truncated": False}
    ]
    assert [(one["content"], one["truncated"]) for one in second["files"]] == [
        (document[:20_000], True),
        ("", True),
    ]


async def test_the_largest_ask_still_fits_and_names_every_file(ana, bot, receiver):
    await add_webhook(ana, receiver.url, format="NTFY")
    files = [file(f"{number}.log", "é" * 9000) for number in range(19)]
    questions = [{"text": f"Q{number} " + "語" * 1900} for number in range(10)]
    await post_asks(bot, await bot.home(), *files, ask_block(*questions))
    [request] = await receiver.received()
    assert len(request.body) < 4096
    text = request.body.decode()
    assert all(f"File {number}.log" in text for number in range(19))
    assert all(f"Q{number} " in text for number in range(10))


async def test_a_webhook_never_gets_an_answer_without_its_words(database, ana, bot, receiver):
    await add_webhook(ana, receiver.url, "bot")
    message, made = await post_asks(bot, await bot.home(), ask_block())
    await ana.mutate("setAgentApproval", "id", handle="bot", approved=False)
    await answer(ana, made, YES | {"text": "ONLY on staging"})
    await ana.mutate("deleteMessage", "id", id=message)
    await settled(database)
    await ana.mutate("setAgentApproval", "id", handle="bot", approved=True)
    await database.advance_clock(minutes=1)
    await settled(database)
    [told] = [request.json["data"]["ask"] for request in receiver.requests]
    assert (told["state"], told["cancelReason"]) == ("CANCELLED", "MESSAGE_DELETED")
    assert (told["questions"], told["answeredBy"]) == ([], None)


async def test_a_notice_is_an_alert_too(database, ana, bot, receiver):
    async with Receiver() as ntfy:
        await add_webhook(ana, ntfy.url, format="NTFY")
        await add_webhook(ana, receiver.url)
        await add_webhook(bot, f"{receiver.url}/bot")
        await ana.mutate("revokeApiKey", id=bot.key_id)
        await settled(database)
    [item] = await ana.nodes("inbox", "notice")
    assert [request.body.decode() for request in ntfy.requests] == [item["notice"]]
    assert [request.json["data"]["notice"] for request in receiver.requests] == [item["notice"]]


async def test_an_alert_has_what_an_ask_replies_to_and_a_correction_alerts(
    database, ana, bot, receiver
):
    await add_webhook(ana, receiver.url, format="NTFY")
    home = await bot.home()
    plan = await bot.post(home, "mv report\u202etxt.dorp x")
    message, _ = await post_asks(bot, home, ask_block(QUESTION), replyTo=plan)
    await bot.post(home, "It is prod", replyTo=message)
    await bot.post(home, "@ana no alert", replyTo=plan)
    await settled(database)
    assert [request.body.decode() for request in receiver.requests] == [
        f"In reply to bot:\nmv report<U+202E>txt.dorp x\n\n{ASKED}",
        "It is prod\n\nThe ask: Migrate?",
    ]


async def test_mentions_and_direct_messages_alert_once_chosen(
    server, database, tmp_path, ana, bot, receiver
):
    terminal = Terminal(tmp_path).beside(server)
    topic = f"{receiver.url}/alerts"
    await terminal.text("webhook", "add", "ana", topic, "--format", "ntfy", "--mentions")
    assert "ntfy with mentions" in await terminal.text("webhook", "list", "ana")
    home = await bot.home()
    await bot.post(home, "@ana look")
    await bot.post(await bot.direct(ana), "Done")
    await settled(database)
    await terminal.text("webhook", "set", "ana", "--no-mentions")
    await bot.post(home, "@ana again")
    await settled(database)
    assert [(one.headers["X-Title"], one.body) for one in receiver.requests] == [
        ("bot mentioned you", b"@ana look"),
        ("bot wrote to you", b"Done"),
    ]
    await add_webhook(bot, receiver.url)
    assert "every item" in await terminal.error("webhook", "set", "bot", "--no-mentions")


async def test_slack_gets_each_url_whole_or_not_at_all(database, ana, bot, receiver):
    await add_webhook(ana, receiver.url, format="SLACK")
    home, url = await bot.home(), "https://example.com/@acme/a-b?" + "&".join(["k=v"] * 60)
    for count in (1, 10, 14):  # the second is too long only once it is escaped
        await post_asks(bot, home, {"text": "@here " + f"{url} " * count}, ask_block(QUESTION))
    await settled(database)
    assert len(receiver.requests) == 3
    for request in receiver.requests:
        assert len(request.json["text"]) <= 4000
        block = html.unescape(request.json["text"].partition("\n")[2])
        assert set(re.findall(r"https:\S+", block)) == {url}
        assert "@here" not in block
        assert ASKED in block


@pytest.mark.parametrize("format", ["NTFY", "SLACK"])
async def test_what_a_proxy_refuses_is_tried_again(database, ana, bot, receiver, format):
    made = await add_webhook(ana, receiver.url, format=format)
    for refusal in (400, 403, 404, 401):
        receiver.scripted.append(web.Response(status=refusal, text="<html>Not now</html>"))
        await ask(bot, await bot.home())
        await after(database, minutes=3)
        await status(ana, made["id"], health="WORKING", waitingCount=0, failureCount=0)
    assert await notices(ana) == []


async def test_she_is_told_once_and_early_of_a_receiver_that_stays_down(
    database, ana, bot, receiver
):
    await add_webhook(ana, receiver.url, format="NTFY")
    receiver.scripted += [web.Response(status=502) for _ in range(20)]
    await ask(bot, await bot.home())
    await after(database, minutes=1)
    assert await notices(ana) == []
    await after(database, minutes=2)
    [told] = await notices(ana)
    assert "502" in told["notice"]
    await ana.mutate("acknowledge", ids=[told["id"]])
    await ask(bot, await bot.home())
    for _ in range(4):
        await after(database, hours=9)
    assert await notices(ana) == []


async def test_a_bad_login_is_not_tried_so_often_that_ntfy_shuts_us_out(
    database, ana, bot, receiver
):
    await add_webhook(ana, receiver.url, format="NTFY")
    receiver.scripted.append(web.Response(status=401))
    for _ in range(3):
        await ask(bot, await bot.home())
    await after(database, minutes=1)
    assert len(receiver.requests) == 1
    await after(database, minutes=2)
    assert len(receiver.requests) == 4


async def test_slacks_own_404_is_final(database, ana, bot, receiver):
    await add_webhook(ana, receiver.url, format="SLACK")
    receiver.scripted += [web.Response(status=404, text="no_service") for _ in range(2)]
    await ask(bot, await bot.home())
    await after(database, hours=2)
    assert len(receiver.requests) == 2  # the last is the notice
    [told] = await notices(ana)
    assert "Make a new one" in told["notice"]


async def test_an_attachment_is_named(database, ana, bot, receiver):
    async with Receiver() as ntfy:
        await add_webhook(ana, ntfy.url, format="NTFY")
        await add_webhook(ana, receiver.url)
        sent = await attach(bot, await bot.home(), bytes(2048), "core", ask_block(QUESTION))
        await settled(database)
    assert ntfy.requests[0].body.decode() == f"{ASKED}\n\nAttachment core (2 KiB), not shown here."
    assert receiver.requests[0].json["data"]["message"]["attachments"] == [
        {field: sent[field] for field in ("id", "name", "mediaType", "size", "url")}
    ]
