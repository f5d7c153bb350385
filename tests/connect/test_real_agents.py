"""The real Claude Code and Codex at a terminal, connected, and against a scripted model."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest

from tests.connect import screens
from tests.connect.steps import choose, home_of, next_ask, said, shown_as, withdrawn
from tests.support.agent_programs import MADE_UP_KEY, agent_environment
from tests.support.scripted_model import Call, Run, ScriptedModel
from tests.support.waiting import eventually


@asynccontextmanager
async def claude(project, home, environment, model):
    settings = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [MADE_UP_KEY[-20:]]},
        "projects": {str(project): {"hasTrustDialogAccepted": True}},
    }
    (home / ".claude.json").write_text(json.dumps(settings))
    async with screens.running("claude --permission-mode default", project, environment) as screen:
        yield screen


@asynccontextmanager
async def codex(project, home, environment, model):
    """The test starts the background server, so that it can also stop it."""
    file = home / ".codex" / "config.toml"
    file.write_text(
        "features.daemon_auto_start = false\nfeatures.daemon_updates = false\n"
        "features.default_mode_request_user_input = true\n"
        f'{file.read_text()}\n[projects."{project}"]\ntrust_level = "trusted"\n'
    )

    async def listening():
        return (home / ".codex/app-server-control/app-server-control.sock").exists()

    async with screens.running("codex app-server --listen unix://", home, environment):
        await eventually(listening)
        async with screens.running("codex", project, environment) as screen:
            await screen.shows("Trust all")
            await screen.select("2")
            await screen.shows("Trust all", present=False)
            model.will("Hello.")
            await screen.submit("Good evening")
            await screen.shows("Hello.")
            yield screen


PROGRAMS = {
    "claude": (claude, "Do you want to proceed?", Call("mcp__crewline__send", {"text": "On it."})),
    "codex": (codex, "Would you like to run", Call("send", {"text": "On it."}, "mcp__crewline")),
}
COLOURS = [{"label": "Red", "description": "Warm"}, {"label": "Teal", "description": "Cool"}]
QUESTION = {"question": "Which colour?", "header": "Colour", "options": COLOURS}
ASKING = {
    "claude": Call("AskUserQuestion", {"questions": [QUESTION | {"multiSelect": False}]}),
    "codex": Call("request_user_input", {"questions": [QUESTION | {"id": "colour"}]}),
}


@pytest.mark.parametrize("program", PROGRAMS)
async def test_a_connected_agent_is_woken_held_refused_and_allowed(
    program, server, ana, shell, project, tmp_path
):
    start, dialog, sending = PROGRAMS[program]
    await shell.text("connect", program, "--agent", "coder")
    channel = await home_of(ana)
    async with ScriptedModel() as model:
        home = tmp_path / "own"
        environment = agent_environment(home, model)
        async with start(project, home, environment, model) as screen:
            await shown_as(ana, "IDLE")
            model.will(sending, Run("touch refused"))
            await ana.post(channel, "Please tidy up")
            ask = await next_ask(ana)
            assert model.was_told("Please tidy up")
            assert "touch refused" in ask["message"]["text"]
            await said(ana, channel, "On it.")
            await screen.shows(dialog)
            await shown_as(ana, "WAITING")
            await choose(ana, ask, "Refuse", "Use the other name")

            model.will(Run("crewline whoami > allowed"))
            ask = await next_ask(ana)
            assert model.was_told("Use the other name")
            await server.restart()
            assert not (project / "allowed").exists()
            await choose(ana, ask, "Allow", "Only this once")

            model.will(ASKING[program])
            ask = await next_ask(ana)
            assert model.was_told("Only this once")
            assert ask["questions"][0]["text"] == "Which colour?"
            await choose(ana, ask, "Teal", "but darker")

            # She answers at the terminal. The ask is withdrawn while the command still runs.
            model.will(Run("touch typed; until test -e done; do sleep 0.1; done"))
            ask = await next_ask(ana)
            assert model.was_told("but darker")
            await screen.shows(dialog)
            await asyncio.sleep(0.5)  # a dialog ignores keys that come at once
            await screen.press("Enter")
            await withdrawn(ana, ask)
            (project / "done").touch()

            model.will("All tidy.")
            await said(ana, channel, "All tidy.")
            await shown_as(ana, "IDLE")
            model.will("You are welcome.")
            await ana.post(channel, "Thanks")
            await said(ana, channel, "You are welcome.")

            # She types into a turn that a message has started.
            model.will(Run("touch joined"))
            await ana.post(channel, "One more")
            await screen.shows("touch joined")
            await choose(ana, await next_ask(ana), "Allow")
            await eventually(lambda: asyncio.to_thread((project / "joined").exists))
            await screen.shows(dialog, present=False)
            await screen.submit("What is in my diary?")
            model.will(sending, "A private answer.")
            await said(ana, channel, "stays at the terminal")
            assert "A private answer." not in await ana.texts(channel)
    made = {one.name for one in project.iterdir()} & {"refused", "allowed", "typed"}
    assert made == {"allowed", "typed"}
    assert program == "codex" or "@coder, an agent" in (project / "allowed").read_text()
