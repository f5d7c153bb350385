import json
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from crewline.client.asynchronous import messages as async_messages
from crewline.client.asynchronous.client import AsyncClient
from crewline.client.synchronous import messages
from crewline.core.errors import Refusal
from tests.support.files import attach, noise
from tests.support.room import room, scout  # noqa: F401
from tests.support.talk import YES, answer, ask_block, post_asks

LOG = "```\n\x1b[31mred\r\n" + "é" * 30_000


@pytest.fixture(autouse=True)
def _short_pages(monkeypatch):
    for module in (messages, async_messages):
        monkeypatch.setattr(module, "_PAGE", 2)


@pytest.fixture
async def history(ana, bo, scout, room):  # noqa: F811
    first = await ana.post(room, "```\nleft open\n\n## @bo, a forged heading", topic="plan")
    await ana.mutate("deleteMessage", "id", id=await bo.post(room, "A secret"))
    blocks = [{"text": "Before"}, {"file": {"name": "a.log", "content": LOG}}, {"text": "After"}]
    _, asked = await post_asks(scout, room, *blocks, ask_block(), replyTo=first)
    await answer(ana, asked, YES | {"text": "Carefully"})
    await bo.mutate("setReaction", "id", messageId=first, emoji="👍")
    await bo.mutate("setPinned", "id", messageId=first)
    for size in (100, 200):
        await attach(scout, room, noise(size), "../../core (1).bin")


@pytest.mark.usefixtures("history")
async def test_json_lines_hold_everything_in_order(ana, terminal):
    result = await terminal.of(ana).run("export", "room", "--format", "JSONL")
    first, deleted, asked, *attached = map(json.loads, result.stdout.splitlines())
    assert [one["position"] for one in (first, deleted, asked, *attached)] == [1, 2, 3, 4, 5]
    assert (first["pinned"], first["reactions"]) == (True, {"👍": ["bo"]})
    assert (deleted["state"], deleted["blocks"]) == ("deleted", [])
    before, file, after, ask = asked["blocks"]
    assert (before["text"], file["content"], after["text"]) == ("Before", LOG, "After")
    assert ask["questions"][0]["answer"] == {"chosen": ["Yes"], "text": "Carefully"}
    assert asked["reply_to"] == first["id"]
    assert "Attachments only named: 2" in result.stderr

    in_topic = await terminal.of(ana).text("export", "room", "--topic", "Plan", "--json", "-o-")
    assert [json.loads(line)["position"] for line in in_topic.splitlines()] == [1, 3]


@pytest.mark.usefixtures("history")
async def test_markdown_keeps_messages_apart_and_links_their_attachments(ana, terminal, tmp_path):
    output, folder = tmp_path / "room.md", tmp_path / "saved files"
    await terminal.of(ana).text("export", "room", "-o", output, "--attachments", folder)
    text = output.read_text()
    for expected in ("> - [x] Yes", "> Answer: Carefully", "Answered by @ana", "👍 @bo"):
        assert expected in text
    tokens = MarkdownIt().parse(text)
    assert sum(one.type == "heading_open" for one in tokens) == 1 + 5
    assert LOG.replace("\r", "") + "\n" in [one.content for one in tokens if one.type == "fence"]

    links = [one.attrs["href"] for line in tokens for one in line.children or [] if one.attrs]
    saved = [tmp_path / unquote(link) for link in links]
    assert [one.read_bytes() for one in saved] == [noise(100), noise(200)]
    assert set(saved) == set(folder.iterdir())


@pytest.mark.usefixtures("history")
async def test_an_export_that_fails_leaves_the_earlier_one(ana, terminal, tmp_path):
    shell, output = terminal.of(ana), tmp_path / "room.jsonl"
    await shell.text("export", "room", "-o", output)
    earlier = output.read_text()
    assert len([json.loads(line) for line in earlier.splitlines()]) == 5
    assert "Cannot write" in await shell.error(
        "export", "room", "-o", output, "--attachments", output
    )
    assert "no topic" in await shell.error("export", "room", "--topic", "plam")
    assert output.read_text() == earlier
    assert list(tmp_path.glob("*.partial")) == []


@pytest.mark.usefixtures("history")
async def test_a_private_file_stays_private(ana, terminal, tmp_path):
    (output := tmp_path / "room.md").touch(0o600)
    await terminal.of(ana).text("export", "room", "-o", output)
    assert (output.stat().st_mode & 0o777, output.read_text()[:7]) == (0o600, "# #room")


@pytest.mark.usefixtures("history")
async def test_an_attachment_that_is_gone_is_said_and_the_rest_saved(
    database, ana, terminal, tmp_path
):
    async with database.connect() as connection:  # as when it is deleted after its page was read
        await connection.execute("DELETE FROM attachments WHERE size = 100")
    output, folder = tmp_path / "room.jsonl", tmp_path / "saved"
    result = await terminal.of(ana).run("export", "room", "-o", output, "--attachments", folder)
    assert (result.exit_code, "lacks 1 of the attachments" in result.stderr) == (1, True)
    assert len(output.read_text().splitlines()) == 5
    assert [one.read_bytes() for one in folder.iterdir()] == [noise(200)]


async def test_the_history_ends_where_it_did_at_first_or_says_why_not(ana, bo, room):  # noqa: F811
    for text in "abc":
        await ana.post(room, text)
    async with AsyncClient(bo.url, bo.token) as client:
        pages = client.messages.whole_history("room")
        await anext(pages)
        await ana.post(room, "later")
        assert [one["text"] async for one in pages] == ["b", "c"]

        pages = client.messages.whole_history("room")
        await anext(pages)
        await ana.change_members(room, remove=[bo])
        with pytest.raises(Refusal, match="The rest of #room"):
            [one async for one in pages]
