"""The git checkout that a path is in, which gives a lease its scope."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Checkout:
    top: Path
    scope: str

    def staged(self) -> list[str]:
        """The files that a commit would change now. A rename counts under both names."""
        listed = _git(self.top, "diff", "--cached", "--name-only", "--no-renames", "-z")
        return list(filter(None, listed.split("\0")))


def checkout_at(folder: Path) -> Checkout | None:
    """Its scope is the same in each clone and worktree: the name of `origin`, or of its folder."""
    folder = next(one for one in (folder, *folder.parents) if one.is_dir())
    found = _git(folder, "rev-parse", "--show-toplevel", "--git-common-dir").splitlines()
    if len(found) != 2:
        return None
    origin = _git(folder, "config", "remote.origin.url").strip()
    address = (origin or (folder / found[1]).resolve().as_posix()).rstrip("/")
    name = re.split(r"[/:\\]", address.removesuffix(".git").rstrip("/"))[-1]
    return Checkout(Path(found[0]).resolve(), os.environ.get("CREWLINE_SCOPE") or name)


def unquoted(path: str) -> str:
    """Git prints a path that has unusual characters as a quoted C string."""
    if not re.fullmatch(r'"(?:[^"\\]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})*"', path):
        return path
    return path[1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")


def _git(folder: Path, *arguments: str) -> str:
    """Empty if git is missing, or fails."""
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False)
    except FileNotFoundError:
        return ""
    return done.stdout.decode(errors="replace") if done.returncode == 0 else ""
