"""Access is judged when an event is read, by the present state."""

import asyncio
from contextlib import aclosing

import pytest

from crewline.core.errors import Refusal
from crewline.live.hub import Hub
from crewline.live.streams import follow
from crewline.store.events.positions import LogPosition
from crewline.store.events.replay import BATCH_SIZE, Filter
from tests.support.clients import refused
from tests.support.streams import StreamEnded
from tests.support.talk import ask, logged, patch_board, posted_texts, until_listening


def members(client, channel, **change):
    return client.mutate("updateChannelMembers", "id", channelId=channel, **change)


def channels_left(events):
    return [event["channelId"] for event in events if event["__typename"] == "ChannelLeft"]


async def test_subscribe_be_removed_others_post_and_replay(ana, bo, room):
    own = await bo.channel("own")
    async with bo.subscribe() as live:
        await members(ana, room, remove=["bo"])
        await ana.post(room, "@bo secret")
        await bo.post(own, "the end")
        received = await live.until("MessagePosted")
    async with bo.subscribe(after=live.opening["cursor"]) as resumed:
        assert resumed.replayed == received
    assert [event["__typename"] for event in received] == ["ChannelLeft", "MessagePosted"]
    assert (channels_left(received), posted_texts(received)) == ([room], ["the end"])


async def test_channel_left_is_skipped_for_someone_who_is_back(ana, bo, room):
    cursor = await bo.query("eventCursor")
    await members(ana, room, remove=["bo"])
    await ana.post(room, "meanwhile")
    async with bo.subscribe() as events:
        await members(ana, room, add=["bo"])
        assert (await events.next("ChannelChanged"))["channel"]["id"] == room
    replayed = await logged(bo, cursor)
    assert (channels_left(replayed), posted_texts(replayed)) == ([], ["meanwhile"])


async def test_a_tree_move_sends_channel_changed_or_one_channel_left(ana, scout):
    worker = await ana.agent("worker")
    tree = await ana.channel("tree", anchor="scout", membership="TREE")
    async with worker.subscribe(channelIds=[tree]) as events:
        await ana.mutate("reparentAgent", "id", handle="worker", parent="scout")
        await events.next("ChannelChanged")
        await ana.post(tree, "inside")
        assert posted_texts([await events.next()]) == ["inside"]
        await ana.mutate("reparentAgent", "id", handle="worker")
        await ana.post(tree, "outside")
        assert channels_left([await events.next()]) == [tree]
    replayed = await logged(worker, events.opening["cursor"])
    assert (channels_left(replayed), posted_texts(replayed)) == ([tree], [])


async def test_leaving_an_organization_sends_one_channel_left(server, ana, bo, room):
    [main] = (await bo.query("viewer", "organizations { id }"))["organizations"]
    async with bo.subscribe() as events:
        await server.admin.mutate(
            "removeOrganizationMember", "id", organizationId=main["id"], handle="bo"
        )
        await ana.post(room, "secret")
        assert (await events.next("ChannelLeft"))["channelId"] == room
    replayed = await logged(bo, events.opening["cursor"])
    assert (channels_left(replayed), posted_texts(replayed)) == ([room], [])


async def test_seeing_a_channel_brings_none_of_its_talk(server, ana, scout):
    outsider = await server.user("cy")
    own, public = await outsider.channel("own"), await ana.channel("public", access="PUBLIC")
    async with outsider.subscribe() as events:
        await ana.post(public, "@cy")
        [topic] = await ana.nodes("topics", "id", channelId=public)
        await ana.mutate("updateTopic", "id", id=topic["id"], name="secret")
        await ask(scout, await scout.home())
        await patch_board(scout, halt={"kind": "BLOCKED"})
        await ana.channel("private")
        await outsider.post(own, "the end")
        received = await events.until("MessagePosted")
    assert len(received) == 1 and posted_texts(received) == ["the end"]
    assert await logged(outsider, events.opening["cursor"]) == received


async def test_revoke_a_key_on_one_server_while_it_subscribes_and_waits_on_another(
    deployment, ana, scout
):
    other = await deployment.start()
    async with scout.on(other).subscribe() as events:
        wait = asyncio.create_task(scout.on(other).nodes("inbox", "id", waitSeconds=300))
        await until_listening(other, 2)
        await ana.mutate("revokeApiKey", id=scout.key_id)
        with refused("UNAUTHENTICATED"):
            await wait
        with pytest.raises(StreamEnded):
            await events.next("MessagePosted")


async def test_a_pause_in_mid_replay_ends_the_stream_and_skips_nothing(
    deployment, ana, scout, room
):
    # Driven step by step on a server that is slow to notice: a socket would read ahead.
    services = (await deployment.start(tick_seconds=1)).running.services
    cursor = await scout.query("eventCursor")
    await asyncio.gather(*(ana.post(room, "hi") for _ in range(BATCH_SIZE + 1)))
    caller = await services.identify(scout.token)
    async with aclosing(follow(services.hub, caller, LogPosition.of(cursor), Filter())) as events:
        for _ in range(BATCH_SIZE):
            await anext(events)
        await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
        with pytest.raises(Refusal, match="paused"):
            await anext(events)


async def test_a_pause_too_brief_to_end_a_stream_leaves_no_gap_in_it(monkeypatch, ana, scout, room):
    async def notices_nothing(_):
        pass

    monkeypatch.setattr(Hub, "_check_credentials", notices_nothing)
    async with scout.subscribe() as stream, ana.subscribe() as witness:
        await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
        await ana.post(room, "during")
        await witness.next("MessagePosted")
        await ana.mutate("setAgentApproval", "id", handle="scout", approved=True)
        await ana.post(room, "after")
        assert (await stream.next("MessagePosted"))["message"]["text"] == "during"
