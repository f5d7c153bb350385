import asyncio
import json
from contextlib import asynccontextmanager

from crewline.cli import connection
from tests.support import talk
from tests.support.waiting import PATIENCE, eventually


@asynccontextmanager
async def asking(terminal, ana, scout, *flags):
    """`ask --wait` under way, and its ask's id. Even after a failure it ends before its server."""
    arguments = ["ask", "Ship?", "--wait", "--timeout", PATIENCE, *flags]
    command = asyncio.create_task(terminal.of(scout).run(*arguments))
    try:
        [ask] = await eventually(lambda: ana.nodes("asks", "id"))
        yield command, ask["id"]
    finally:
        await command


async def test_a_wait_prints_the_answer_after_a_restart_and_wakes_nobody(
    server, ana, scout, terminal
):
    async with asking(terminal, ana, scout, "-o", "yes", "-o", "no") as (command, ask):
        await server.restart()
        answers = [{"questionKey": "q1", "optionKeys": ["o2"]}]
        await ana.mutate("respondToAsk", "id", askId=ask, answers=answers)
    assert (command.result().exit_code, command.result().stdout) == (0, "no\n")
    assert await scout.nodes("inbox", "id") == []


async def test_a_cancelled_ask_exits_with_3(ana, scout, terminal):
    async with asking(terminal, ana, scout) as (command, ask):
        await ana.mutate("cancelAsk", "id", askId=ask)
    assert (command.result().exit_code, command.result().stdout) == (3, "")


async def test_an_expired_ask_exits_with_4(database, ana, scout, terminal):
    async with asking(terminal, ana, scout, "--expires", "5m") as (command, _):
        await database.advance_clock(minutes=6)
    assert (command.result().exit_code, command.result().stdout) == (4, "")


async def test_a_pending_ask_exits_with_5_and_can_be_waited_for_again(ana, scout, terminal):
    pending = await terminal.of(scout).run(
        "ask", "Ship?", "-o", "yes", "-o", "no", "--wait", "--timeout", "0", "--json"
    )
    ask = json.loads(pending.stdout)["id"]
    assert pending.exit_code == 5
    assert f"crewline wait {ask}" in pending.stderr
    assert "2. no" in await terminal.of(ana).text("answer", ask)
    await terminal.of(ana).text("answer", ask, "1", "--note", "After lunch")
    assert await terminal.of(scout).text("wait", ask) == "yes\nAfter lunch\n"
    assert "answered" in await terminal.of(ana).error("answer", ask, "no")


async def test_a_user_asks_an_agent_who_answers_in_plain_words(ana, scout, terminal):
    assert "whom to ask" in await terminal.of(ana).error("ask", "Status?")
    ask = await terminal.of(ana).json("ask", "Status?", "--to", "scout")
    ended = await terminal.of(scout).json("answer", ask["id"], "nearly", "done")
    assert ended["questions"][0]["answer"] == {"text": "nearly done"}


async def test_inbox_waits_for_an_item(ana, scout, terminal):
    empty = await terminal.of(scout).run("inbox", "--wait", "--timeout", "0")
    assert (empty.exit_code, empty.stdout) == (5, "")
    command = asyncio.create_task(
        terminal.of(scout).json("inbox", "--timeout", PATIENCE, "--reason", "Mention")
    )
    await ana.post(await scout.home(), "no mention")
    await ana.post(await scout.home(), "@scout wake up")
    [item] = (await command)["items"]
    assert await terminal.of(scout).json("acknowledge", item["id"]) == {"acknowledged": 1}


async def test_whoever_answers_sees_all_that_came_with_the_ask_or_the_cut(ana, scout, terminal):
    warning, diff = "WARNING: this drops the users table", "--- a\n+++ b\n+DROP TABLE users;\n"
    asked = await terminal.of(scout).json("ask", "Go?", "--context", warning, "-f", "-", stdin=diff)
    hers, ask = terminal.of(ana), asked["id"]
    whole = await hers.text("answer", ask)
    assert whole.index(warning) < whole.index("+DROP TABLE users;") < whole.index("Go?")
    assert (await hers.json("answer", ask))["files"][0]["content"] == diff
    assert f"in part (all of it: crewline answer {ask})" in await hers.text("boards")
    for command in (["answer"], ["inbox"], ["read", "scout"], ["answer", ask, "fine"]):
        listed = await hers.text(*command)
        assert warning in listed
        assert "[file changes.diff, 31 characters, not shown: crewline file" in listed

    long = await terminal.of(scout).json("ask", "Go?", "--context", "Plan. " * 900 + warning)
    assert "not shown" in await hers.text("answer")
    assert warning in await hers.text("answer", long["id"])


async def test_y_is_yes_and_a_typo_answers_nothing(ana, scout, terminal):
    hers, home = terminal.of(ana), await scout.home()
    ask = await talk.ask(scout, home)
    for typo in ("ys", "on", "3", "yes?"):
        assert "free text with --text" in await hers.error("answer", ask, typo)
    for words, answer in [
        (["y"], {"chosen": ["Yes"]}),
        (["N."], {"chosen": ["No"]}),
        (["ys", "--text"], {"text": "ys"}),
        (["- only on staging"], {"text": "- only on staging"}),
    ]:
        ended = await hers.json("answer", await talk.ask(scout, home), *words)
        assert ended["questions"][0]["answer"] == answer
    assert await talk.ask_state(ana, ask) == "PENDING"


async def test_a_deleted_ask_is_never_a_bare_yes(ana, scout, terminal):
    message, ask = await talk.post_asks(scout, await scout.home(), talk.ask_block())
    await terminal.of(ana).text("answer", ask, "yes", "--note", "ONLY on staging")
    await ana.mutate("deleteMessage", "id", id=message)
    result = await terminal.of(scout).run("wait", ask)
    assert (result.exit_code, result.stdout) == (3, "")
    assert "Its message was deleted by @ana." in result.stderr


async def test_an_ask_whose_answerer_is_retired_says_so(ana, scout, terminal):
    await ana.agent("reviewer")
    async with asking(terminal, ana, scout, "--to", "reviewer") as (command, _):
        await ana.mutate("retireAgent", "id", handle="reviewer")
    assert command.result().exit_code == 3
    assert "Nobody who may answer it is left" in command.result().stderr


async def test_a_reply_ends_a_wait_once_and_is_no_answer(ana, scout, terminal):
    async with asking(terminal, ana, scout, "-o", "yes", "-o", "no") as (command, ask):
        message = (await ana.query("ask", "messageId", id=ask))["messageId"]
        await ana.post(await scout.home(), "yes", replyTo=message)
    ended, shell = command.result(), terminal.of(scout)
    assert (ended.exit_code, ended.stdout.endswith(")\n  yes\n")) == (6, True)
    assert f"crewline wait {ask}" in ended.stderr
    assert (await shell.run("wait", ask, "--timeout", "0")).exit_code == 5

    between = await terminal.of(ana).run("send", "--reply-to", message, "Which build?")
    assert f"ask {ask} is still pending" in between.stderr
    again = await shell.run("wait", ask, "--json")
    assert [one["text"] for one in json.loads(again.stdout)["replies"]] == ["Which build?"]
    assert "Which build?" in await terminal.of(ana).text("answer", ask)
    await talk.answer(ana, ask)
    assert await shell.text("wait", ask) == "yes\n"


async def test_a_wait_lasts_out_the_pause_of_an_agent_above(ana, scout, terminal, monkeypatch):
    worker, notes = await ana.agent("worker", parent="scout"), []
    monkeypatch.setattr(connection, "note", notes.append)

    async def noticed():
        return notes

    async with asking(terminal, ana, worker) as (command, ask):
        await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
        assert "paused" in (await eventually(noticed))[0]
        await talk.answer(ana, ask, {"questionKey": "q1", "text": "go"})
        await ana.mutate("setAgentApproval", "id", handle="scout", approved=True)
    assert (command.result().exit_code, command.result().stdout) == (0, "go\n")

    await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
    for command in (["wait", ask], ["inbox"]):
        assert (await terminal.of(worker).run(*command, "--timeout", "0")).exit_code == 5


async def test_corrections_and_the_quoted_message_stand_above_the_question(ana, scout, terminal):
    hers, home = terminal.of(ana), await scout.home()
    plan = await scout.post(home, "Drop \x1b[31musers\x1b[0m\x1b[K first")
    context = {"text": "\x1b[1;31mFAILED\x1b[m twice"}
    _, ask = await talk.post_asks(scout, home, context, talk.ask_block(), replyTo=plan)
    sent = await terminal.of(scout).json("send", "--reply-to", ask, "It is prod")
    assert sent["told"] == ["ana"]
    assert (await terminal.of(scout).run("wait", ask, "--timeout", "0")).exit_code == 5
    shown = await hers.json("answer", ask)
    assert (shown["in_reply_to"]["id"], shown["replies"][0]["id"]) == (plan, sent["id"])
    for command in (["answer"], ["answer", ask], ["answer", ask, "no", "--note", "Not prod"]):
        text = await hers.text(*command)
        parts = ("Drop users first", "FAILED twice", "It is prod", "Ship it?")
        assert sorted(parts, key=text.index) == list(parts)
    assert "answered by @ana: “No”, “Not prod”." in await hers.error("answer", ask, "yes")
