"""A connected Codex, with a stand-in for its background server."""

import asyncio
import json
import tempfile
import tomllib
from pathlib import Path

from websockets.asyncio.server import unix_serve

from tests.connect.steps import home_of, said
from tests.connect.test_hooks import Hooks
from tests.support.talk import reasons
from tests.support.waiting import PATIENCE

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
