"""`connect` and `disconnect`, and what they do to a project's files."""

import json
import subprocess
import tomllib

import pytest

from tests.support.clients import refused

CLAUDE = ".claude/settings.local.json"
OWN_FILES = [
    {},
    {CLAUDE: "", ".mcp.json": "{}", ".codex/config.toml": 'model = "x" # no line end'},
    {
        CLAUDE: '\ufeff{\r\n\t"permissions" : {"allow": ["Bash(ls)", "mcp__crewline"]},\r\n'
        '\t"hooks": {\r\n\t\t"Stop": [ ]\r\n\t},\r\n\t"n": 1.50, "é": "\\u00e9"\r\n}',
        ".mcp.json": '{"mcpServers":{"db":{"command":"db"}}}\n\n',
        ".codex/config.toml": '# mine\r\n[mcp_servers.db]\r\ncommand = "db"\r\n',
    },
]


def write_files(project, files):
    for name, text in files.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_bytes(text.encode())


def files_of(project):
    return {path: path.is_file() and path.read_bytes() for path in project.rglob("*")}


def saved_key(shell):
    [file] = shell.home.glob("state/crewline/connect/*/connection.json")
    assert file.stat().st_mode & 0o077 == 0
    return json.loads(file.read_text())["key"]


def git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("files", OWN_FILES)
async def test_every_byte_is_kept_and_disconnect_gives_the_folder_back(shell, project, files):
    git("init", "-q")
    write_files(project, files)
    before, status = files_of(project), git("status", "--short")
    for program in ("claude", "codex", "claude", "CODEX"):
        await shell.text("connect", program)

    for name, text in files.items():
        now = iter((project / name).read_bytes().decode())
        assert all(character in now for character in text)
    settings = json.loads((project / CLAUDE).read_bytes())
    assert settings["permissions"]["allow"].count("mcp__crewline") == 1
    assert len(settings["hooks"]["PermissionRequest"]) == 1
    assert "crewline" in tomllib.loads((project / ".codex/config.toml").read_text())["mcp_servers"]
    assert git("status", "--short") == status
    assert not any(b"clk_" in content for content in files_of(project).values() if content)

    for program in ("claude", "codex"):
        await shell.text("disconnect", program)
    assert files_of(project) == before
    assert "not connected" in await shell.error("disconnect", "claude")


async def test_what_was_added_meanwhile_stays(shell, project):
    for program in ("claude", "codex"):
        await shell.text("connect", program)
    settings = json.loads((project / CLAUDE).read_text())
    settings["permissions"]["allow"].append("Bash(ls)")
    (project / CLAUDE).write_text(json.dumps(settings, indent=4, sort_keys=True))
    file = project / ".codex/config.toml"
    file.write_text(
        file.read_text().replace("\n[[hooks.Stop]]", "\n[tui]\na = 1\n\n[[hooks.Stop]]")
    )
    for program in ("claude", "codex"):
        await shell.text("disconnect", program)
    assert json.loads((project / CLAUDE).read_text()) == {"permissions": {"allow": ["Bash(ls)"]}}
    assert tomllib.loads(file.read_text()) == {"tui": {"a": 1}}


async def test_a_key_added_to_one_of_our_tables_does_not_fall_into_hers(shell, project):
    file = project / ".codex/config.toml"
    file.parent.mkdir()
    file.write_text("[mcp_servers.hers]\ncommand = 'serve'\n")
    await shell.text("connect", "codex")
    file.write_text(file.read_text().replace('"approve"\n', '"approve"\nenabled = false\n'))
    await shell.text("disconnect", "codex")
    assert tomllib.loads(file.read_text()) == {"mcp_servers": {"hers": {"command": "serve"}}}
    assert "# enabled = false" in file.read_text()


@pytest.mark.parametrize(
    ("program", "name", "text", "complaint"),
    [
        ("claude", CLAUDE, '{"a": 1,}', "not valid JSON"),
        ("claude", CLAUDE, '{"hooks": []}', "hooks has an unexpected form"),
        ("claude", ".mcp.json", '{"mcpServers": {"crewline": {}}}', "has its own crewline"),
        ("codex", ".codex/config.toml", "[mcp_servers.crewline]\n", "Cannot add to"),
    ],
)
async def test_a_file_that_cannot_be_edited_changes_nothing(
    ana, shell, project, program, name, text, complaint
):
    write_files(project, {name: text})
    before = files_of(project)
    assert complaint in await shell.error("connect", program)
    assert files_of(project) == before
    assert await ana.nodes("roster", "presence") == []


async def test_the_agent_is_made_once_and_its_key_ends_with_the_connection(server, ana, shell):
    assert (await shell.json("connect", "claude"))["handle"] == "ana-s-shop-claude"
    key = saved_key(shell)
    agent = server.client(key)
    await agent.post(await agent.home(), "I have tokens")
    await shell.text("connect", "claude")
    assert saved_key(shell) == key
    assert "is a user" in await shell.error("connect", "claude", "--agent", "ana")
    await shell.text("disconnect", "claude")
    with refused("UNAUTHENTICATED"):
        await agent.home()
    await shell.text("connect", "claude")
    assert await server.client(saved_key(shell)).home()
    assert len(await ana.nodes("roster", "presence")) == 1


async def test_an_agents_own_key_is_used_and_outlasts_the_connection(scout, shell):
    assert (await shell.of(scout).json("connect", "codex"))["handle"] == "scout"
    assert "is connected in" in await shell.error("connect", "claude", "--agent", "@Scout")
    await shell.text("disconnect", "codex")
    assert await scout.home()


async def test_a_signed_in_user_connects_only_her_own_agents(ana, bo, shell):
    await bo.agent("bos")
    assert await shell.of(ana).error("connect", "codex", "--agent", "bos")
    await shell.of(ana).text("connect", "codex", "--agent", "coder")
    assert await ana.nodes("roster", "agent { handle }") == [{"agent": {"handle": "coder"}}]


async def test_a_server_added_by_hand_is_refused(shell, project):
    own = {"projects": {str(project): {"mcpServers": {"crewline": {"type": "http"}}}}}
    files = {".claude.json": json.dumps(own), ".codex/config.toml": "[mcp_servers.crewline]"}
    write_files(shell.home, files)
    for program in ("claude", "codex"):
        assert f"`{program} mcp remove crewline`" in await shell.error("connect", program)
    assert files_of(project) == {}


async def test_a_renamed_agent_stays_the_one_that_is_connected(shell, project):
    await shell.text("connect", "claude", "--agent", "first")
    key = saved_key(shell)
    await shell.text("agent", "rename", "first", "second")
    await shell.text("agent", "add", "first")
    assert (await shell.json("connect", "claude"))["handle"] == "second"
    assert saved_key(shell) == key
    await shell.text("agent", "rename", "second", "third")
    assert "agent retire third" in await shell.text("disconnect", "claude")
