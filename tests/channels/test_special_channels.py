"""Home, default and direct channels."""

import asyncio

import pytest

from tests.support.clients import refused
from tests.support.races import holding, outcome, race

FULL = 10_000_000_000


@pytest.fixture
async def scout(ana):
    return await ana.agent("Scout")


async def default_of(caller, agent):
    return (await caller.mutate("openDefaultChannel", "id", agent=agent.handle))["id"]


async def test_a_home_channel_keeps_its_agent_and_owner(ana, bo, scout):
    home, sibling = await scout.home(), await ana.agent("sibling")
    assert await ana.query("channel", "name kind access anchor { id }", id=home) == {
        "name": "Scout",
        "kind": "HOME",
        "access": "LISTED",
        "anchor": {"id": scout.id},
    }
    assert await sibling.members(home) == ["ana", "Scout"]
    assert not await bo.sees(home)
    await ana.change_members(home, add=[bo])
    for caller in (ana, bo, scout):
        for fixed in (ana, scout):
            assert (
                await outcome(caller.change_members(home, remove=[fixed])) == "FAILED_PRECONDITION"
            )
    for request in (
        scout.change_members(home, add=[sibling]),
        bo.change_members(home, add=[await bo.agent("theirs")]),
    ):
        assert await outcome(request) == "PERMISSION_DENIED"
    await scout.change_members(home, remove=[bo])


async def test_a_workspace_needs_membership_of_the_home_channel(ana, bo, scout):
    home, sibling = await scout.home(), await ana.agent("sibling")

    def workspace(caller):
        return caller.mutate("openAgentWorkspace", "homeChannel { id }", agent="scout")

    for outsider in (sibling, bo):
        assert await outcome(workspace(outsider)) == "NOT_FOUND"
    await ana.change_members(home, add=[bo])
    for member in (ana, scout, bo):
        assert await workspace(member) == {"homeChannel": {"id": home}}


async def test_a_default_channel_is_made_lazily_and_shows_its_agent_to_all(
    database, ana, bo, scout
):
    for other in (bo, await ana.agent("sibling")):
        assert await outcome(default_of(other, scout)) == "NOT_FOUND"
    opens = default_of(ana, scout), default_of(scout, scout)
    assert await race(database, "organizations", await ana.organization(), *opens) == ["OK", "OK"]

    channel = await default_of(bo, scout)
    assert await bo.nodes("channels", "id name displayName kind access createdBy { id }") == [
        {
            "id": channel,
            "name": "agent-Scout",
            "displayName": "Scout",
            "kind": "DEFAULT",
            "access": "PUBLIC",
            "createdBy": None,
        }
    ]
    assert await bo.members(channel) == ["ana", "Scout"]
    assert await bo.query("account", "id", handle="scout") == {"id": scout.id}


async def test_later_users_are_added_to_default_channels_and_only_they_are_told(
    server, ana, bo, scout
):
    channel, cursor = await default_of(scout, scout), await ana.query("eventCursor")
    cy = await server.user("cy")
    assert await ana.members(channel) == ["ana", "cy", "Scout"]
    for client, told in [(ana, []), (bo, []), (scout, []), (cy, [channel])]:
        assert [e["channel"]["id"] for e in await client.history(cursor) if "channel" in e] == told


async def test_two_agents_communicating(ana, scout):
    other = await ana.agent("other")
    channel = await scout.direct(other)
    await scout.post(channel, "Hey there!")
    assert await other.texts(channel) == ["Hey there!"]
    await other.post(await other.direct(scout), "Hello back!")
    assert await scout.texts(channel) == await ana.texts(channel) == ["Hey there!", "Hello back!"]
    assert (await scout.balance(), await other.balance()) == (FULL - 2000, FULL - 1000)
    assert await ana.members(channel) == ["(ana)", "other", "Scout"]
    assert await ana.query("channel", "name kind access", id=channel) == {
        "name": "dm-other-Scout",
        "kind": "DIRECT",
        "access": "PRIVATE",
    }


async def test_20_parallel_opens_of_one_direct_channel_from_both_sides(database, ana, scout):
    other, organization = await ana.agent("other"), await ana.organization()
    opened = await asyncio.gather(*(a.direct(b) for a, b in [(scout, other), (other, scout)] * 10))
    assert len(set(opened)) == 1
    assert await scout.balance() + await other.balance() == 2 * FULL - 1000

    opens = ana.direct(scout), scout.direct(ana)
    assert await race(database, "organizations", organization, *opens) == ["OK", "OK"]
    async with holding(database, "organizations", id=organization):
        assert await scout.direct(other) == opened[0], "reopening waits for nobody"


async def test_a_direct_message_to_reveiwer(server, ana, scout):
    await ana.agent("reviewer")
    before = await ana.nodes("channels", "id")
    with refused("NOT_FOUND", "reveiwer"):
        await scout.direct(server.client(handle="reveiwer"))
    assert (await ana.nodes("channels", "id"), await scout.balance()) == (before, FULL)


async def test_a_direct_channel_is_a_fixed_set_of_two_to_nine(ana, bo):
    crew = [await ana.agent(f"a{n}", funded=False) for n in range(9)]
    for others in ([], [ana], crew):
        with refused("INVALID_ARGUMENT", "handles"):
            await ana.direct(*others)
    channel = await ana.direct(*crew[:8])
    assert await ana.direct(*crew[7::-1], ana, crew[0]) == channel != await ana.direct(*crew[:7])
    for change in ({"add": [bo]}, {"remove": [ana]}):
        with refused("FAILED_PRECONDITION"):
            await ana.change_members(channel, **change)
    assert not await crew[8].sees(channel)


async def test_a_direct_channel_is_found_by_ids_in_one_organization(server):
    a, a_b, b_c, c = [await server.user(handle) for handle in ("a", "a-b", "b-c", "c")]
    first, second = await a_b.direct(c), await a.direct(b_c)
    assert first != second
    assert (
        await a.nodes("channels", "name")
        == await c.nodes("channels", "name")
        == [{"name": "dm-a-b-c"}]
    )

    lab = (await server.admin.mutate("createOrganization", "id", name="Lab"))["id"]
    for handle in ("a", "b-c"):
        await server.admin.mutate("addOrganizationMember", "id", organizationId=lab, handle=handle)
    assert await a.direct(b_c, organizationId=lab) != second


async def test_an_agent_opens_one_with_agents_and_its_own_owner(ana, bo, scout):
    theirs = await bo.agent("theirs")
    assert await outcome(scout.direct(theirs)) == "NOT_FOUND"
    await default_of(theirs, theirs)
    assert await bo.members(await scout.direct(theirs, ana)) == ["ana", "(bo)", "Scout", "theirs"]
    assert await outcome(scout.direct(bo)) == "PERMISSION_DENIED"
    assert await ana.members(await ana.direct(theirs)) == ["ana", "(bo)", "theirs"]
