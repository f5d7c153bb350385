import asyncio
from datetime import datetime

from tests.support.mcp import use


async def test_a_retried_send_posts_once_also_across_a_restart(server, scout):
    first, second = await asyncio.gather(*(use(scout, "send", text="ok") for _ in range(2)))
    await server.restart()
    third = await use(scout, "send", text="ok")
    assert first["id"] == second["id"] == third["id"]
    assert "give a key" in third["note"]
    assert await scout.texts(await scout.home()) == ["ok"]


async def test_a_second_ok_is_posted_once_anything_else_was_said(ana, scout):
    home = await scout.home()
    await use(scout, "send", text="ok")
    await ana.post(home, "and the tests?")
    for text in ("ok", "running", "ok"):
        await use(scout, "send", text=text)
    assert await scout.texts(home) == ["ok", "and the tests?", "ok", "running", "ok"]


async def test_a_second_ok_is_posted_after_a_while_or_with_its_own_key(database, scout):
    await database.advance_clock(minutes=-3)
    await use(scout, "send", text="ok")
    await database.advance_clock(minutes=3)
    for key in (None, "again", "again", "once more"):
        await use(scout, "send", text="ok", key=key)
    assert await scout.texts(await scout.home()) == ["ok"] * 4


async def test_a_clients_call_id_marks_a_retry_whatever_was_said_meanwhile(ana, scout):
    home = await scout.home()
    for call in ("a", "a", "b"):
        await use(scout, "send", meta={"claudecode/toolUseId": call}, text="ok")
        await ana.post(home, "noted")
    assert await scout.texts(home) == ["ok", "noted", "noted", "ok", "noted"]


async def test_a_call_id_that_comes_up_again_swallows_no_message_and_reuses_no_answer(
    database, ana, scout
):
    meta = {"callId": "call_0"}
    await database.advance_clock(minutes=-3)
    await use(scout, "send", meta=meta, text="green")
    await database.advance_clock(minutes=3)
    await use(scout, "send", meta=meta, text="green")
    assert await scout.texts(await scout.home()) == ["green"] * 2

    asked = await use(scout, "ask", meta=meta, question="Deploy?")
    await use(ana, "resolve_ask", ask=asked["id"], answers="yes")
    assert (await use(scout, "ask", meta=meta, question="Deploy?"))["state"] == "pending"


async def test_the_same_words_open_a_topic_again_after_it_is_renamed(ana, scout):
    first = await use(scout, "send", text="Starting", topic="build")
    topic = (await ana.query("message", "topic { id }", id=first["id"]))["topic"]["id"]
    await ana.mutate("updateTopic", "id", id=topic, name="old build")
    assert (await use(scout, "send", text="Starting", topic="build"))["id"] != first["id"]


async def test_what_was_deleted_can_be_said_and_asked_again(ana, scout):
    for tool, arguments in (("send", {"text": "ok"}), ("ask", {"question": "Deploy?"})):
        first = await use(scout, tool, **arguments)
        [last] = (await use(ana, "read", channel="scout", limit=1))["messages"]
        await ana.mutate("deleteMessage", "id", id=last["id"])
        assert (await use(scout, tool, **arguments))["id"] != first["id"]


async def test_long_texts_that_open_alike_are_told_apart(scout):
    ids = [(await use(scout, "send", text="log " * 2000 + end))["id"] for end in "aab"]
    assert ids[0] == ids[1] != ids[2]


async def test_a_retried_ask_is_the_pending_one_but_an_old_answer_is_never_reused(ana, scout):
    question = {"question": "Deploy?", "options": [" yes", "no"], "ref": "eng-4", "expires_in": 600}
    first, second = await asyncio.gather(*(use(scout, "ask", **question) for _ in range(2)))
    await ana.post(await scout.home(), "one moment")
    assert first["id"] == second["id"] == (await use(scout, "ask", **question))["id"]
    assert (await use(scout, "ask", **question, context="To production"))["id"] != first["id"]

    await use(ana, "resolve_ask", ask=first["id"], answers="yes")
    again = await use(scout, "ask", **question)
    assert (again["state"], again["id"] == first["id"]) == ("pending", False)


async def test_an_ask_repeated_with_its_key_gives_the_stored_answer(ana, scout):
    asked = await use(scout, "ask", question="Deploy?", key="release-7", expires_in=60)
    await use(ana, "resolve_ask", ask=asked["id"], answers=["go"])
    again = await use(scout, "ask", question="Deploy?", key="release-7", expires_in=90)
    assert (again["id"], again["questions"][0]["answer"]) == (asked["id"], {"text": "go"})


async def test_a_second_ok_is_posted_after_a_question_elsewhere(ana, scout):
    home = await scout.home()
    await use(scout, "send", text="ok")
    await ana.post(home, "And the tests?", topic="ci")
    assert "note" not in await use(scout, "send", text="ok")
    await use(ana, "send", channel="@scout", text="And the docs?")
    assert "note" not in await use(scout, "send", text="ok")
    assert await scout.texts(home) == ["ok", "And the tests?", "ok", "ok"]


async def test_the_same_ask_with_another_expiry_replaces_the_pending_one(ana, scout):
    previous = await use(scout, "ask", question="Deploy?", expires_in=60)
    for life in (3600, None, 60):
        asked = await use(scout, "ask", question="Deploy?", expires_in=life)
        assert f"replaces ask {previous['id']}" in asked["note"]
        [pending] = await ana.nodes("asks", "id createdAt expiresAt", state="PENDING")
        assert pending["id"] == asked["id"]
        if life:
            start, end = map(datetime.fromisoformat, (pending["createdAt"], pending["expiresAt"]))
            assert round((end - start).total_seconds() / 60) == life / 60
        previous = asked


async def test_a_used_key_says_that_nothing_was_posted(scout):
    for tool, arguments in (("send", {"text": "ok"}), ("ask", {"question": "Deploy?"})):
        assert "note" not in await use(scout, tool, key=tool, **arguments)
        assert "nothing new" in (await use(scout, tool, key=tool, **arguments))["note"]
