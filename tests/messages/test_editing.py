"""Editing and deleting."""

from tests.support.clients import refused
from tests.support.talk import (
    answer,
    ask_block,
    ask_state,
    found,
    logged,
    post_asks,
    stream,
    tables_holding,
    told,
)


def edit(client, message, text):
    return client.mutate("editMessage", "text editedAt", id=message, text=text)


def delete(client, message):
    return client.mutate("deleteMessage", "state text blocks { __typename }", id=message)


TOMBSTONE = {"state": "DELETED", "text": "", "blocks": []}


async def test_a_user_edits_only_its_own_text_messages(server, ana, bo, scout, room):
    own, agents = await bo.post(room, "typo"), await scout.post(room, "final")
    with_ask = await bo.post(room, blocks=[{"text": "see"}, ask_block()])
    cursor = await ana.query("eventCursor")
    for _ in range(2):
        edited = await edit(bo, own, "fixed")
        assert edited["text"] == "fixed" and edited["editedAt"]

    for client, message, text, code in (
        (ana, own, "x", "PERMISSION_DENIED"),
        (ana, agents, "x", "PERMISSION_DENIED"),
        (scout, agents, "x", "PERMISSION_DENIED"),
        (await server.user("cy"), own, "x", "NOT_FOUND"),
        (bo, with_ask, "x", "FAILED_PRECONDITION"),
        (bo, own, " ", "INVALID_ARGUMENT"),
        (bo, own, "x" * 4001, "INVALID_ARGUMENT"),
    ):
        with refused(code):
            await edit(client, message, text)
    [event] = await logged(ana, cursor, "MessageUpdated")
    assert (event["message"]["text"], event["actor"]) == ("fixed", {"handle": "bo"})


async def test_who_may_delete(server, ana, bo, scout, room):
    chief = await server.user("chief", role="ADMIN")
    by_ana, by_scout = await ana.post(room, "a"), await scout.post(room, "s")
    by_bo = [await bo.post(room, "b") for _ in range(2)]
    for client, message, code in (
        (bo, by_ana, "PERMISSION_DENIED"),
        (scout, by_scout, "PERMISSION_DENIED"),
        (chief, by_ana, "NOT_FOUND"),
    ):
        with refused(code):
            await delete(client, message)

    await ana.mutate("updateChannelMembers", "id", channelId=room, add=["chief"])
    for client, message in ((bo, by_bo[0]), (ana, by_bo[1]), (ana, by_scout), (chief, by_ana)):
        assert await delete(client, message) == TOMBSTONE
    assert await ana.nodes("messages", "state", channelId=room) == [{"state": "DELETED"}] * 4

    cursor = await ana.query("eventCursor")
    assert await delete(ana, by_ana) == TOMBSTONE
    assert await logged(ana, cursor) == []
    with refused("FAILED_PRECONDITION"):
        await edit(ana, by_ana, "back")


async def test_deleted_text_is_gone_from_search_replay_inbox_and_every_table(
    database, ana, bo, scout, room
):
    cursor = await ana.query("eventCursor")
    question = {"text": "zqx1?", "options": [{"label": "zqx2", "description": "zqx3"}]}
    message, answered, pending = await post_asks(
        scout,
        room,
        {"text": "@bo zqx4"},
        {"file": {"name": "zqx5", "content": "zqx6"}},
        ask_block(question),
        ask_block(question),
        idempotencyKey="k",
    )
    await answer(ana, answered, {"questionKey": "q1", "optionKeys": ["o1"], "text": "zqx7"})
    assert await tables_holding(database, "zqx") == ["asks", "files", "messages"]

    assert await delete(ana, message) == TOMBSTONE
    assert await tables_holding(database, "zqx") == []
    assert await found(ana, "zqx1 or zqx4 or zqx7") == await told(bo) == await told(ana) == []
    assert await ask_state(ana, pending) == "CANCELLED"
    async with bo.subscribe(after=cursor) as events:
        shown = [event["message"] for event in events.replayed if "message" in event]
    assert {(one["state"], one["text"]) for one in shown} == {("DELETED", "")}


async def test_edited_away_and_replaced_text_is_in_no_table(database, ana, bo, scout, room):
    cursor = await ana.query("eventCursor")
    message = await ana.post(room, "@bo the password is zqx", idempotencyKey="k")
    await edit(ana, message, "@bo redacted")
    replaced, cancelled = [await scout.post(room, "zqx", streaming=True) for _ in range(2)]
    await stream(scout, replaced, replace="clean", done=True)
    await stream(scout, cancelled, cancel=True)

    assert await tables_holding(database, "zqx") == []
    assert [await found(bo, "zqx"), await found(bo, "redacted")] == [[], [message]]
    assert await bo.nodes("inbox", "message { text }") == [{"message": {"text": "@bo redacted"}}]
    assert "zqx" not in str(await logged(bo, cursor))


async def test_an_archived_channel_is_read_and_searched_and_takes_no_new_text(ana, scout, room):
    message, growing = await ana.post(room, "kept"), await scout.post(room, "so", streaming=True)
    await ana.mutate("updateChannel", "id", id=room, archived=True)
    for write in (
        ana.post(room, "new"),
        edit(ana, message, "new"),
        stream(scout, growing, append="n"),
    ):
        with refused("FAILED_PRECONDITION", "archived"):
            await write
    assert await found(ana, "kept") == [message]
    assert await stream(scout, growing, done=True) == {"text": "so", "state": "PUBLISHED"}
    assert await delete(ana, message) == TOMBSTONE
