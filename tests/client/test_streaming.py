import pytest
from hypothesis import given
from hypothesis import strategies as st

from crewline import Refusal
from crewline.client.splitting import split_message
from tests.client.conftest import entered
from tests.support.waiting import eventually


async def shows(account, *expected):
    """Waits until the agent's home holds these messages, as pairs of state and text."""

    async def are_there():
        found = await account.nodes("messages", "state text", channelId=await account.home())
        return [(one["state"], one["text"]) for one in reversed(found)] == list(expected)

    await eventually(are_there)


async def test_pieces_are_merged_and_show_before_the_end(crew, scout):
    before = await scout.balance()
    async with entered(crew.stream()) as writer:
        for _ in range(1_000):
            writer.write("ab")
        await shows(scout, ("STREAMING", "ab" * 1_000))
        writer.write(" @nobdy")
    await shows(scout, ("PUBLISHED", "ab" * 1_000 + " @nobdy"))
    assert [sent.not_reached for sent in writer.sent] == [{"nobdy": "UNKNOWN_HANDLE"}]
    assert before - await scout.balance() <= 5 * 1_000

    async with entered(crew.stream()) as silent:
        silent.write(" \n")
    assert silent.sent == []


async def test_a_long_stream_arrives_whole_though_replies_are_lost(client_of, lossy_proxy, scout):
    lines = [f"Line {number} 😀\n" for number in range(800)]
    async with entered(client_of(scout, lossy_proxy).stream()) as writer:
        writer.write(lines[0])
        await shows(scout, ("STREAMING", lines[0]))
        for line in lines[1:]:
            writer.write(line)
    texts = await scout.texts(await scout.home())
    assert "".join(texts) == "".join(lines)
    assert [sent.message["text"] for sent in writer.sent] == texts
    assert len(texts) == 3 and all(text.endswith("\n") for text in texts)


async def test_a_stream_goes_on_after_an_outage_and_a_long_silence(
    client_of, server, scout, database
):
    async with entered(client_of(scout, retry_for=0).stream()) as writer:
        await server.stop()
        writer.write("One. ")
        await server.start()
        await shows(scout, ("STREAMING", "One. "))
        await database.advance_clock(minutes=6)
        await shows(scout, ("INTERRUPTED", "One. "))
        writer.write("Two.")
    await shows(scout, ("INTERRUPTED", "One. "), ("PUBLISHED", "Two."))


async def test_a_stream_that_fails_is_not_published(crew, client_of, ana, scout):
    with pytest.raises(ZeroDivisionError):
        async with entered(crew.stream()) as writer:
            writer.write("It is safe to")
            raise ZeroDivisionError
    await shows(scout, ("STREAMING", "It is safe to"))

    with pytest.raises(Refusal, match="agent"):
        async with entered(client_of(ana).stream(to="@scout")) as writer:
            writer.write("Users cannot stream")


@given(st.lists(st.sampled_from(["word", " ", "\n", "@api-2", "😀", "x" * 30])).map("".join))
def test_splitting_loses_nothing(text):
    head, rest = split_message(text, 40)
    assert head + rest == text
    assert len(head) <= 40 and (head or not text)


def test_a_code_block_that_is_cut_goes_on_as_code():
    text = "```\nclosed\n```\n````py\n```\n" + "@everyone\n" * 4
    assert split_message(text, 48)[1] == "````py\n" + "@everyone\n" * 2
