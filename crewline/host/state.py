"""What a host keeps on its machine, for after a restart."""

import hashlib
import json
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from crewline.client.drafts import new_key
from crewline.core.errors import invalid, wrong_state
from crewline.server.data_folder import try_lock


class State:
    """`journal` lists the items that are handled but not yet acknowledged."""

    def __init__(self, journal: IO[str], notes: Path) -> None:
        self._journal = journal
        self._path = notes
        try:
            self._notes: dict[str, Any] = json.loads(notes.read_text())
        except (FileNotFoundError, ValueError):
            self._notes = {}
            self.note(secret=new_key())

    @property
    def host_id(self) -> str:
        """The same after a restart, which so takes the lease at once, but not on a copied disk."""
        return hashlib.sha256(f"{socket.gethostname()} {self.get('secret')}".encode()).hexdigest()

    def get(self, name: str) -> Any:
        return self._notes.get(name)

    def note(self, **changes: Any) -> None:
        self._notes |= changes
        draft = self._path.with_suffix(".new")
        draft.write_text(json.dumps(self._notes))
        draft.replace(self._path)

    def handled(self) -> list[str]:
        self._journal.seek(0)
        return self._journal.read().split()

    def record_handled(self, ids: list[str]) -> None:
        print(*ids, file=self._journal, flush=True)

    def forget_handled(self) -> None:
        self._journal.truncate(0)


def state_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "crewline"


@contextmanager
def locked_state(key: str) -> Iterator[State]:
    path = state_folder() / f"listen-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
    with ExitStack() as stack:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            journal = stack.enter_context(path.open("a+"))
        except OSError as error:
            raise invalid(
                f"Cannot write {path}: {error.strerror}. Set XDG_STATE_HOME to a writable folder."
            ) from None
        if not try_lock(journal):
            raise wrong_state(
                "Another `crewline listen` or `run` has this key, and both would handle every item."
            )
        yield State(journal, path.with_suffix(".json"))
