"""What every hook runs: `python -m crewline.connect.hook CONNECTION [wake]`, with JSON as input.

It runs for each prompt and tool call, so only an edit or a permission request may load the client.
Printing nothing, or failing, leaves every decision to the terminal.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

from crewline.connect import state
from crewline.connect.state import Connection, Session

Event = dict[str, Any]

WAKES_CLAUDE = 2  # the exit code
WATCHER_CHECK_SECONDS = 10
BUSY_WITHIN_SECONDS = 2  # how long after a prompt its session may still look idle
THINKING = "Thinking"
PAUSED = "Your owner has paused you in Crewline. Use no more tools, and end your turn."
_WAITING_TOOLS = {"mcp__crewline__wait_for_answer", "mcp__crewline__inbox"}
_EDITING_TOOLS = {"Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch"}
_TURN_ENDINGS = {"Stop", "StopFailure", "Interrupt"}
_NOT_TYPED = (state.RELAYED, "<task-notification>")  # by how a prompt starts


def main(path: str, mode: str = "") -> int:
    connection = Connection(Path(path))
    event = json.load(sys.stdin.buffer)
    # `crewline run` and `listen` do all this themselves.
    if not connection.settings or os.environ.get("CREWLINE_HOSTED") or _is_anothers(connection):
        return 0
    session = connection.session(event["session_id"])
    if mode == "wake":
        return _wait_to_wake(connection, session)
    _record(session, event)
    connection.ensure_watcher()
    if output := _respond(connection, session, event):
        name = {"hookEventName": event["hook_event_name"]}
        print(json.dumps({"hookSpecificOutput": name | output}))
    return 0


def _record(session: Session, event: Event) -> None:
    name, before = event["hook_event_name"], session.status
    activity, is_busy = before.get("activity"), before.get("busy", False)
    is_main = not event.get("agent_id")  # a subagent may go on while its session is idle
    if name == "UserPromptSubmit" and is_main:
        activity, is_busy = THINKING, True
        turn = state.read(session.turn_file)
        if turn and turn["mark"] in event["prompt"]:
            session.turn_started.touch()
        elif not event["prompt"].lstrip().startswith(_NOT_TYPED):
            state.write(session.typed_at, time.time())
    elif name == "PreToolUse" and (is_busy or is_main):
        activity, is_busy = _activity(event), True
    elif name.startswith("PostToolUse"):
        activity = THINKING if is_busy else None
        _close_prompts(session, event)
    elif (name in _TURN_ENDINGS and is_main) or name == "SessionEnd":
        activity, is_busy = None, False
        _close_prompts(session, event)
        if name != "SessionEnd" and session.turn_started.exists():
            _end_turn(session, event)
        session.typed_at.unlink(missing_ok=True)
        session.was_paused.unlink(missing_ok=True)
    elif name == "SessionStart" and event.get("source") != "compact":
        activity, is_busy = None, False
    status = {"id": event["session_id"], "activity": activity, "busy": is_busy, "at": time.time()}
    if name != "SessionEnd":
        status |= {"pid": os.getppid(), "wakeable": not _is_headless_claude()}
    state.write(session.status_file, status | _program_files())


def _respond(connection: Connection, session: Session, event: Event) -> Event | None:
    name = event["hook_event_name"]
    if name == "SessionStart":
        _set_shell_variables(connection)
    if name == "PreToolUse":
        return _before_tool(connection, session, event)
    if name.startswith("PostToolUse") and (notes := sorted(session.notes.glob("[!.]*"))):
        words = "\n\n".join(state.read(note) for note in notes)
        for note in notes:
            note.unlink(missing_ok=True)
        return {"additionalContext": words}
    if name != "PermissionRequest":
        return None
    from crewline.connect import permissions

    has_dialog = connection.settings["program"] == "claude" and not (
        _is_headless_claude() or event.get("agent_id")
    )
    decision = permissions.decide(connection, session, event, has_dialog)
    return decision and {"decision": decision}


def _set_shell_variables(connection: Connection) -> None:
    """So that `crewline` in Claude Code's shell acts as the agent, and not as its owner."""
    import shlex

    if script := os.environ.get("CLAUDE_ENV_FILE"):
        file = shlex.quote(str(connection.variables_file))
        with Path(script).open("a") as lines:
            print(f"if [ -f {file} ]; then . {file}; fi", file=lines)


def _before_tool(connection: Connection, session: Session, event: Event) -> Event | None:
    if _is_stopped_by_pause(connection, session):
        session.was_paused.touch()
        return {"permissionDecision": "deny", "permissionDecisionReason": PAUSED}
    if event["tool_name"] in _EDITING_TOOLS:
        from crewline.connect import leases

        # Any other output would reach the model only with the result, after the edit.
        if warning := leases.warning_for(connection, session, event):
            return {"permissionDecision": "deny", "permissionDecisionReason": warning}
    if event["tool_name"] == "request_user_input":
        connection.start("codex_server", event["session_id"])
    return None


def _is_stopped_by_pause(connection: Connection, session: Session) -> bool:
    """What she types at the terminal after pausing it is meant to run."""
    paused_at = state.read(connection.paused_at)
    return bool(paused_at and paused_at > (state.read(session.typed_at) or 0))


def _activity(event: Event) -> str | None:
    """Others see it, so it leaves out commands, which may hold secrets."""
    tool, given = event["tool_name"], event["tool_input"]
    if tool in _WAITING_TOOLS:
        return None
    given = given if isinstance(given, dict) else {}
    detail = given.get("description") or Path(str(given.get("file_path", ""))).name
    return f"{tool}: {detail}" if detail else str(tool)


def _close_prompts(session: Session, event: Event) -> None:
    """A prompt is over once its tool has run, or its turn has ended."""
    for file in session.prompts.glob("[!.]*"):
        prompt = state.read(file)
        if prompt and prompt["agent"] == event.get("agent_id") and _is_about(prompt, event):
            file.unlink(missing_ok=True)


def _is_about(prompt: Event, event: Event) -> bool:
    if "tool_name" not in event:
        return True
    asked, used = prompt["input"], event["tool_input"]
    # An answer at the terminal may add to the input, or amend an edit.
    keys = ("command", "file_path", "questions")
    if isinstance(asked, dict) and (key := next((one for one in keys if one in asked), None)):
        asked, used = asked[key], used.get(key) if isinstance(used, dict) else None
    return bool((prompt["tool"], asked) == (event["tool_name"], used))


def _end_turn(session: Session, event: Event) -> None:
    if session.turn_ended.exists():
        return
    ending = {"event": event["hook_event_name"], "error": event.get("error")}
    if session.was_paused.exists():
        ending["event"] = "Paused"
    elif not _was_joined(session):
        ending["text"] = event.get("last_assistant_message")
    elif ending["event"] == "Stop":  # its last message answers her, and may be private
        ending["event"] = "Joined"
    state.write(session.turn_ended, ending)


def _was_joined(session: Session) -> bool:
    """Also if she began to type just as it was being woken.

    An older prompt was of a turn that she interrupted, which no hook of Claude Code's reports.
    """
    typed_at, turn = state.read(session.typed_at), state.read(session.turn_file)
    return bool(typed_at and turn and typed_at > turn["at"] - BUSY_WITHIN_SECONDS)


def _wait_to_wake(connection: Connection, session: Session) -> int:
    """Claude Code runs this in the background, and starts a turn with what it writes."""
    if _is_headless_claude():  # it would wait for this hook before it exits
        return 0
    parent, checked = os.getppid(), time.monotonic()
    session.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    with state.locked(session.path / "wake.lock") as is_first:
        while is_first and os.getppid() == parent and connection.settings_file.exists():
            if text := state.read(session.wake_file):
                session.wake_file.unlink(missing_ok=True)
                sys.stderr.buffer.write(text.encode())
                return WAKES_CLAUDE
            if not session.path.exists():
                break
            if time.monotonic() > checked + WATCHER_CHECK_SECONDS and session.is_open:
                connection.ensure_watcher()
                checked = time.monotonic()
            time.sleep(0.25)
    return 0


def _is_headless_claude() -> bool:
    is_claude = "CLAUDE_PROJECT_DIR" in os.environ
    return is_claude and os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


def _is_anothers(connection: Connection) -> bool:
    """A session also runs the hooks of folders above its own, which may have other agents."""
    here = Path(os.environ.get("CLAUDE_PROJECT_DIR") or Path.cwd()).resolve()
    if str(here) == connection.settings["folder"]:
        return False
    others = [one.settings for one in connection.neighbours()]
    folders = {one["folder"] for one in others if one["program"] == connection.settings["program"]}
    nearest = next((one for one in map(str, [here, *here.parents]) if one in folders), None)
    return nearest not in (None, connection.settings["folder"])


def _program_files() -> dict[str, str]:
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    return {
        "claude_file": str(claude / "sessions" / f"{os.getppid()}.json"),
        "codex_home": os.environ.get("CODEX_HOME") or str(Path.home() / ".codex"),
    }


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
