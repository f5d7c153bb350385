"""Owners follow their agents in, and out again."""

import pytest

from tests.support.clients import refused
from tests.support.talk import answer, ask


@pytest.fixture
async def guest(bo):
    """One of bo's agents, which the whole organization sees."""
    made = await bo.agent("guest")
    await bo.mutate("openDefaultChannel", "id", agent="guest")
    return made


def retire(owner, agent, **arguments):
    return owner.mutate("retireAgent", "id", handle=agent.handle, **arguments)


async def test_an_owner_leaves_with_her_last_agent(ana, bo, guest):
    second = await guest.agent("second", owner_client=bo)
    await bo.mutate("openDefaultChannel", "id", agent="second")
    private, direct = await ana.channel("private", guest, second), await ana.direct(guest)
    await retire(bo, guest)
    assert await ana.members(private) == ["ana", "(bo)", "second"]

    cursor = await bo.query("eventCursor")
    await retire(bo, second)
    assert {"ChannelLeft": private} in [
        {event["__typename"]: event.get("channelId")} for event in await bo.history(cursor)
    ]
    for channel in (private, direct):
        assert await ana.members(channel) == ["ana"]
        assert not await bo.sees(channel)
    await ana.post(private, "not for bo")
    assert await bo.texts(private) == []


async def test_she_becomes_a_member_where_no_other_owner_takes_part(server, ana, bo, guest, scout):
    child = await scout.agent("child", owner_client=ana)
    own, direct = await scout.channel("own", child), await scout.direct(child)
    shared = await scout.channel("shared", guest)
    for channel in (own, direct, shared):
        await scout.post(channel, "kept")
    await retire(ana, scout, subtree=True)
    await retire(bo, guest)
    for reader, channel in [(ana, own), (ana, direct), (bo, shared)]:
        assert await reader.members(channel) == [reader.handle]
        assert await reader.texts(channel) == ["kept"]
    assert not await ana.sees(shared)

    membership = {"organizationId": await ana.organization(), "handle": "ana"}
    await server.admin.mutate("removeOrganizationMember", "id", **membership)
    await server.admin.mutate("addOrganizationMember", "id", **membership)
    assert await ana.texts(direct) == ["kept"]
    assert not await ana.sees(shared)


@pytest.mark.parametrize("access", ["PRIVATE", "LISTED"])
async def test_an_agent_brings_no_new_owner_to_what_a_user_made_or_wrote(
    ana, bo, scout, guest, access
):
    made = await ana.channel("made", scout, access=access)
    written, answered = [await scout.channel(name, access=access) for name in ("w", "a")]
    await ana.post(written, "between us")
    await answer(ana, await ask(scout, answered))
    sibling = await ana.agent("sibling")
    for channel in (made, written, answered):
        with refused("PERMISSION_DENIED", "@guest would bring its owner"):
            await scout.change_members(channel, add=[sibling, guest])
        assert await bo.texts(channel) == []
        await scout.change_members(channel, add=[sibling])

    await ana.change_members(made, add=[bo])
    await scout.change_members(made, add=[guest])
    assert await ana.members(made) == ["ana", "bo", "guest", "scout", "sibling"]


async def test_it_may_where_only_agents_have_written_or_anyone_may_join(ana, bo, scout, guest):
    agents_only, public = (
        await scout.channel("bots"),
        await ana.channel("all", scout, access="PUBLIC"),
    )
    await scout.post(agents_only, "hello")
    await ana.post(public, "hello")
    for channel in (agents_only, public):
        await scout.change_members(channel, add=[guest])
        assert await bo.texts(channel) == ["hello"]


async def test_public_counts_only_for_an_owner_in_the_channels_audience(ana, bo, scout, guest):
    channel = await ana.channel("pay", scout, access="PUBLIC", groupId=await ana.group("mine"))
    with refused("PERMISSION_DENIED", "@guest would bring its owner"):
        await scout.change_members(channel, add=[guest])
    assert not await bo.sees(channel)
