"""A connected Codex, with a stand-in for its background server."""

import asyncio
import json
import os
import tempfile
import tomllib
from pathlib import Path

from websockets.asyncio.server import unix_serve

from tests.connect.steps import home_of, said
from tests.connect.test_hooks import Hooks
from tests.support.talk import reasons
from tests.support.waiting import PATIENCE, eventually

RESULTS = {
    "thread/loaded/list": {"data": ["one"]},
    "thread/resume": {"initialTurnsPage": {"data": []}, "thread": {"status": {"type": "active"}}},
}
SECRET_QUESTION = {
    "id": "prompt",
    "method": "item/tool/requestUserInput",
    "params": {"threadId": "one", "questions": [{"question": "Password?", "isSecret": True}]},
}


async def test_it_is_woken_over_the_socket_and_a_prompt_left_to_the_terminal_is_told(
    ana, shell, project
):
    await shell.text("connect", "codex", "--agent", "coder")
    hooks = Hooks(project, shell.home, tomllib.loads((project / ".codex/config.toml").read_text()))
    channel, queued = await home_of(ana), asyncio.Queue()

    async def serve(socket):
        async for text in socket:
            if "id" not in (request := json.loads(text)):
                continue
            method = request["method"]
            await socket.send(json.dumps({"id": request["id"], "result": RESULTS.get(method, {})}))
            if method == "thread/queue/add":
                queued.put_nowait(request["params"]["input"][0]["text"])
            if method == "thread/resume":
                await socket.send(json.dumps(SECRET_QUESTION))

    with tempfile.TemporaryDirectory() as short:
        (folder := Path(short, "app-server-control")).mkdir()
        variables = {"CODEX_HOME": short}
        async with unix_serve(serve, str(folder / "app-server-control.sock")):
            await hooks.run("SessionStart", variables=variables)
            await ana.post(channel, "Sign in")
            assert "Sign in" in await asyncio.wait_for(queued.get(), PATIENCE)

            asking = {"tool_name": "request_user_input", "tool_input": {}}
            await hooks.run("PreToolUse", variables=variables, **asking)
            await said(ana, channel, "waiting at a prompt in my terminal")
    assert await reasons(ana) == ["MENTION"]
    assert not any("Password" in text for text in await ana.texts(channel))


async def test_without_its_server_no_words_go_into_a_command_line(ana, shell, project, tmp_path):
    await shell.text("connect", "codex", "--agent", "coder")
    hooks = Hooks(project, shell.home, tomllib.loads((project / ".codex/config.toml").read_text()))
    (codex := tmp_path / "codex").write_text(f'#!/bin/sh\necho "$@" > "{tmp_path}/arguments"\n')
    codex.chmod(0o700)
    (arguments := tmp_path / "arguments").touch()
    await hooks.run("SessionStart", variables={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    await ana.post(await home_of(ana), "The password is swordfish")
    given = await eventually(lambda: asyncio.to_thread(arguments.read_text))
    assert "`inbox` tool" in given
    assert "swordfish" not in given


async def test_commands_in_its_shell_act_as_the_agent(ana, shell, project, monkeypatch):
    await shell.text("login", ana.url, stdin=ana.token)
    await shell.text("connect", "codex", "--agent", "coder")
    hooks = Hooks(project, shell.home, tomllib.loads((project / ".codex/config.toml").read_text()))
    await hooks.run("SessionStart")
    channel = await home_of(ana)
    await shell.having(CODEX_THREAD_ID="a subagent").text("send", "-t", "coder", "In its folder")
    monkeypatch.chdir("/")
    codex = shell.having(CODEX_THREAD_ID="one")
    await codex.text("send", "-t", "coder", "Elsewhere")
    authors = await ana.nodes("messages", "author { handle }", channelId=channel)
    assert authors == [{"author": {"handle": "coder"}}] * 2
    assert "Only" in await codex.error("key", "add", "ana")
