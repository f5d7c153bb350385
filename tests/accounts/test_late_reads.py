"""A field is judged by access as it is when the field is loaded, however nested or late."""

import asyncio
import json
import re

import pytest
from graphql import get_named_type, is_leaf_type

from crewline.live.listeners import Listener
from crewline.resolvers.root import schema
from crewline.server.graphql.plan import declaration
from crewline.store.messages import messages
from tests.support.talk import ask, ask_block, post_asks, until_listening

# A shared field is rendered once for all subscribers. Here is the way to each, from `hidden`.
REACHED_BY = {
    "Message.replyTo": "message(id: $message) { %s }",
    "Message.channel": "message(id: $message) { %s }",
    "Message.reactions": "message(id: $message) { %s }",
    "Ask.message": "ask(id: $ask) { %s }",
    "Ask.channel": "ask(id: $ask) { %s }",
    "Ask.replies": "ask(id: $ask) { %s }",
    "FileBlock.html": "message(id: $message) { blocks { ... on FileBlock { %s } } }",
    "FileBlock.content": "message(id: $message) { blocks { ... on FileBlock { %s } } }",
    "Topic.mergedInto": "topic(id: $topic) { %s }",
    "ChannelGroup.parent": 'channelGroup(ref: "inner") { %s }',
}
# These load nothing, or only the profile of somebody who made what the caller has just read.
NEED_NO_CHECK = {
    "TextBlock.html",
    "Question.html",
    "Account.owner",
    "ChannelGroup.owner",
    "Channel.createdBy",
}


def shared_fields():
    return {
        f"{name}.{field_name}": field
        for name, type_ in schema._schema.type_map.items()
        for field_name, field in getattr(type_, "fields", {}).items()
        if (declared := declaration(field)) and declared.metadata.get("shared")
    }


def selection_of(name, field):
    named, field_name = get_named_type(field.type), name.partition(".")[2]
    if is_leaf_type(named):
        return field_name
    leaves = [key for key, one in named.fields.items() if is_leaf_type(get_named_type(one.type))]
    return f"{field_name} {{ {' '.join(leaves)} }}"


@pytest.fixture
async def hidden(ana, bo):
    """What bo reads until he is removed. Every name and text in it says "classified"."""
    outer = await ana.group("classified", visibility="SHARED")
    await ana.group("inner", parentId=outer)
    room = await ana.channel("classified", bo)
    quoted = await ana.post(room, "classified")
    file = {"file": {"name": "log", "content": "classified", "document": True}}
    message, ask_id = await post_asks(
        ana, room, {"text": "classified"}, file, ask_block(), replyTo=quoted
    )
    await bo.post(room, "classified", replyTo=message)
    await ana.mutate("setReaction", "id", messageId=message, emoji="👍")
    await ana.post(room, "classified", topic="classified")
    [topic] = await ana.nodes("topics", "id", channelId=room, name="general")
    await ana.mutate("updateTopic", "id", id=topic["id"], name="classified", merge=True)
    return {"room": room, "quoted": quoted, "message": message, "ask": ask_id, "topic": topic["id"]}


def held_by_a_wait(client, root_field, hidden):
    """Its root field is read at once, and what is nested in it only after the wait."""
    for name, id in hidden.items():
        root_field = root_field.replace(f"${name}", f'"{id}"')
    wait = "inbox(waitSeconds: 1, reasons: [HALT]) { nodes { id } }"
    return asyncio.ensure_future(client.send(f"{{ {root_field} {wait} }}"))


async def test_every_shared_field_is_judged_when_it_is_loaded(server, ana, bo, hidden):
    fields = shared_fields()
    assert fields.keys() == REACHED_BY.keys() | NEED_NO_CHECK, "Say how each one is reached."
    selections = {
        name: path % selection_of(name, fields[name]) for name, path in REACHED_BY.items()
    }

    async def shown(change):
        asked = [held_by_a_wait(bo, selection, hidden) for selection in selections.values()]
        await until_listening(server, len(asked))
        await change
        replies = dict(zip(selections, await asyncio.gather(*asked), strict=True))
        assert "INTERNAL" not in json.dumps(replies)
        return {
            name
            for name, reply in replies.items()
            if re.search('classified|"emoji"', json.dumps(reply))
        }

    assert await shown(asyncio.sleep(0)) == selections.keys()
    removal = {"organizationId": await bo.organization(), "handle": "bo"}
    assert await shown(server.admin.mutate("removeOrganizationMember", "id", **removal)) == set()


async def test_a_quoted_message_that_is_edited_after_the_removal(server, ana, bo, hidden):
    asked = held_by_a_wait(bo, "message(id: $message) { replyTo { text } }", hidden)
    await until_listening(server)
    await ana.change_members(hidden["room"], remove=[bo])
    await ana.mutate("editMessage", "id", id=hidden["quoted"], text="new")
    reply = await asked
    assert "errors" not in reply
    assert reply["data"]["message"] in ({"replyTo": None}, None)


@pytest.mark.parametrize("ending", ["UNAUTHENTICATED", "PERMISSION_DENIED"])
async def test_nothing_is_loaded_once_the_credential_has_ended(server, ana, scout, ending):
    home = await scout.home()
    message = await scout.post(home, "a reply", replyTo=await ana.post(home, "classified"))
    asked = asyncio.ensure_future(
        scout.send(
            """query($message: ID!, $ask: ID!) {
                message(id: $message) { replyTo { text } }
                ask(id: $ask, waitSeconds: 30) { state }
            }""",
            message=message,
            ask=await ask(scout, home),
        )
    )
    await until_listening(server)
    if ending == "UNAUTHENTICATED":
        await ana.mutate("revokeApiKey", id=scout.key_id)
    else:
        await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
    reply = await asked
    assert "classified" not in json.dumps(reply)
    assert {error["extensions"]["code"] for error in reply["errors"]} == {ending}


@pytest.mark.parametrize("removed_first", [True, False])
async def test_subscribers_who_share_a_rendering_each_get_what_is_theirs(
    server, ana, bo, hidden, monkeypatch, removed_first
):
    """bo is removed after the event has been handed out, and before its quotation is loaded."""
    loading, go_on, load = asyncio.Event(), asyncio.Event(), messages.lookup.visible

    async def late_load(*arguments):
        loading.set()
        await go_on.wait()
        return await load(*arguments)

    monkeypatch.setattr(messages.lookup, "visible", late_load)
    in_turn = [bo, ana] if removed_first else [ana, bo]
    monkeypatch.setattr(Listener, "offer", offering_in_turn([int(one.id) for one in in_turn]))
    selection = "__typename ... on MessagePosted { message { replyTo { text } } }"
    async with ana.subscribe(selection) as hers, bo.subscribe(selection) as his:
        await ana.post(hidden["room"], "a reply", replyTo=hidden["quoted"])
        await loading.wait()
        await ana.change_members(hidden["room"], remove=[bo])
        await ana.mutate("editMessage", "id", id=hidden["quoted"], text="new")
        go_on.set()
        assert (await hers.next("MessagePosted"))["message"] == {"replyTo": {"text": "new"}}
        assert (await his.next("MessagePosted"))["message"] == {"replyTo": None}


def offering_in_turn(account_ids, offer=Listener.offer):
    """The first account's subscriber gets each event first, and so is the one that renders it."""

    def delayed(listener, event):
        delay = 0.01 * account_ids.index(listener.caller.id)
        asyncio.get_running_loop().call_later(delay, offer, listener, event)

    return delayed


async def test_a_hidden_agent_shows_neither_as_a_parent_nor_as_an_anchor(ana, bo):
    lead = await ana.agent("lead")
    worker = await ana.agent("worker", parent="lead")
    attached = await ana.channel("attached", bo, worker, anchor="lead")
    assert await bo.query("account", "id", handle="lead") is None
    selection = "__typename ... on AgentPresenceChanged { entry { activity parent { handle } } }"
    async with ana.subscribe(selection) as hers, bo.subscribe(selection) as his:
        await worker.mutate("setPresence", "presence", working=True)
        for client, stream, seen in [(ana, hers, {"handle": lead.handle}), (bo, his, None)]:
            entries = await client.nodes("roster", "parent { handle }", vantage="worker")
            assert entries[-1] == {"parent": seen}
            assert (await stream.next("AgentPresenceChanged"))["entry"]["parent"] == seen
            assert await client.query("channel", "anchor { handle }", id=attached) == {
                "anchor": seen
            }
