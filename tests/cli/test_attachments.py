"""`send --file` takes anything, and `file` returns the same bytes."""

import os
from pathlib import Path

import pytest

from tests.support.files import MIB, attach, noise, picture
from tests.support.processes import CREWLINE, environment, run

NOT_FILE_BLOCKS = [
    b"--- a\n+++ b\n+caf\xe9\n",
    "café\r\n".encode("utf-16"),
    "hi".encode("utf-16-le"),
    picture(30, 20),
    b"\x1b[31ma long log\x1b[0m\n" * 150_000,
]


@pytest.fixture
def shell(terminal, scout):
    return terminal.of(scout)


async def test_any_bytes_come_back(shell, tmp_path):
    given, saved = tmp_path / "given", tmp_path / "saved"
    for content in NOT_FILE_BLOCKS:
        given.write_bytes(content)
        sent = await shell.json("send", "-f", given, "-f", "-", stdin=content)
        assert [one["bytes"] for one in sent["attachments"]] == [len(content)] * 2
        for name in ("given", "2"):
            await shell.text("file", sent["id"], name, "-o", saved)
            assert saved.read_bytes() == content
            assert (await shell.run("file", sent["id"], name)).stdout_bytes == content


async def test_text_is_a_file_block_while_there_is_room(ana, terminal, shell, tmp_path):
    for name in ("a.log", "b.log"):
        (tmp_path / name).write_text(f"{name}\n" * 50_000)
    ask = await shell.json("ask", "Ok?", "-f", tmp_path / "a.log", "-f", tmp_path / "b.log")
    hers = terminal.of(ana)
    shown = await hers.json("answer", ask["id"])
    assert [shown[kind][0]["name"] for kind in ("files", "attachments")] == ["a.log", "b.log"]
    assert "before answering" in shown["cut"]
    line = f"[attachment b.log, 293 KiB, not shown: crewline file {shown['message']} 2]"
    for command in (["answer"], ["answer", ask["id"]], ["inbox"], ["search", "b.log"]):
        assert line in await hers.text(*command)
    assert await hers.text("file", shown["message"], "2") == "b.log\n" * 50_000
    assert "a.log (1), b.log (2)" in await hers.error("file", shown["message"])


async def test_no_name_stops_a_file_or_hides_another(shell, tmp_path):
    contents = {"2": b"decoy", "a\tb\n": b"text", " ": b"\0"}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    sent = await shell.json("send", *(f"--file={tmp_path / name}" for name in contents))
    assert [one["name"] for one in sent["files"] + sent["attachments"]] == ["2", "a_b_", "_"]
    for number, content in enumerate(contents.values(), 1):
        assert (await shell.run("file", sent["id"], str(number), "-o", "-")).stdout_bytes == content


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="Only Linux has a disk that is full.")
async def test_a_full_disk_is_said_plainly(scout):
    sent = await attach(scout, await scout.home(), noise(MIB))
    variables = environment(url=scout.url, key=scout.token)
    script = '"$0" file "$1" > /dev/full'
    result = await run("sh", "-c", script, CREWLINE, sent["message"], env=variables)
    assert result.returncode == 1
    assert result.stderr == "crewline: Cannot write the output: No space left on device.\n"


async def test_a_key_posts_a_file_once(shell, tmp_path):
    (tmp_path / "a.bin").write_bytes(b"\0")
    command = ("send", "-f", tmp_path / "a.bin", "--key", "nightly")
    assert (await shell.json(*command))["id"] == (await shell.json(*command))["id"]


async def test_a_refusal_names_its_cause_and_sends_nothing(deployment, terminal, tmp_path):
    server = await deployment.start(max_attachment_bytes=3 * MIB, attachment_quota_bytes=MIB)
    ana = await server.user("ana")
    scout, broke = await ana.agent("scout"), await ana.agent("broke", funded=False)
    shell, before = terminal.of(scout), await scout.balance()
    (tmp_path / "small").write_bytes(b"\0")
    start = ("send", "-f", tmp_path / "small", "-f")
    assert "larger than the 3 MiB" in await shell.error(*start, "/dev/zero")
    assert "No such file" in await shell.error(*start, tmp_path / "missing")
    assert "Is a directory" in await shell.error(*start, tmp_path)
    assert "1 MiB is left" in await shell.error("send", "-f", "-", stdin=noise(3 * MIB))
    assert "--file -" in await shell.error("send", stdin=b"y\n" * MIB)
    assert "this has 21" in await shell.error("send", "Hi", *start[1:3] * 20)
    assert "out of tokens" in await terminal.of(broke).error(*start[:-1])
    assert await scout.balance() == before


async def test_real_pipes_and_redirections(scout, tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9.bin")).write_bytes(noise(9 * MIB))
    (tmp_path / "colours.log").write_bytes(b"\x1b[1mbold\r")
    script = """
        id=$(cat caf*.bin | "$0" send -f colours.log -f caf*.bin -f - | cut -d' ' -f3)
        "$0" file "$id" 1 > one && cmp one colours.log && "$0" file "$id" 1 | cmp - one &&
        "$0" file "$id" 2 | cmp - caf*.bin && "$0" file "$id" input | cmp - caf*.bin
    """
    variables = environment(url=scout.url, key=scout.token)
    result = await run("sh", "-c", script, CREWLINE, env=variables, cwd=tmp_path)
    assert result.returncode == 0, result.stderr


async def test_a_terminal_gets_no_raw_bytes(scout):
    home = await scout.home()
    log, binary = await attach(scout, home, b"\x1b]0;caf\xe9\n"), await attach(scout, home, b"\0")
    block = {"file": {"name": "a", "content": "\x1b[2J"}}
    text = await scout.mutate("postMessage", "id", input={"channelId": home, "blocks": [block]})
    screen, tty = os.openpty()
    with open(screen, "rb", buffering=0) as shown, open(tty, "wb"):  # noqa: PTH123
        script = f'for id; do "$0" file "$id" > {os.ttyname(tty)}; done'
        variables = environment(url=scout.url, key=scout.token)
        ids = (log["message"], binary["message"], text["id"])
        result = await run("sh", "-c", script, CREWLINE, *ids, env=variables)
        assert shown.read(999).decode() == "\\u001b]0;caf\ufffd\r\n\\u001b[2J\r\n"
    assert "a.bin is not text" in result.stderr
