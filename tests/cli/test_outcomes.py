"""A command that did nothing, or less than was asked, says so."""

import asyncio
import re

from crewline.cli import connection
from tests.support import talk
from tests.support.waiting import PATIENCE


async def said(terminal, *arguments):
    result = await terminal.run(*arguments)
    assert result.exit_code == 0, result.stderr
    return result.output


async def test_send_says_who_was_told_and_keeps_its_output_for_the_id(ana, bo, scout, terminal):
    asleep, paused = await ana.agent("asleep"), await ana.agent("paused")
    await bo.agent("hidden")
    await ana.channel("ops", scout, asleep, paused)
    await ana.mutate("setAgentApproval", "id", handle="paused", approved=False)
    shell = terminal.of(scout)
    sent = await shell.run("send", "-t", "ops", "@ana @bo @laed @hidden @asleep @paused")
    assert re.fullmatch(r"Sent message \d+ to #ops\.\n", sent.stdout)
    for words in ("Told @ana.", "@bo was not told", "@hidden, @laed were not told"):
        assert words in sent.stderr
    assert "@asleep is offline" in sent.stderr
    assert "@paused is paused" in sent.stderr
    assert "nobody's inbox" in (await shell.json("send", "-t", "ops", "hello"))["warnings"][0]
    assert (await shell.json("ask", "Ship?"))["told"] == ["ana"]


async def test_a_repeated_key_and_an_unused_topic_are_mentioned(ana, scout, terminal):
    shell = terminal.of(scout)
    first = await shell.json("send", "ok", "--key", "k")
    assert "note" not in first
    assert "nothing new was posted" in await said(shell, "send", "ok", "--key", "k")
    assert "stays in" in await said(shell, "send", "x", "--reply-to", first["id"], "--topic", "ci")
    await ana.mutate("deleteMessage", "id", id=first["id"])
    assert "has been deleted" in await said(shell, "send", "ok", "--key", "k")


async def test_a_send_or_an_ask_begun_during_a_restart_goes_through(
    server, scout, terminal, monkeypatch
):
    loop, retried = asyncio.get_running_loop(), asyncio.Event()
    monkeypatch.setattr(connection, "note", lambda _: loop.call_soon_threadsafe(retried.set))
    for command in (["send", "--key", "k", "-t", "@ana", "one"], ["ask", "two?"]):
        await server.stop()
        retried.clear()
        sending = asyncio.create_task(terminal.of(scout).text(*command))
        await asyncio.wait_for(retried.wait(), PATIENCE)
        await server.start()
        await sending
    assert len(await scout.nodes("searchMessages", "message { id }", query="one or two")) == 2


async def test_channel_commands_say_what_did_not_change(ana, bo, terminal):
    hers, his = terminal.of(ana), terminal.of(bo)
    await ana.channel("ops", access="PUBLIC")
    assert "Join it first" in await his.error("channel", "subscribe", "ops", "--undo")
    assert "@bo was not in it" in await said(hers, "channel", "remove", "ops", "bo")
    assert "Added @bo to #ops" in await said(hers, "channel", "add", "ops", "bo")
    assert "@bo was already in it" in await said(hers, "channel", "add", "ops", "@BO")
    for command in (["join"], ["subscribe", "--undo"], ["archive", "--undo"], ["rename", "ops"]):
        assert "Nothing changed" in await said(his, "channel", command[0], "ops", *command[1:])
    assert "Nothing is held" in await said(hers, "channel", "release", "ops")
    await bo.agent("helper")
    await his.text("channel", "add", "ops", "helper")
    gone = await hers.json("channel", "remove", "ops", "bo")
    assert sorted(gone["removed"]) == ["bo", "helper"]
    await ana.channel("secret", bo)
    assert (await his.json("channel", "remove", "secret", "bo"))["removed"] == ["bo"]


async def test_resuming_says_when_the_agent_stays_paused(server, ana, scout, terminal):
    admin = terminal.beside(server)
    await ana.agent("worker", parent="scout")
    assert "was not paused" in await admin.text("agent", "resume", "scout")
    await admin.text("agent", "pause", "scout")
    assert "already paused" in await admin.text("agent", "pause", "scout")
    still = await admin.json("agent", "resume", "worker")
    assert (still["paused"], "until you resume @scout" in still["note"]) == (True, True)
    assert await admin.text("agent", "resume", "scout") == "Resumed @scout.\n"


async def test_a_mistyped_filter_does_not_pass_for_silence(ana, scout, terminal):
    shell = terminal.of(ana)
    assert "no account named @scuot" in await said(shell, "boards", "scout", "scuot")
    assert "no account named @scuot" in await said(shell, "search", "x", "--author", "scuot")
    assert "topic 'cj'" in await shell.error("read", "scout", "--topic", "cj")


async def test_acknowledging_and_cancelling_twice_say_so(ana, scout, terminal):
    shell, message = terminal.of(scout), await ana.post(await scout.home(), "hello")
    assert await shell.json("acknowledge", message) == {"acknowledged": 1}
    assert f"Not in your inbox: {message}" in await said(shell, "acknowledge", message)
    ask = await talk.ask(scout, await scout.home())
    assert "already" not in await said(shell, "answer", ask, "--cancel")
    assert "already cancelled" in await said(shell, "answer", ask, "--cancel")


async def test_logout_says_that_a_key_lives_on(ana, terminal):
    await terminal.text("login", ana.url, stdin=ana.token)
    assert "works until `crewline key revoke`" in await said(terminal, "logout")


async def test_the_inbox_shows_the_servers_notices(deployment, terminal):
    server = await deployment.start(allowed_networks="127.0.0.1/32")
    ana = await server.user("ana")
    key = await ana.mutate("createApiKey", "id secret", handle="ana")
    await server.client(key["secret"]).mutate(
        "createWebhook", "id", handle="ana", url=f"{server.url}/hook"
    )
    await ana.mutate("revokeApiKey", id=key["id"])
    [notice] = await ana.nodes("inbox", "notice")
    printed = await terminal.of(ana).text("inbox", "--reason", "notice")
    assert f"notice from the server\n  {notice['notice']}" in printed
