"""What is typed or piped is what is sent."""

import os
import subprocess

import pytest

from tests.support.processes import CREWLINE, environment, run


@pytest.fixture
def shell(terminal, scout):
    return terminal.of(scout)


async def test_whatever_git_prints_for_a_change_is_a_diff_that_applies(shell, tmp_path):
    def git(*arguments, **options):
        settings = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
        variables = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", "-C", tmp_path, *settings, *arguments]
        return subprocess.check_output(command, env=variables, **options)

    git("init", "-q")
    for value in (True, False):
        (tmp_path / "x.py").write_text(f"@ana\n    verify = {value}\n")
        git("add", "x.py")
        git("commit", "-qm", "Change")
    for command in ("diff --color=always @~", "diff --stat -p @~", "show --oneline --color=always"):
        sent = await shell.json("send", stdin=git(*command.split()))
        assert ([file["name"] for file in sent["files"]], "told" in sent) == (
            ["changes.diff"],
            False,
        )
        git("apply", "--check", "--reverse", input=await shell.text("file", sent["id"]), text=True)


async def test_text_that_is_not_utf8_is_refused_and_never_altered(scout, shell):
    for content in (b"--- a\n+++ b\n+caf\xe9\n", "café".encode("utf-16"), "hi".encode("utf-16-le")):
        for command in (["send"], ["ask", "Ok?", "--context", "-"]):
            assert "is not UTF-8" in await shell.error(*command, stdin=content)
    assert "line 2 has the byte 0xE9" in await shell.error("send", stdin=b"a\n\xe9")
    latin = os.fsdecode(b"caf\xe9")
    for command in (["send"], ["ask"], ["ask", "Ok?", "--context"], ["search"]):
        assert "is not UTF-8" in await shell.error(*command, latin)
    assert await scout.texts(await scout.home()) == []


async def test_a_utf8_file_comes_back_as_the_same_bytes(shell, tmp_path):
    content = "\ufeffname;café\r\nx;y\r\n\r\nlast".encode()
    (tmp_path / "a.csv").write_bytes(content)
    sent = await shell.json("send", "-f", tmp_path / "a.csv", "-f", "-", stdin=content)
    for name in ("a.csv", "2"):
        await shell.text("file", sent["id"], name, "--output", tmp_path / "saved")
        assert (tmp_path / "saved").read_bytes() == content
        assert (await shell.run("file", sent["id"], name)).stdout_bytes == content


async def test_a_pipe_gets_text_with_control_characters_as_it_was_sent(shell):
    patch = "--- a\n+++ b\n+\x1b[1mbold\n"
    coloured = "\x1b[1mdiff --git a/x b/x\x1b[m\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n\x1b[32m+y\x1b[m\n"
    for options, content, name in [
        ([], patch, "changes.diff"),
        (["-f", "-"], coloured, "changes.diff"),
        (["-f", "-"], "10%\r100%\x07\u202e\x9b", "input.txt"),
    ]:
        sent = await shell.json("send", *options, stdin=content)
        assert (await shell.run("file", sent["id"], name)).stdout_bytes == content.encode()
        assert (await shell.json("file", sent["id"]))["content"] == content


async def test_a_long_text_or_context_tells_whom_it_mentions_at_its_end(ana, scout, shell):
    lead = await ana.agent("lead")
    await ana.channel("ops", lead, scout)
    text = "Some *prose*. " * 360 + "@lead use quokkaqueue"
    await shell.text("send", "--to", "ops", stdin=text)
    await shell.text("ask", "Ok?", "-c", "ops", "--context", text)
    await shell.text("ask", "Ok?", "-c", "ops", "--context", "-", stdin=text)
    assert await lead.nodes("inbox", "reason") == [{"reason": "MENTION"}] * 3
    assert len((await shell.json("search", "quokkaqueue"))["messages"]) == 3


async def test_text_may_start_with_a_dash(scout, shell):
    for text in ("- fixed the build", "-1", "--force is dangerous", "-tests pass", "-> done"):
        assert (await shell.json("send", "--topic=a b", text, "-t", "scout"))["text"] == text
    assert "-f" in await shell.text("send", "--json", "--", "-f")
    ask = await shell.json("ask", "- or +?", "-o", "--force", "-oDrop it")
    assert ask["questions"] == [{"text": "- or +?", "options": ["--force", "Drop it"]}]

    async def found(*words):
        return [one.get("text") for one in (await shell.json("search", *words))["messages"]]

    assert "--force is dangerous" in await found("--force")
    assert await found("fixed", "-canary", "-n5") == ["- fixed the build"]
    assert await found("fixed", "-build") == []


async def test_a_mistyped_option_is_never_posted(scout, shell):
    for words in (["--too", "ops", "secret"], ["secret", "--too=a b"], ["secret", "--to"]):
        assert (await shell.run("send", *words)).exit_code == 2
    assert "after `--`" in (await shell.run("send", "--force")).stderr
    assert await scout.texts(await scout.home()) == []


async def test_input_beside_a_text_is_left_to_its_owner_but_not_in_silence(scout, tmp_path):
    (tmp_path / "log").write_text("one\n")
    script = '{ "$0" send Log:; cat; } < log; cat log | "$0" ask Ok?; "$0" send Done < /dev/null'
    variables = environment(url=scout.url, key=scout.token)
    result = await run("sh", "-c", script, CREWLINE, env=variables, cwd=tmp_path)
    assert result.stderr.count("Standard input was not sent") == 2
    assert "\none\n" in result.stdout
