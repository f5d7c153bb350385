import asyncio
import json
from contextlib import asynccontextmanager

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
