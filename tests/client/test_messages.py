import sys
from datetime import datetime

import pytest

from crewline import Client, Code, Refusal
from crewline.client import blocks
from tests.client.conftest import call, step, stop
from tests.support.processes import run
from tests.support.talk import told


async def test_a_send_says_who_was_not_reached(crew, ana, bo, scout):
    helper = await ana.agent("helper")
    await ana.channel("ops", scout, helper)
    await ana.mutate("setAgentApproval", "id", handle="helper", approved=False)

    sent = await call(crew.send, "@ana @bo @helper @nobdy look", to="#OPS", topic="build")
    assert sent.told == ["ana"]
    assert sent.not_reached == {
        "helper": "PAUSED",
        "bo": "NOT_A_PARTICIPANT",
        "nobdy": "UNKNOWN_HANDLE",
    }
    assert all(f"@{handle}" in " ".join(sent.warnings) for handle in sent.not_reached)

    reply = await call(crew.send, "More", reply_to=sent.id, topic="other", files={"a.log": "x\n"})
    assert reply.message["topic"]["name"] == "build"
    assert "stays in its message's topic" in reply.warnings[0]
    assert await call(crew.messages.read_files, reply.id) == {"a.log": "x\n"}
    history = await call(crew.messages.history, "ops")
    assert [message["id"] for message in history] == [sent.id, reply.id]


async def test_long_text_is_a_document_that_is_read_to_its_end(crew, client_of, ana):
    text = "word " * 6_000 + "@ana use quokkaqueue"
    sent = await call(crew.send, text)
    assert await told(ana) == [("MENTION", sent.id)]

    hers = client_of(ana)
    [found] = await call(hers.messages.search, "quokkaqueue")
    assert await call(hers.messages.full_text, found) == text


async def test_only_what_is_safe_to_repeat_is_retried(client_of, lossy_proxy, ana, scout):
    crew = client_of(scout, lossy_proxy)
    first = await call(crew.send, "Once", key="run-1")
    again = await call(crew.send, "Once", key="run-1")
    await call(crew.send, "Twice")
    assert (first.is_repeat, again.is_repeat, again.id) == (False, True, first.id)
    assert await scout.texts(await scout.home()) == ["Once", "Twice"]
    assert [refusal.code for refusal in crew.retried] == [Code.UNAVAILABLE] * 3

    with pytest.raises(Refusal, match="Cannot reach"):
        await call(crew.accounts.create_agent, "child")
    assert len(crew.retried) == 3


async def test_an_item_is_acknowledged_once_the_loop_has_handled_it(crew, ana, scout):
    first, second = [await ana.post(await scout.home(), text) for text in ("one", "two")]
    items = crew.inbox.listen()
    assert (await step(items))["message"]["text"] == "one"
    assert await told(scout) == [("DIRECT", first), ("DIRECT", second)]
    assert (await step(items))["message"]["text"] == "two"
    await stop(items)
    assert await told(scout) == [("DIRECT", second)]


async def test_refusals_name_their_cause(client_of, server, scout):
    with pytest.raises(Refusal, match="#nowhere was not found") as caught:
        await call(client_of(scout).send, "Hello", to="#nowhere")
    assert caught.value.code is Code.NOT_FOUND
    with pytest.raises(Refusal, match="The text has 3,000,000 bytes"):
        await call(client_of(scout).send, "x" * 3_000_000)
    with pytest.raises(Refusal, match="does not accept this credential"):
        await call(client_of(server.client("clk_wrong")).accounts.me)
    with pytest.raises(Refusal, match="not as Crewline does"):
        await call(client_of(scout, f"{server.url}/elsewhere").accounts.me)

    await server.stop()
    impatient = client_of(scout, retry_for=0.2)
    with pytest.raises(Refusal, match="Is `crewline serve` running"):
        await call(impatient.accounts.create_agent, "child")
    assert len(impatient.retried) == 1


def test_the_address_and_key_come_from_the_environment(monkeypatch):
    monkeypatch.delenv("CREWLINE_KEY", raising=False)
    with pytest.raises(Refusal, match="CREWLINE_KEY"):
        Client()
    monkeypatch.setenv("CREWLINE_URL", " HTTP://LocalHost:8470/graphql\n")
    monkeypatch.setenv("CREWLINE_KEY", "Bearer clk_secret\r\n")
    endpoint = Client().transport.endpoint
    assert (endpoint.url, endpoint.key) == ("http://localhost:8470", "clk_secret")
    assert "secret" not in repr(endpoint)


def test_a_block_from_a_newer_server_is_no_ask():
    poll = {"type": "Poll", "id": "7", "questions": []}
    parts = blocks.parts_of({"blocks": [{"type": "TextBlock"}, poll]})
    assert (parts.asks, parts.files, parts.unknown) == ([], [], ["Poll"])


async def test_the_clients_are_loaded_only_when_they_are_used():
    script = """if True:
        import sys, crewline
        print("crewline.client" in sys.modules)
        from crewline import Client
        print("asyncio" in sys.modules)"""
    assert (await run(sys.executable, "-c", script)).stdout.split() == ["False", "False"]


async def test_marking_unread_and_searching_without_words(crew, ana, scout):
    room = await ana.channel("ops", scout)
    _, second, third = [await ana.post(room, text, topic=text) for text in "abc"]
    await call(crew.messages.mark_read, (await call(crew.messages.unread, "ops")).messages)
    await call(crew.messages.mark_unread, second)
    again = await call(crew.messages.unread, "ops")
    assert [one["id"] for one in again.messages] == [second, third]

    posted = datetime.fromisoformat(again.messages[0]["createdAt"])
    assert [one["text"] for one in await call(crew.messages.search, since=posted)] == ["c", "b"]
    assert [one["text"] for one in await call(crew.messages.search, until=posted)] == ["a"]
