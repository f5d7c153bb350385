"""What Claude Code and Codex need in a project's settings."""

import json
import shlex
from pathlib import Path

from crewline.connect.settings_files import Draft, Entry, with_entries, with_paragraphs
from crewline.connect.state import Connection, module_command

# Claude Code keeps a hook's time limit in 32 bits of milliseconds, so this is near the longest.
WAIT_SECONDS = 23 * 24 * 3600
_SHARED_EVENTS = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"]
_SHARED_EVENTS += ["Interrupt", "SessionEnd", "PermissionRequest"]
_BECOMES_IDLE = ["SessionStart", "Stop", "StopFailure", "Interrupt"]


def claude(folder: Path, connection: Connection, url: str) -> list[Draft]:
    server = {"type": "http", "url": f"{url}/mcp", "headersHelper": _print_headers(connection)}
    waking = _hook(connection, "wake") | {"asyncRewake": True, "timeout": WAIT_SECONDS}
    events = [*_SHARED_EVENTS, "PostToolUseFailure", "StopFailure"]
    entries = [
        Entry(["enabledMcpjsonServers"], "crewline"),
        Entry(["permissions", "allow"], "mcp__crewline"),
        *(Entry(["hooks", one], {"hooks": [_hook_for(connection, one)]}) for one in events),
        *(Entry(["hooks", one], {"hooks": [waking]}) for one in _BECOMES_IDLE),
    ]
    return [
        with_entries(folder / ".mcp.json", [Entry(["mcpServers"], server, "crewline")]),
        with_entries(folder / ".claude" / "settings.local.json", entries),
    ]


def codex(folder: Path, connection: Connection, url: str) -> list[Draft]:
    server = {
        "url": f"{url}/mcp",
        "http_headers_helper": _print_headers(connection),
        "default_tools_approval_mode": "approve",
    }
    tables = [f"[mcp_servers.crewline]\n{_toml(server)}"]
    tables += [
        f"[[hooks.{event}]]\n[[hooks.{event}.hooks]]\n{_toml(_hook_for(connection, event))}"
        for event in _SHARED_EVENTS
    ]
    return [with_paragraphs(folder / ".codex" / "config.toml", tables)]


SETTINGS = {"claude": claude, "codex": codex}
TITLES = {"claude": "Claude Code", "codex": "Codex"}


def _hook_for(connection: Connection, event: str) -> dict[str, object]:
    if event != "PermissionRequest":
        return _hook(connection)
    return _hook(connection) | {"timeout": WAIT_SECONDS, "statusMessage": "Asking in Crewline"}


def _hook(connection: Connection, *arguments: str) -> dict[str, object]:
    # With exec, the hook's parent is the coding agent, whose end ends the session.
    command = shlex.join([*module_command("hook"), str(connection.path), *arguments])
    return {"type": "command", "command": f"exec {command}"}


def _print_headers(connection: Connection) -> str:
    return shlex.join(["cat", str(connection.headers_file)])


def _toml(table: dict[str, object] | dict[str, str]) -> str:
    return "\n".join(f"{key} = {json.dumps(one, ensure_ascii=False)}" for key, one in table.items())
