"""Connecting a project's folder, and taking that back."""

import hashlib
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crewline.connect import programs, settings_files, state
from crewline.connect.settings_files import Change, Draft
from crewline.connect.state import Connection
from crewline.host.state import state_folder


def connection_for(program: str, folder: Path) -> Connection:
    name = hashlib.sha256(bytes(folder)).hexdigest()[:16]
    return Connection(state_folder() / "connect" / f"{program}-{name}")


def connection_of_codex(thread_id: str, here: Path) -> Connection | None:
    """The one whose session this is. A subagent has a thread of its own, and goes by its folder."""
    by_session = [
        one
        for one in connection_for("codex", here).neighbours()
        if one.session(thread_id).status_file.exists()
    ]
    by_folder = [connection_for("codex", folder) for folder in (here, *here.parents)]
    return next((one for one in by_session + by_folder if one.settings), None)


@contextmanager
def replacing(connection: Connection) -> Iterator[None]:
    """Takes an earlier connection out of the files, and puts it back if no new one follows."""
    files = [Path(one["file"]) for one in connection.settings.get("changes", [])]
    before = {file: file.read_bytes() for file in files if file.exists()}
    try:
        restore_files(connection)
        yield
    except BaseException:
        for file, content in before.items():
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(content)
        raise


def plan(connection: Connection, program: str, folder: Path, url: str) -> list[Draft]:
    """Writes nothing, so a file that cannot be edited is refused before anything has changed."""
    drafts = programs.SETTINGS[program](folder, connection, url)
    created = [Path(one.change["file"]) for one in drafts if one.change["created"]]
    place = _git(folder, "rev-parse", "--show-prefix", "--git-path", "info/exclude")
    if created and place:
        # These files name paths on this machine, and are of no use to anyone else.
        prefix, exclude = place.splitlines()
        paths = [f"/{prefix}{file.relative_to(folder)}" for file in created]
        patterns = "\n".join(re.sub(r"[][*?\\]", r"\\\g<0>", path) for path in paths)
        paragraph = f"# crewline connect {connection.path.name}\n{patterns}"
        drafts.append(settings_files.with_paragraphs(folder / exclude, [paragraph]))
    return drafts


def install(connection: Connection, drafts: list[Draft], settings: dict[str, str]) -> None:
    # The home folder may itself be a git repository.
    connection.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    (connection.path / ".gitignore").write_text("*\n")
    state.write(connection.headers_file, {"Authorization": f"Bearer {settings['key']}"})
    url, key = shlex.quote(settings["url"]), shlex.quote(settings["key"])
    connection.variables_file.touch(0o600)
    connection.variables_file.write_text(f"export CREWLINE_URL={url} CREWLINE_KEY={key}\n")
    connection.settings = {**settings, "changes": [one.change for one in drafts]}
    state.write(connection.settings_file, connection.settings)
    for draft in drafts:
        draft.write()


def restore_files(connection: Connection) -> None:
    changes: list[Change] = connection.settings.get("changes", [])
    for change in changes:
        settings_files.undo(change)


def forget(connection: Connection) -> None:
    """Its watcher and its waiting hooks end once the settings are gone."""
    connection.settings_file.unlink()
    shutil.rmtree(connection.path, ignore_errors=True)


def seen_by_git(folder: Path, drafts: list[Draft]) -> list[str]:
    """The files of these that `git status` lists."""
    files = [one.change["file"] for one in drafts if Path(one.change["file"]).name != "exclude"]
    listed = _git(folder, "ls-files", "--cached", "--others", "--exclude-standard", "--", *files)
    return listed.splitlines()


def _git(folder: Path, *arguments: str) -> str:
    """Its output, which is empty outside a repository."""
    if not shutil.which("git"):
        return ""
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    return "" if done.returncode else done.stdout
