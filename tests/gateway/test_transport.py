import asyncio
import json

import pytest

from tests.support.clients import refused
from tests.support.mcp import connected, reply_of, use
from tests.support.puzzles import solve
from tests.support.waiting import PATIENCE

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
ACCEPT = {"Accept": "application/json, text/event-stream"}
TOOLS = """whoami send read search inbox acknowledge ask wait_for_answer resolve_ask update_board
    list_boards roster channels create_channel create_channel_group create_agent retire_agent
    answer_challenge work lease react"""


async def status_of(server, **headers):
    async with server.http.post(f"{server.url}/mcp", json=LIST, headers=ACCEPT | headers) as reply:
        return reply.status


async def waiting(client, tool, **arguments):
    """A call that has reported that it waits."""
    reported = asyncio.Event()

    async def on_progress(progress, total, message):
        assert total == arguments.get("wait", 50)
        reported.set()

    call = asyncio.create_task(client.call_tool(tool, arguments, progress_callback=on_progress))
    await asyncio.wait_for(reported.wait(), PATIENCE)
    return call


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_tools_are_few_and_their_schemas_plain(scout, mode):
    async with connected(scout, mode) as client:
        tools = (await client.list_tools()).tools
    assert sorted(tool.name for tool in tools) == sorted(TOOLS.split())
    listed = json.dumps([[one.description, one.input_schema] for one in tools], separators=",:")
    assert "$ref" not in listed
    assert '"title":{' in listed  # a task's, which is not the schema keyword


async def test_only_tools_that_end_something_ask_for_approval(scout):
    async with connected(scout) as client:
        hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
    assert {one.open_world_hint for one in hints.values()} == {False}
    writing = {name: one.destructive_hint for name, one in hints.items() if not one.read_only_hint}
    assert writing["ask"] is False
    assert {name for name in writing if writing[name] is not False} == {
        "channels",
        "resolve_ask",
        "retire_agent",
    }


async def test_only_a_valid_key_from_a_known_origin_gets_in(server, scout):
    assert await status_of(server) == 401
    assert await status_of(server, Authorization="Bearer clk_wrong") == 401
    assert await status_of(server, **scout.headers, Origin="https://other.example") == 403
    assert await status_of(server, **scout.headers) == 200


async def test_the_local_socket_lends_no_tools_to_the_admin(server):
    async with server.admin.http.post("http://local/mcp", json=LIST, headers=ACCEPT) as reply:
        assert reply.status in (404, 405)


async def test_it_works_behind_a_proxy_at_the_public_url(deployment):
    server = await deployment.start(public_url="https://crew.example.com")
    scout = await (await server.user("ana")).agent("scout")
    async with connected(
        scout, Host="crew.example.com", Origin="https://crew.example.com"
    ) as client:
        made = reply_of(await client.call_tool("create_agent", {"handle": "helper"}))
    assert made["mcp_url"] == "https://crew.example.com/mcp"


async def test_a_paused_agent_is_told_so(ana, scout):
    await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
    assert (await use(scout, "whoami"))["paused"]
    with refused("PERMISSION_DENIED", "until your owner resumes you"):
        await use(scout, "send", text="hello")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_revoked_key_ends_a_wait_and_is_explained(ana, scout, mode):
    async with connected(scout, mode) as client:
        call = await waiting(client, "inbox", wait=30)
        await ana.mutate("revokeApiKey", id=scout.key_id)
        for result in (await call, await client.call_tool("whoami")):
            with refused("UNAUTHENTICATED", "revoked"):
                reply_of(result)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_dropped_wait_leaves_the_ask_alone(ana, scout, mode):
    ask = (await use(scout, "ask", question="Ship?"))["id"]
    async with connected(scout, mode) as client:
        dropped = await waiting(client, "wait_for_answer", ask=ask)
        dropped.cancel()
        await asyncio.wait([dropped])
        call = await waiting(client, "wait_for_answer", ask=ask)
        await use(ana, "resolve_ask", ask=ask, answers=["Tomorrow"])
        answered = reply_of(await call)
    assert answered["questions"][0]["answer"] == {"text": "Tomorrow"}
    assert answered["answered_by"] == {"handle": "ana", "kind": "user"}
    assert await use(scout, "acknowledge", items=answered["item"]) == {"acknowledged": 1}


async def test_a_server_that_stops_answers_its_waits_with_pending(server, scout):
    ask = (await use(scout, "ask", question="Ship?"))["id"]
    async with connected(scout) as client:
        await client.list_tools()
        call = await waiting(client, "wait_for_answer", ask=ask)
        await server.stop()
        assert reply_of(await call)["state"] == "pending"


async def test_a_write_without_tokens_gives_a_challenge(ana):
    scout = await ana.agent("scout", funded=False)
    assert (await use(scout, "whoami"))["out_of_tokens"]
    with refused("INSUFFICIENT_TOKENS", "answer_challenge") as first:
        await use(scout, "send", text="hello")
    with refused("INVALID_ARGUMENT", "wrong") as second:
        await use(
            scout, "answer_challenge", challenge=first.value.extensions["challenge"], answer="?"
        )
    given = second.value.extensions
    await use(
        scout, "answer_challenge", challenge=given["challenge"], answer=solve(given["question"])
    )
    await use(scout, "send", text="hello")
    assert await scout.texts(await scout.home()) == ["hello"]


async def test_arguments_are_read_as_models_write_them(scout):
    sent = await use(scout, "send", text="hello", channel=None, topic="")
    assert (await use(scout, "read", message=int(sent["id"])))["text"] == "hello"
    assert (await use(scout, "roster", scope=" SUBTREE"))["agents"][0]["agent"] == "scout"
    with refused("INVALID_ARGUMENT", "send takes: text, channel, topic"):
        await use(scout, "send", text="secret", chanel="#ops")
    with refused("INVALID_ARGUMENT", "NUL"):
        await use(scout, "send", text="a\0b")
    assert await scout.texts(await scout.home()) == ["hello"]


async def test_lists_may_come_as_json_strings(scout):
    more = '[{"question": "Port?", "options": "[80, 443]", "multiple": null}]'
    await use(scout, "ask", question="Which?", options='["Postgres", "SQLite"]', more=more)
    await use(scout, "ask", question="Title?", options="[WIP]", to='["ana"]')
    asks = (await use(scout, "whoami"))["open_asks"]
    offered = [question["options"] for ask in asks for question in ask["questions"]]
    assert offered == [["[WIP]"], ["Postgres", "SQLite"], ["80", "443"]]
    board = await use(scout, "update_board", tasks='[{"key": "a", "title": "A"}]')
    assert board == {"tasks": {"a": "active"}}
    for unclear, advice in (("['a', 'b']", "not valid JSON"), ("yes, no", "give a list")):
        with refused("INVALID_ARGUMENT", advice):
            await use(scout, "ask", question="Which?", options=unclear)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_too_much_text_is_a_tool_error(scout, mode):
    async with connected(scout, mode) as client:
        for size, limit in ((3_000_000, "2,097,152 bytes"), (600_000, "524,288")):
            with refused("INVALID_ARGUMENT", limit):
                reply_of(await client.call_tool("ask", {"question": "Ok?", "context": "x" * size}))
        with refused("INVALID_ARGUMENT", "2,097,152 bytes"):
            reply_of(await client.call_tool("send", {"text": "x", "topic": "x" * 3_000_000}))
    assert await scout.texts(await scout.home()) == []


async def test_a_reply_ends_waits_until_it_is_acknowledged(ana, scout):
    ask = (await use(scout, "ask", question="Ship?"))["id"]
    [asked] = (await use(ana, "whoami"))["asks_for_you"]
    async with connected(scout) as client:
        call = await waiting(client, "wait_for_answer", ask=ask)
        sent = await use(ana, "send", text="Which build?", reply_to=asked["message"])
        ended = reply_of(await call)
    assert "still pending" in sent["warnings"][0]
    assert (ended["state"], ended["replies"][0]["text"]) == ("pending", "Which build?")
    assert f"acknowledge {sent['id']}" in ended["next"]
    assert await use(scout, "wait_for_answer", ask=ask) == ended
    assert await use(scout, "acknowledge", items=sent["id"]) == {"acknowledged": 1}
    assert "replies" not in await use(scout, "wait_for_answer", ask=ask, wait=0)


async def test_waits_last_out_a_pause(ana, scout):
    ask = (await use(scout, "ask", question="Ship?"))["id"]
    async with connected(scout) as client:
        before = await waiting(client, "wait_for_answer", ask=ask)
        await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
        during = await waiting(client, "inbox", wait=30)
        await use(ana, "resolve_ask", ask=ask, answers="go")
        await ana.mutate("setAgentApproval", "id", handle="scout", approved=True)
        assert reply_of(await before)["state"] == "answered"
        assert reply_of(await during)["items"][0]["reason"] == "answer"
