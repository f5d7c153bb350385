from contextlib import suppress

import pytest


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working folder. Its name needs quoting everywhere."""
    folder = tmp_path / "Ana's shop"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def shell(terminal, server, ana, project):
    """Ana's terminal, on the server's machine. The watchers that start from it are ended."""
    yield terminal.beside(server).having(XDG_STATE_HOME=str(terminal.home / "state"))
    for settings in terminal.home.glob("state/crewline/connect/*/connection.json"):
        with suppress(FileNotFoundError):
            print((settings.parent / "log").read_text())
        settings.unlink()
