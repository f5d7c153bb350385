import subprocess

import pytest

from crewline.core.text_kinds import looks_like_diff, strip_terminal_codes


@pytest.fixture(scope="module")
def git(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")

    def git(command):
        author = ["-c", "user.name=Ana", "-c", "user.email=ana@example.org"]
        return subprocess.check_output(["git", *author, *command.split()], cwd=folder, text=True)

    git("init -q")
    for name, content in [("app.py", "verify = True\n"), ("app.py", "verify = 0\n"), ("b", "\0")]:
        (folder / name).write_text(content)
        git("add .")
        git("commit -q --no-gpg-sign -m Change")
    return git


@pytest.mark.parametrize(
    "command",
    [
        *("diff HEAD~2", "diff --color=always HEAD~2", "diff --stat --summary -p HEAD~2"),
        *("diff --numstat -p HEAD~2", "show", "show --oneline --color=always", "log -p --stat"),
        "format-patch --stdout -1",
    ],
)
def test_what_git_prints_is_a_diff(git, command):
    assert looks_like_diff(git(command))
    assert looks_like_diff("\ufeff" + git(command).replace("\n", "\r\n"))


def test_other_texts_are_not(git):
    assert looks_like_diff("--- a\n+++ b\n@@ -1 +1 @@\n-a\n+b\n")
    assert looks_like_diff("diff --git a/x b/x\n+a\n")
    for text in (
        *("", "- a\n+ b", "--- a heading ---\ntext", "diff --git is what I ran"),
        *(git("log --oneline"), git("diff --stat HEAD~2"), f"@bo is this right?\n{git('show')}"),
    ):
        assert not looks_like_diff(text), text


@pytest.mark.parametrize(
    "text",
    [
        *("\x1b[1mnumbat\x1b[0m", "\x1b[38;5;196mnum\x1b[m\x1b[Kbat\x1b(B", "\x1b[?25lnumbat"),
        "\x1b]8;;file:///a\x1b\\numbat\x1b]8;;\x07",
    ],
)
def test_terminal_codes_are_stripped(text):
    assert strip_terminal_codes(text) == "numbat"


def test_a_code_that_is_written_out_stays():
    assert strip_terminal_codes(r"echo '\e[1m' a[0m") == r"echo '\e[1m' a[0m"
