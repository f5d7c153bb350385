"""What Claude Code and Codex need in a project's settings."""

import json
import os
import shlex
import tomllib
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from crewline.connect.settings_files import Draft, Entry, with_entries, with_paragraphs
from crewline.connect.state import Connection, module_command
from crewline.core.errors import wrong_state

# Claude Code keeps a hook's time limit in 32 bits of milliseconds, so this is near the longest.
WAIT_SECONDS = 23 * 24 * 3600
_SHARED_EVENTS = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"]
_SHARED_EVENTS += ["Interrupt", "SessionEnd", "PermissionRequest"]
_BECOMES_IDLE = ["SessionStart", "Stop", "StopFailure", "Interrupt"]


def claude(folder: Path, connection: Connection, url: str) -> list[Draft]:
    personal = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"
    _refuse_own_server("claude", personal, json.loads, ["projects", str(folder), "mcpServers"])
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
    personal = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    if personal != folder / ".codex" / "config.toml":
        _refuse_own_server("codex", personal, tomllib.loads, ["mcp_servers"])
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


def _refuse_own_server(
    program: str, file: Path, parse: Callable[[str], Any], keys: list[str]
) -> None:
    """With one that `mcp add` has made, the agent's tools would act under that one's key."""
    with suppress(OSError, ValueError, LookupError):
        if "crewline" in reduce(getitem, keys, parse(file.read_text())):
            raise wrong_state(
                f"{file} already has an MCP server named crewline, whose key would be used."
                f" Run `{program} mcp remove crewline` first."
            )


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
