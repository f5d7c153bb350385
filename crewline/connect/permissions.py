"""The decision of a PermissionRequest hook."""

import os
import signal
import sys
import time
from pathlib import Path
from typing import Any

from crewline.connect import prompts, state
from crewline.connect.relay import Relay
from crewline.connect.state import Connection, Session
from crewline.core.errors import Refusal

# Between two dialogs, Claude Code may be busy for a moment.
DIALOG_GAP_SECONDS = 1


class _OpenPrompt:
    """After a yes at the terminal, Claude Code leaves the hook running. Only its status tells."""

    def __init__(self, session: Session, file: Path, has_dialog: bool) -> None:
        self._session = session
        self._file = file
        self._has_dialog = has_dialog
        self._parent = os.getppid()
        self._has_seen_dialog = False

    def is_open(self) -> bool:
        """Once its dialog has gone, this waits to see whether that was only a gap."""
        give_up_at = time.monotonic() + DIALOG_GAP_SECONDS
        while self._has_seen_dialog and not self._shows_dialog():
            if time.monotonic() > give_up_at:
                return False
            time.sleep(0.05)
        self._has_seen_dialog = self._has_seen_dialog or self._shows_dialog()
        return self._file.exists() and os.getppid() == self._parent

    def _shows_dialog(self) -> bool:
        return self._has_dialog and self._session.claude_status == "waiting"


def decide(
    connection: Connection, session: Session, event: dict[str, Any], has_dialog: bool
) -> dict[str, Any] | None:
    """None leaves it to the terminal."""
    tool, given = event["tool_name"], event["tool_input"]
    if connection.settings["program"] == "codex" and not event.get("agent_id"):
        from crewline.connect import codex_server

        if tool.startswith(codex_server.RELAYED_TOOLS) and codex_server.has_session(session):
            connection.start("codex_server", event["session_id"])
            return None
    is_question = tool == "AskUserQuestion"
    if is_question:
        prompt = prompts.own_questions(given["questions"])
    else:
        prompt = prompts.tool_call(tool, given, event["cwd"])

    file = session.prompts / str(os.getpid())
    state.write(file, {"tool": tool, "input": given, "agent": event.get("agent_id")})
    signal.signal(signal.SIGTERM, lambda *_: file.unlink(missing_ok=True))
    try:
        relay = Relay(connection, prompt, has_dialog)
        outcome = relay.wait(_OpenPrompt(session, file, has_dialog).is_open)
    except Refusal as refusal:
        print(f"crewline: Not asked in Crewline. {refusal.message}", file=sys.stderr)
        return None
    finally:
        file.unlink(missing_ok=True)
    if outcome is None:
        return None

    if is_question and outcome.state == "ANSWERED":
        texts = [one["question"] for one in given["questions"]]
        answers = dict(zip(texts, map(", ".join, prompts.answers(outcome)), strict=True))
        return {"behavior": "allow", "updatedInput": given | {"answers": answers}}
    if is_question:
        return {"behavior": "deny", "message": prompts.answers(outcome)[0][0]}
    verdict = prompts.verdict(outcome)
    if not verdict.allows:
        return {"behavior": "deny", "message": verdict.words}
    if verdict.words:  # an approval has no place for them, so they follow the tool's result
        state.write(session.notes / outcome.ask["id"], verdict.words)
    # Claude Code takes the approval of a plan only together with its input.
    return {"behavior": "allow"} | ({"updatedInput": given} if tool == "ExitPlanMode" else {})
