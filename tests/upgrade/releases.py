"""Released versions of Crewline, run from this repository's history."""

import os
import subprocess
import tarfile
from io import BytesIO

import pytest
from graphql import build_schema

from tests.support.manual import ROOT
from tests.support.processes import CREWLINE, ServerProcess, environment, run

# One line a release: its commit, and the Alembic revision that it stores.
RELEASES = {
    "8f2b2ee": "0002",
}


class Release:
    """Its own code, with today's dependencies."""

    def __init__(self, commit, folder):
        self.revision = RELEASES[commit]
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
        if archive.returncode:
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up(f"This needs a clone with the commit {commit}: {archive.stderr.decode()}")
        with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
            files.extraction_filter = getattr(tarfile, "data_filter", None)  # from Python 3.11.4
            files.extractall(folder)
        self.schema = build_schema((folder / "schema/schema.graphql").read_text())
        self.prefix = ("env", f"PYTHONPATH={folder}")

    def server(self, data_dir, **settings):
        return ServerProcess(data_dir, prefix=self.prefix, **settings)


class Shell:
    """Runs `crewline` as a process: a release's, or else today's."""

    def __init__(self, home, release=None):
        self.home = home
        self.command = (*(release.prefix if release else ()), CREWLINE)

    def environment(self, **settings):
        folders = {"HOME": "", "XDG_CONFIG_HOME": ".config", "XDG_STATE_HOME": ".local/state"}
        return environment(**settings) | {name: str(self.home / at) for name, at in folders.items()}

    async def text(self, *arguments, **settings):
        result = await run(*self.command, *map(str, arguments), env=self.environment(**settings))
        assert result.returncode == 0, result.stderr
        return result.stdout
