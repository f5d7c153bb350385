"""Catching up at little cost, over MCP and on the command line."""

import asyncio
import json
import shlex

from tests.fleet.test_work_items import add, claim
from tests.support.clients import refused
from tests.support.mcp import connected, use
from tests.support.talk import ask

CHATTER = "The tests of the orders module pass again, and I am going on to the next file. " * 2


def tokens(text):
    return len(text) / 4


def texts(page):
    return [one["text"] for one in page["messages"]]


async def test_the_whole_tool_list_is_under_3000_tokens_and_names_a_thing_one_way(scout):
    async with connected(scout) as client:
        tools = (await client.list_tools()).tools
    listed = [one.model_dump(mode="json", by_alias=True, exclude_none=True) for one in tools]
    assert tokens(json.dumps(listed, separators=",:")) < 3_000
    takes = {one.name: set(one.input_schema["properties"]) for one in tools}
    assert all("channel" in takes[name] for name in ("send", "read", "search", "ask", "work"))
    assert all("cursor" in takes[name] for name in ("read", "search", "list_boards", "work"))


async def test_beside_500_unread_messages_an_agent_catches_up_in_1500_tokens(ana, scout):
    lead = await ana.agent("lead")
    room = await ana.channel("refactor", scout, lead)
    await scout.mutate("setSubscribed", "id", channelId=room, subscribed=True)
    for _ in range(10):
        await asyncio.gather(*(ana.post(room, CHATTER) for _ in range(50)))
    await claim(scout, id=await add(lead, room, "Port billing"))
    await add(lead, room, "Port orders", assignee="scout")
    await scout.mutate("acquireLease", "id", scope="shop", paths=["billing/**"])
    await ask(scout, await scout.home())
    await ask(lead, room, {"text": "Done by noon?"}, to=["scout"])
    await ana.post(room, "@scout leave the schema alone")
    for _ in range(12):
        await ana.post(await scout.home(), CHATTER * 10)

    async with connected(scout) as client:
        [reply] = (await client.call_tool("whoami")).content
    assert tokens(reply.text) < 1_500
    me = json.loads(reply.text)
    assert me["unread"] == {"#refactor": "100+", "#scout": 12}
    assert [(one["title"], one["state"]) for one in me["work"]] == [
        ("Port billing", "claimed"),
        ("Port orders", "ready"),
    ]
    assert (me["leases"][0]["paths"], len(me["open_asks"])) == (["billing/**"], 1)
    assert me["asks_for_you"][0]["questions"] == [{"text": "Done by noon?"}]
    assert (me["for_you"][0]["text"], me["more_in_inbox"]) == (
        "@scout leave the schema alone",
        True,
    )
    listed = await use(scout, "channels")
    unread = {one["channel"]: one["unread"] for one in listed["channels"] if "unread" in one}
    assert (unread, listed["work"]) == (me["unread"], me["work"])


async def test_reading_goes_on_from_the_first_unread_or_from_a_message(ana, bo, scout, terminal):
    home = await scout.home()
    posts = [("one", "deploy"), ("two", "tests"), ("three", "deploy"), ("four", "tests")]
    first, *_ = [await ana.post(home, text, topic=topic) for text, topic in posts]
    after = await use(scout, "read", after_message=first, limit=2)
    assert (texts(after), after["more"]) == (["two", "three"], True)
    assert texts(await use(scout, "read", show="unread", topic="Deploy")) == ["one", "three"]
    assert (await use(scout, "read", show="topics"))["topics"] == [
        {"topic": "tests", "unread": 2},
        {"topic": "deploy"},
    ]
    shell = terminal.of(scout)
    assert "#scout: 2" in await shell.text("whoami")
    assert texts(await shell.json("read", "--unread", "-n", 1)) == ["two"]
    assert "tests   1 unread" in await shell.text("read", "--topics")
    rest = await use(scout, "read", show="unread")
    assert (texts(rest), "more" in rest) == (["four"], False)
    assert await shell.text("read", "--unread") == "No messages.\n"
    for start in ({"fromUnread": True}, {"afterMessage": first}):
        assert await bo.nodes("messages", "id", channelId=home, **start) == []

    for how in ({}, {"show": "unread"}, {"after_message": first}):
        with refused("NOT_FOUND", "#scout has no topic 'depoly'. Near it: 'deploy'."):
            await use(scout, "read", topic="depoly", **how)
    assert "Its latest topics: 'tests', 'deploy'" in await shell.error("read", "--topic", "zzz")


async def test_pins(ana, bo, scout, terminal):
    home, shell = await scout.home(), terminal.of(scout)
    rules, stale = await ana.post(home, "The rules"), await ana.post(home, "Old news")
    async with ana.subscribe("__typename ... on MessageUpdated { message { pinned } }") as events:
        assert await shell.json("pin", rules) == {"id": rules, "pinned": True}
        assert (await events.next("MessageUpdated"))["message"] == {"pinned": True}
    assert "Nothing changed" in (await shell.json("pin", rules))["note"]
    await shell.text("pin", stale)
    await ana.mutate("deleteMessage", "id", id=stale)
    assert texts(await use(scout, "read", show="pins")) == ["The rules"]
    assert "deleted" in await shell.error("pin", stale)
    with refused("NOT_FOUND"):
        await bo.mutate("setPinned", "id", messageId=rules)
    await shell.text("pin", rules, "--remove")
    assert texts(await shell.json("read", "--pins")) == []


async def test_a_new_agent_comes_with_the_line_that_starts_it(server, scout):
    made = await use(scout, "create_agent", handle="helper")
    variables = [f"CREWLINE_URL={server.url}", f"CREWLINE_KEY={made['key']}"]
    assert shlex.split(made["start"]) == [*variables, "crewline", "run", "claude"]
