"""The files through which hooks and the watcher work together. Every hook loads this module."""

import fcntl
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

RELAYED = "[Crewline]"  # starts a prompt that passes on the owner's words about an ask


class Connection:
    """A project's folder, one program and its agent. The files are outside the project."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings_file = path / "connection.json"
        self.headers_file = path / "headers.json"
        self.variables_file = path / "variables.sh"
        self.watcher_lock = path / "watcher.lock"
        self.paused_at = path / "paused-at"  # there while its owner has the agent paused
        self.log_file = path / "log"
        self.asks = path / "asks"  # a file for each relayed ask, locked while its prompt is open
        self.settings: dict[str, Any] = read(self.settings_file) or {}

    def open_asks(self) -> list[Path]:
        return list(self.asks.glob("[!.]*"))

    def session(self, session_id: str) -> "Session":
        return Session(self.path / "sessions" / session_id.encode().hex()[:200])

    def sessions(self) -> list["Session"]:
        return [Session(file.parent) for file in self.path.glob("sessions/*/status")]

    def neighbours(self) -> list["Connection"]:
        """All of this OS user's connections."""
        return [one for path in self.path.parent.glob("*") if (one := Connection(path)).settings]

    def ensure_watcher(self) -> None:
        with locked(self.watcher_lock) as is_unwatched:
            pass
        if is_unwatched:
            self.start("watcher")

    def start(self, module: str, *arguments: str) -> None:
        """Runs a module of this package in a process that outlives the hook."""
        import subprocess

        with self.log_file.open("a") as log:
            subprocess.Popen(
                [*module_command(module), str(self.path), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                start_new_session=True,
            )


class Session:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.status_file = path / "status"
        self.prompts = path / "prompts"  # a file for each open prompt; removing it withdraws it
        self.notes = (
            path / "notes"
        )  # the owner's words beside an approval, until the model has them
        self.wake_file = path / "wake"  # the text to wake Claude Code with
        self.turn_file = path / "turn"  # the inbox items that it was woken for
        self.turn_started = path / "turn-started"
        self.typed_at = path / "typed-at"  # when the owner last typed into the present turn
        self.was_paused = path / "was-paused"  # a pause has stopped a tool of the present turn
        self.turn_ended = path / "turn-ended"

    @property
    def status(self) -> dict[str, Any]:
        return read(self.status_file) or {}

    @property
    def claude_status(self) -> str | None:
        """Claude Code's own word: idle, busy or waiting. No hook tells of some of its changes."""
        try:
            return str(read(Path(self.status["claude_file"]))["status"])
        except (LookupError, TypeError, ValueError):
            return None

    @property
    def is_busy(self) -> bool:
        return bool(self.status.get("busy")) and self.claude_status != "idle"

    @property
    def is_open(self) -> bool:
        try:
            os.kill(self.status["pid"], 0)
        except (KeyError, OSError):
            return False
        return True


def module_command(module: str) -> list[str]:
    # With -P, the project's own files cannot stand in for the modules that this imports.
    return [sys.executable, "-P", "-m", f"crewline.connect.{module}"]


def read(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None


def write(file: Path, value: object) -> None:
    """Atomically, and for this OS user alone."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    draft.touch(0o600)
    draft.write_text(json.dumps(value))
    draft.replace(file)


@contextmanager
def locked(file: Path) -> Iterator[bool]:
    """Holds the file's lock, or gives False if another has it. A process's end frees it."""
    with file.open("a") as held:
        try:
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        except BlockingIOError:
            is_ours = False
        yield is_ours
