"""Stops a session once for each lease of another's that it is about to edit a file under."""

import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from crewline.client.types import LeaseConflict
from crewline.connect import state
from crewline.connect.relay import client_of
from crewline.connect.state import Connection, Session
from crewline.core.errors import Refusal
from crewline.host import leased_files

_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)", re.MULTILINE)


def warning_for(connection: Connection, session: Session, event: dict[str, Any]) -> str | None:
    given = event["tool_input"]
    paths = [given[name] for name in ("file_path", "notebook_path") if name in given]
    paths += _PATCHED_FILE.findall(given.get("command", ""))
    scopes = leased_files.by_scope(paths, Path(event["cwd"]))
    found: list[LeaseConflict] = []

    def look() -> None:
        with suppress(Refusal), client_of(connection, retry_for=0) as client:
            for scope, files in scopes.items():
                found.extend(client.leases.conflicts(scope, files))

    (looking := threading.Thread(target=look, daemon=True)).start()
    looking.join(leased_files.CHECK_SECONDS)
    # A subagent has a context of its own, so it is warned on its own.
    file = session.path / f"leases-{event.get('agent_id') or 'main'}"
    warned_of = state.read(file) or []
    if not (news := [one for one in found if one["lease"]["id"] not in warned_of]):
        return None
    state.write(file, warned_of + [one["lease"]["id"] for one in news])
    return leased_files.warning(news)
