import pytest

from crewline.store.messages import reactions
from tests.support.clients import refused
from tests.support.mcp import use
from tests.support.statements import count_statements
from tests.support.talk import logged, stream, tables_holding, told

REACTIONS = "reactions { emoji accounts { handle } }"


async def react(client, message, emoji, **arguments):
    """The message's reactions afterwards, as pairs of emoji and handles."""
    found = await client.mutate(
        "setReaction", REACTIONS, messageId=message, emoji=emoji, **arguments
    )
    return [(one["emoji"], [by["handle"] for by in one["accounts"]]) for one in found["reactions"]]


async def test_reactions_keep_their_order_and_wake_nobody(ana, bo, scout, room):
    message = await scout.post(room, "Done")
    await scout.mutate("setSubscribed", "id", channelId=room, subscribed=True)
    cursor = await scout.query("eventCursor")

    await react(bo, message, "🚀")
    await react(ana, message, "👍")
    await react(ana, message, "🚀")
    assert await react(ana, message, "🚀") == [("🚀", ["bo", "ana"]), ("👍", ["ana"])]
    await react(bo, message, "👍", on=False)
    assert await react(ana, message, "👍", on=False) == [("🚀", ["bo", "ana"])]

    assert [one["__typename"] for one in await logged(scout, cursor)] == ["MessageUpdated"] * 4
    assert await told(scout) == []
    assert await scout.query("channel", "unreadCount", id=room) == {"unreadCount": 0}


async def test_every_way_to_type_an_emoji_gives_one_reaction(ana, room):
    message = await ana.post(room, "Done")
    for typed in ("❤", " ❤️\n", ":Heart:", "+1", "👍\ufe0f", "1\u20e3", "🏳\u200d🌈"):
        await react(ana, message, typed)
    scotland = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
    as_typed = ["☝🏽", "🇵🇹", "👨‍👩‍👧‍👦", "🧑🏿‍🦰", scotland]
    for typed in as_typed:
        found = await react(ana, message, typed)
    assert [emoji for emoji, _ in found] == ["❤️", "👍", "1️⃣", "🏳️‍🌈", *as_typed]

    for typed in ("", " ", "1", "ok then", "👍👍", "<b>", "👍\u202e", "👍\u200d" * 50 + "👍"):
        with refused("INVALID_ARGUMENT"):
            await react(ana, message, typed)


@pytest.mark.parametrize("limit", ["MOST_EMOJI", "MOST_REACTIONS"])
async def test_a_full_message_takes_more_once_one_is_gone(ana, room, monkeypatch, limit):
    monkeypatch.setattr(reactions, limit, 2)
    message = await ana.post(room, "Done")
    await react(ana, message, "👍")
    await react(ana, message, "🚀")
    with refused("FAILED_PRECONDITION"):
        await react(ana, message, "👀")
    await react(ana, message, "👍", on=False)
    assert await react(ana, message, "👀") == [("🚀", ["ana"]), ("👀", ["ana"])]


async def test_who_may_react_and_to_what(database, ana, bo, scout, room):
    with refused("NOT_FOUND"):
        await react(bo, await ana.post(await ana.channel("hers"), "Private"), "👍")

    growing = await scout.post(room, "One", streaming=True)
    await react(bo, growing, "👀")
    await stream(scout, growing, append=" two", done=True)
    assert await react(ana, growing, "👀") == [("👀", ["bo", "ana"])]

    await ana.mutate("setPinned", "id", messageId=growing)
    deleted = await ana.mutate("deleteMessage", f"pinned {REACTIONS}", id=growing)
    assert deleted == {"pinned": False, "reactions": []}
    assert await tables_holding(database, "👀") == []
    with refused("FAILED_PRECONDITION"):
        await react(ana, growing, "👍")

    message = await ana.post(room, "Last words")
    await ana.mutate("updateChannel", "id", id=room, archived=True)
    with refused("FAILED_PRECONDITION"):
        await react(ana, message, "👍")


async def test_only_a_page_with_reactions_costs_a_statement(ana, room):
    posted = [await ana.post(room, str(number)) for number in range(3)]

    def cost(selection):
        return count_statements(ana.nodes("messages", selection, channelId=room))

    bare = await cost("id")
    assert await cost(f"pinned {REACTIONS}") == bare
    for message in posted:
        await react(ana, message, "👍")
    assert await cost(f"pinned {REACTIONS}") == bare + 1


async def test_the_command_line_and_the_tools(ana, scout, room, terminal):
    message, shell = await ana.post(room, "The rules"), terminal.of(ana)
    assert await shell.json("react", message, "+1") == {"id": message, "reacted": True}
    assert "Nothing changed" in (await shell.json("react", message, "👍"))["note"]
    assert "one emoji" in await shell.error("react", message, "nice")
    for options in ([], ["--remove"]):
        assert "note" not in await shell.json("react", message, "-1", *options)
    assert "note" not in await use(scout, "react", message=message, emoji="👍")
    assert await use(scout, "react", message=message, emoji="pin") == {
        "id": message,
        "pinned": True,
    }

    printed = await shell.text("read", "room")
    assert "(pinned)\n  The rules\n  [👍 ana, scout]" in printed
    await shell.text("react", message, "👍", "--remove")
    await use(scout, "react", message=message, emoji="pin", remove=True)
    shown = await use(scout, "read", message=message)
    assert shown["reactions"] == {"👍": ["scout"]}
    assert "pinned" not in shown
