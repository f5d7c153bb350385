"""The real Claude Code and Codex under `crewline run`, against a scripted model."""

import psutil
import pytest

from tests.host.steps import answer, last_said, next_ask
from tests.support.agent_programs import agent_environment
from tests.support.listeners import running
from tests.support.scripted_model import Call, Run, ScriptedModel

WHOAMI = {
    "claude": Call("mcp__crewline__whoami", {}),
    "codex": Call("whoami", {}, namespace="mcp__crewline"),
}


@pytest.mark.parametrize("name", ["claude", "codex"])
async def test_a_command_waits_for_her_across_restarts(server, ana, scout, tmp_path, name):
    ops, folder = await ana.channel("ops", scout), tmp_path / "project"
    async with ScriptedModel() as model:
        env = agent_environment(tmp_path / "home", model)
        async with running(scout, folder, agent=[name], env=env) as host:
            await host.reports("listening")
            model.will(WHOAMI[name], Run("touch refused"), "I will leave it.")
            await ana.post(ops, "@scout make the first file")
            ask = await next_ask(ana)
            assert "touch refused" in ask["message"]["text"]
            assert model.was_told("make the first file") and model.was_told('"owner":"ana"')
            assert ask["questions"][0]["text"] == "May I run this command?"
            listed = [one.info["cmdline"] for one in psutil.process_iter(["cmdline"])]
            assert not any(scout.token in " ".join(line or ()) for line in listed)
            await answer(ana, ask, "Refuses it.", "Not that one.")
            await host.reports("handled")
            assert not (folder / "refused").exists()
            assert model.was_told("Not that one.")
            assert (await last_said(scout, ops)).endswith("I will leave it.")

        model.will(Run("touch allowed"), "The file is there.")
        async with running(scout, folder, "--once", agent=[name], env=env) as host:
            await host.reports("listening")
            await ana.post(ops, "@scout make the second")
            ask = await next_ask(ana)
            assert model.was_told("make the first file")
            await server.restart()
            assert not (folder / "allowed").exists()
            await answer(ana, ask, "Allows it this time.")
            assert await host.status() == 0
    assert (folder / "allowed").exists()
    assert (await last_said(scout, ops)).endswith("The file is there.")
    assert await scout.nodes("inbox", "id") == []
