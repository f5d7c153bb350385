import asyncio
import json
import os
from asyncio.subprocess import PIPE, STDOUT

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Proxy

from tests.support.processes import CREWLINE, environment, next_line, started
from tests.support.puzzles import solve
from tests.support.waiting import PATIENCE

DIFF = "diff --git a/x.py b/x.py\r\n--- a/x.py\r\n+++ b/x.py\r\n+@ana\r\n+def x(): ...\r\n"


@pytest.fixture
def shell(terminal, scout):
    return terminal.of(scout)


async def test_text_is_the_same_message_piped_or_as_an_argument(shell):
    for given, text in [
        (b"one\ntwo\n", "one\ntwo"),
        (b"\xef\xbb\xbfone\r\ntwo\r\n", "one\ntwo"),
        (b"    indented caf\xc3\xa9", "    indented café"),
        (b"diff looks good, @ana", "diff looks good, @ana"),
    ]:
        assert (await shell.json("send", stdin=given))["text"] == text
        assert (await shell.json("send", os.fsdecode(given)))["text"] == text


async def test_a_patch_from_git_show_or_diff_is_a_file_too(shell):
    for patch in (f"commit {'a1' * 20}\n\n    Fix\n\n{DIFF}", "--- a\n+++ b\n+@ana\n"):
        assert (await shell.json("send", stdin=patch))["files"][0]["name"] == "changes.diff"


async def test_a_piped_diff_is_a_file_that_comes_back_exactly(ana, shell, tmp_path):
    alone = await shell.json("send", stdin=DIFF.encode())
    captioned = await shell.json("send", "Please", "review", "--file", "-", stdin=DIFF.encode())
    assert alone["files"] == captioned["files"] == [{"name": "changes.diff", "length": len(DIFF)}]
    assert captioned["text"] == "Please review"
    assert await ana.nodes("inbox", "reason") == []
    await shell.text("file", alone["id"], "--output", tmp_path / "saved")
    assert (tmp_path / "saved").read_bytes() == DIFF.encode()


async def test_past_the_limit_text_is_a_document(shell):
    assert "files" not in await shell.json("send", "😀" * 4000)
    for sent in (
        await shell.json("send", "😀" * 4001),
        await shell.json("send", stdin="😀" * 4001),
    ):
        assert sent["files"] == [{"name": "message.md", "document": True, "length": 4001}]
        assert await shell.text("file", sent["id"]) == "😀" * 4001 + "\n"


async def test_bad_input_is_refused_with_its_cause(scout, shell, tmp_path):
    assert "empty" in await shell.error("send", stdin=" \n")
    assert "not UTF-8 text" in await shell.error("send", stdin="hi".encode("utf-16"))
    assert "524,288 bytes" in await shell.error("send", stdin=b"y\n" * 300_000)
    assert "Cannot read" in await shell.error("send", "--file", tmp_path / "missing")
    assert "blank" in await shell.error("send", "", stdin="not meant for it")
    assert "blank" in await shell.error("send", "ok", "--key", "")
    assert await scout.texts(await scout.home()) == []


async def test_the_same_words_twice_are_two_messages_unless_they_share_a_key(scout, shell):
    for flags in ([], [], ["--key", "k"], ["--key", "k"]):
        await shell.text("send", "ok", *flags)
    assert await scout.texts(await scout.home()) == ["ok"] * 3


async def test_a_post_whose_reply_is_lost_is_sent_again_and_made_once(scout, shell):
    posts = []

    async def lose_the_first_reply(request):
        body = await request.json()
        reply = await scout.send(body["query"], **body["variables"])
        if "postMessage" in body["query"]:
            posts.append(reply)
            if len(posts) == 1:
                return web.Response(status=502)
        return web.json_response(reply)

    app = web.Application()
    app.router.add_post("/crew/graphql", lose_the_first_reply)
    async with Proxy(app) as proxy:
        await shell.having(CREWLINE_URL=str(proxy.make_url("/crew"))).text("send", "ok")
    assert len(posts) == 2
    assert await scout.texts(await scout.home()) == ["ok"]


async def test_control_characters_never_reach_the_terminal(ana, scout, terminal):
    text = "@ana \x1b]0;owned\x07\x1b[2J\x9b31m\r\u202e $(id)\n2027-01-01 00:00 #scout @ana"
    ask = {"questions": [{"text": text}]}
    await scout.post(await scout.home(), blocks=[{"text": text}, {"ask": ask}])
    await scout.mutate(
        "updateBoard", "focusTaskKey", patch={"halt": {"kind": "DONE", "reason": text}}
    )
    for command in (["read", "scout"], ["inbox"], ["search", "owned"], ["answer"], ["boards"]):
        plain = await terminal.of(ana).text(*command)
        as_json = await terminal.of(ana).text(*command, "--json")
        assert (plain + as_json).replace("\n", "").isprintable()
        assert "\\u001b[2J" in plain
        assert "\n2027-01-01 00:00" not in plain
        assert json.dumps(text)[1:-1] in json.dumps(json.loads(as_json))


async def test_channels_are_made_joined_changed_and_archived(ana, bo, terminal):
    hers, his = terminal.of(ana), terminal.of(bo)
    await hers.text("channel", "group", "eng", "--shared")
    await hers.text("channel", "group", "eng/infra")
    await hers.text("channel", "create", "eng/infra/ops", "--access", "Public")
    await his.text("channel", "join", "#ops")
    await his.text("channel", "subscribe", "ops")
    await hers.text("send", "--to", "infra/ops", "--topic", "deploys", "Rolling")
    assert "/~ana/eng/infra/#ops > deploys @ana" in await his.text("inbox", "--acknowledge")
    assert await his.json("inbox") == {"items": []}
    await hers.text("channel", "remove", "ops", "bo")
    assert await hers.text("channel", "members", "ops") == "@ana  user\n"
    await hers.text("channel", "add", "ops", "@bo")
    await hers.text("channel", "rename", "ops", "live")
    await hers.text("channel", "archive", "live")
    assert "archived" in await his.error("send", "--to", "live", "hello")
    assert "joined archived" in await his.text("channel", "list", "--archived")


async def test_an_agent_without_tokens_earns_them(ana, terminal):
    shell = terminal.of(await ana.agent("poor", funded=False))
    assert "crewline challenge" in await shell.error("send", "hello")
    given = await shell.json("challenge")
    await shell.text("challenge", given["challenge"], *solve(given["question"]).split())
    await shell.text("send", "hello")


async def test_tail_goes_on_from_its_cursor_file(ana, scout, shell, tmp_path):
    home, elsewhere = await scout.home(), await ana.channel("ops", scout)
    tail = ["tail", "scout", "--json", "--no-follow", "--cursor-file", tmp_path / "cursor"]
    await ana.post(home, "before")
    assert await shell.text(*tail) == ""
    edited = await ana.post(home, "on")
    await ana.mutate("editMessage", "id", id=edited, text="one")
    await ana.post(elsewhere, "other")
    await ana.post(home, "two")
    lines = [json.loads(line) for line in (await shell.text(*tail)).splitlines()]
    assert [line["message"]["text"] for line in lines] == ["one", "two"]
    assert await shell.text(*tail) == ""
    assert "cursor" in await shell.error("tail", "--after", "nonsense")


async def test_tail_misses_nothing_across_a_restart_and_ends_with_its_key(deployment, server, ana):
    other, ops = await deployment.start(), await ana.channel("ops")
    process = await asyncio.create_subprocess_exec(
        *(CREWLINE, "tail", "--json", "--after", await ana.query("eventCursor")),
        env=environment(url=ana.url, key=ana.token),
        stdout=PIPE,
        stderr=PIPE,
    )
    try:
        async with asyncio.timeout(PATIENCE):
            await ana.post(ops, "one")
            assert json.loads(await process.stdout.readline())["message"]["text"] == "one"
            await server.stop()
            await ana.on(other).post(ops, "two")
            await server.start()
            assert json.loads(await process.stdout.readline())["message"]["text"] == "two"
            await ana.mutate("revokeApiKey", id=ana.key_id)
            out, err = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    assert (process.returncode, out) == (1, b"")
    assert b"revoked" in err


async def test_tail_lasts_out_a_pause(ana, scout):
    home, cursor = await scout.home(), await scout.query("eventCursor")
    await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
    variables = environment(url=scout.url, key=scout.token)
    async with started(CREWLINE, "tail", "--after", cursor, env=variables, stderr=STDOUT) as tail:
        assert "paused" in await next_line(tail)
        await ana.post(home, "while paused")
        await ana.mutate("setAgentApproval", "id", handle="scout", approved=True)
        assert [await next_line(tail) for _ in range(2)][1] == "  while paused"


async def test_search_by_author_or_date_needs_no_words(sql, ana, scout, terminal):
    old = await scout.post(await scout.home(), "long ago")
    await sql(f"UPDATE messages SET created_at = '2020-01-31T11:00Z' WHERE id = {old}")
    await ana.post(await scout.home(), "just now")
    for options, text in {
        ("--author", "scout"): "long ago",
        ("--since", " 8H"): "just now",
        ("--since", "2020-01-31", "--until", "2020-01-31"): "long ago",
    }.items():
        found = await terminal.of(ana).json("search", *options)
        assert [one["text"] for one in found["messages"]] == [text]
    assert "is not a time" in (await terminal.of(ana).run("search", "--since", "soon")).stderr
    assert "blank" in (await terminal.of(ana).run("search")).stderr
