"""`crewline work` and `crewline lease`."""

import subprocess

import pytest


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """The current folder is src in a repository named api. It gives a way to run git there."""
    (folder := tmp_path / "api" / "src").mkdir(parents=True)
    monkeypatch.chdir(folder)

    def git(*arguments):
        command = ["git", "-C", folder.parent, *arguments]
        return subprocess.run(command, check=True, capture_output=True).stdout

    git("init")
    return git


async def test_an_item_from_adding_to_done(terminal, ana, scout):
    await ana.channel("port", scout)
    hers, its = terminal.of(ana), terminal.of(scout)
    first = await hers.json("work", "add", "Port the parser", "-c", "port")
    assert first["note"].startswith("Nobody was told")
    second = await hers.json(
        "work", "add", "Test it", "--after", first["id"], "--assignee", "scout"
    )
    assert (second["state"], second["after"]) == ("waiting", [first["id"]])
    assert "claimed  @scout  Port the parser" in await its.text("work", "claim")
    assert (await its.run("work", "claim")).exit_code == 5
    assert "[claimed] Port the parser" in await hers.text("boards")
    await its.text("work", "done", first["id"], "-m", "All but the lexer")
    assert "Done by @scout\n    All but the lexer" in await hers.text("work", "show", first["id"])
    assert "ready for you to claim: Test it" in await its.text("inbox")
    await hers.text("work", "cancel", second["id"])
    assert await hers.text("work", "list") == "No work items.\n"


async def test_a_check_takes_paths_as_git_prints_them(terminal, ana, scout, checkout, tmp_path):
    hers, its = terminal.of(ana), terminal.of(scout)
    taken = await its.json("lease", "take", "café *.py", "-m", "renaming")
    assert (taken["scope"], taken["paths"]) == ("api", ["src/café *.py"])
    assert "@scout holds" in await hers.error("lease", "take", ".")
    assert await hers.text("lease", "check") == ""

    for name in ("café 1.py", "other.py"):
        (tmp_path / "api" / "src" / name).touch()
    checkout("add", ".")
    listed = checkout("diff", "--cached", "--name-only")
    for arguments, stdin in [
        ([], None),
        (listed.decode().splitlines(), None),
        (["-"], listed),
        (["-"], checkout("diff", "--cached", "--name-only", "-z")),
    ]:
        result = await hers.run("lease", "check", *arguments, stdin=stdin)
        [line] = result.stdout.splitlines()
        assert result.exit_code == 1
        assert line.startswith("src/café 1.py is leased to @scout for 'renaming' until")
    assert await its.text("lease", "check") == ""

    assert (await hers.run("lease", "take", ".", "--wait", "0")).exit_code == 5
    await its.text("lease", "release")
    assert "@ana  api  src  until" in await hers.text("lease", "list")
