"""Files are searched, and documents are also rendered and read for mentions."""

import threading

from crewline.store.messages import posting
from tests.support.clients import refused
from tests.support.talk import YES, answer, ask_block, found, post_asks, tables_holding, told
from tests.support.waiting import eventually


def file(content, name="notes.md", **fields):
    return {"file": {"name": name, "content": content, **fields}}


async def test_a_document_is_rendered_searched_and_read_for_mentions_to_its_end(
    database, ana, bo, room, monkeypatch
):
    threads, index_words = [], posting.index_words
    monkeypatch.setattr(
        posting,
        "index_words",
        lambda texts: threads.append(threading.current_thread()) or index_words(texts),
    )
    prose = "# Plan\n\n" + "Some words of prose. " * 1500 + "\n\n@bo @mistyped use quokkaqueue"
    blocks = [file(prose, document=True), file("@scout numbat", "@scout wombat.log")]
    message = await ana.post(room, blocks=blocks)
    assert threads != [threading.current_thread()]

    selection = "blocks { ... on FileBlock { document html } } receipts { account { handle } }"
    shown = await ana.query("message", selection, id=message)
    document, plain = shown["blocks"]
    assert document["document"]
    assert document["html"].startswith("<h1>Plan</h1>")
    assert "use quokkaqueue</p>" in document["html"]
    assert plain == {"document": False, "html": None}
    assert shown["receipts"] == [{"account": {"handle": "bo"}}]
    assert await told(bo) == [("MENTION", message)]
    for word in ("quokkaqueue", "numbat", "wombat.log"):
        assert await found(bo, word) == [message]

    await ana.mutate("deleteMessage", "id", id=message)
    for word in ("quokkaqueu", "wombat", "mistyped"):
        assert await tables_holding(database, word) == []
    with refused("INVALID_ARGUMENT", "blank"):
        await ana.post(room, blocks=[file(" \n", document=True)])


async def test_an_ask_with_a_file_is_found_by_both_once_it_is_answered(ana, scout, room):
    question = {"text": "Run `rm -rf <dir>`?", "options": [{"label": "Yes"}]}
    message, made = await post_asks(scout, room, file("numbat", "a.diff"), ask_block(question))
    assert await ana.query("ask", "questions { html }", id=made) == {
        "questions": [{"html": "<p>Run <code>rm -rf &lt;dir&gt;</code>?</p>\n"}]
    }
    await answer(ana, made, YES | {"text": "only on staging"})
    assert await eventually(lambda: found(ana, "numbat staging")) == [message]


async def test_a_key_tells_a_document_from_a_file(ana, room):
    await ana.post(room, blocks=[file("text")], idempotencyKey="k")
    with refused("ALREADY_EXISTS"):
        await ana.post(room, blocks=[file("text", document=True)], idempotencyKey="k")
