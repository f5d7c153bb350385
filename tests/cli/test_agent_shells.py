import pytest

from crewline.cli.agent_shells import MARKERS
from tests.support import talk


@pytest.fixture
async def signed_in(ana, terminal):
    await terminal.text("login", ana.url, stdin=ana.token)
    return terminal


async def test_a_coding_agent_cannot_answer_with_its_owners_sign_in(scout, signed_in):
    message, ask = await talk.post_asks(scout, await scout.home(), talk.ask_block())
    for variable, program in MARKERS.items():
        shell = signed_in.having(**{variable: "1"})
        assert f"{program} started this shell" in await shell.error("answer", ask, "yes")
    assert "reply to a pending ask" in await shell.error("send", "--reply-to", message, "yes")
    assert "pending" in await shell.text("answer", ask)
    assert "answered by @ana" in await signed_in.text("answer", ask, "yes")


async def test_an_agent_answers_with_its_own_key_given_or_saved(ana, scout, terminal):
    await terminal.text("login", scout.url, stdin=scout.token)
    for shell in (terminal, terminal.of(scout)):
        ask = await talk.ask(ana, await scout.home(), to=["scout"])
        assert "by @scout" in await shell.having(CLAUDECODE="1").text("answer", ask, "yes")


async def test_a_coding_agent_neither_releases_nor_resumes_nor_funds(deployment, terminal):
    server = await deployment.start(loop_guard_items=1)
    ana = await server.user("ana")
    ping, pong = await ana.agent("ping"), await ana.agent("pong")
    ops = await ana.channel("ops", ping, pong)
    await terminal.text("login", ana.url, stdin=ana.token)
    shell = terminal.having(CODEX_THREAD_ID="0199")
    await shell.text("send", "--to", "ops", "Nothing is held yet")
    await ping.post(ops, "@pong one")
    held = await terminal.of(ping).run("send", "--to", "ops", "@pong two")
    assert "@pong was not told yet: the loop guard" in held.stderr

    for command in (
        ["channel", "release", "ops"],
        ["send", "-t", "ops", "go"],
        ["ask", "-c", "ops", "?"],
    ):
        assert "loop guard holds with a person's saved sign-in" in await shell.error(*command)
    assert (await ana.query("channel", "heldCount", id=ops))["heldCount"] == 1

    await shell.beside(server).text("agent", "pause", "pong")
    for command in ("resume", "fund"):
        assert "saved sign-in" in await shell.error("agent", command, "pong")
        assert "the local socket" in await shell.beside(server).error("agent", command, "pong")
    assert "paused" in await terminal.of(pong).error("inbox")
