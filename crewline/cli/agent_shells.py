"""Keeps a coding agent that has no key from approving in its owner's name by accident."""

import os
import sys

from crewline.cli.connection import CommandClient
from crewline.core.errors import denied

# What each program sets for the commands that its model runs.
MARKERS = {
    "CLAUDE_CODE_CHILD_SESSION": "Claude Code",
    "CLAUDECODE": "Claude Code",
    "CODEX_THREAD_ID": "Codex",
    "CODEX_CI": "Codex",
    "CODEX_SANDBOX": "Codex",
    "CODEX_SANDBOX_NETWORK_DISABLED": "Codex",
}


def coding_agent_as_person(client: CommandClient) -> str | None:
    """The coding agent that is using a person's saved sign-in or the local socket, if one is."""
    found = [name for name in MARKERS if os.environ.get(name)]
    # Claude Code's editor extensions set this one in the terminals where people type, too.
    if not found or (found == ["CLAUDECODE"] and sys.stdin and sys.stdin.isatty()):
        return None
    if not client.local and (
        "CREWLINE_KEY" in os.environ or client.accounts.me()["account"]["kind"] == "AGENT"
    ):
        return None
    return MARKERS[found[0]]


def require_person(client: CommandClient, action: str) -> None:
    if program := coding_agent_as_person(client):
        credential = "the local socket" if client.local else "a person's saved sign-in"
        raise denied(
            f"{program} started this shell, so it may not {action} with {credential}."
            " An agent acts with its own CREWLINE_KEY, and leaves this decision to its owner."
            " A person uses the web app, or a terminal of their own."
        )
