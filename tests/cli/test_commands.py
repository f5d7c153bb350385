import json
import sys

import typer

from crewline.cli.main import app
from tests.support.processes import run

HEAVY = {
    "asyncio",
    "asyncpg",
    "graphql",
    "mcp",
    "pydantic",
    "starlette",
    "strawberry",
    "websockets",
}


def leaves(command, path=()):
    if not hasattr(command, "commands"):
        yield path, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from leaves(inner, (*path, name))


def test_every_command_explains_itself_and_prints_json():
    for path, command in leaves(typer.main.get_command(app)):
        assert command.help, path
        assert all(parameter.help for parameter in command.params), path
        has_json = any("--json" in parameter.opts for parameter in command.params)
        assert has_json or path[0] in ("serve", "demo", "backup", "restore"), path


async def test_short_commands_load_nothing_heavy():
    script = """if True:
        import sys, typer, crewline.cli.main
        list(typer.main.get_command(crewline.cli.main.app).commands.values())
        print(*sys.modules)"""
    loaded = await run(sys.executable, "-c", script)
    assert "crewline.cli.messages.sending" in loaded.stdout
    assert not HEAVY & set(loaded.stdout.split())


async def test_doctor_proves_a_wake_and_leaves_no_agent_behind(ana, scout, terminal):
    for account in (ana, scout, scout):
        report = await terminal.of(account).json("doctor")
        assert [one["check"] for one in report["checks"] if one["ok"]] == [
            *("credential", "mcp", "websocket", "wake")
        ]
    assert await terminal.of(ana).text("roster") == "@scout  idle\n"
    assert await ana.nodes("channels", "name") == [{"name": "doctor"}, {"name": "scout"}]
    assert await ana.nodes("inbox", "id") == []


async def test_doctor_names_what_fails(ana, scout, terminal):
    await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
    result = await terminal.of(scout).run("doctor", "--json")
    wake = json.loads(result.stdout)["checks"][-1]
    assert (result.exit_code, wake["ok"]) == (1, False)
    assert "paused" in wake["detail"]
