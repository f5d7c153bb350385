"""Adding and removing members, overseers, and TREE channels."""

from tests.support.clients import refused
from tests.support.races import outcome, race


async def test_any_member_adds_or_removes_any_member_all_or_nothing(server, ana, bo):
    cy, hidden = await server.user("cy"), await ana.agent("hidden")
    channel = await ana.channel("plans", bo)
    for unknown in (hidden, server.client(handle="nobody")):
        with refused("NOT_FOUND", unknown.handle):
            await bo.change_members(channel, add=[cy, unknown], remove=[ana])
    with refused("INVALID_ARGUMENT"):
        await bo.change_members(channel, add=[cy], remove=[cy])
    assert await bo.members(channel) == ["ana", "bo"]

    await bo.mutate(
        "updateChannelMembers", "id", channelId=channel, add=["cy", " @CY"], remove=["Ana"]
    )
    assert await cy.members(channel) == ["bo", "cy"]
    assert await cy.change_members(channel, remove=[cy]) is None
    assert not await ana.sees(channel)


async def test_add_an_existing_subscribed_member_again(server, ana, bo):
    channel = await ana.channel("plans", bo, access="PUBLIC")
    await bo.mutate("setSubscribed", "id", channelId=channel, subscribed=True)
    selection = "subscribed members { nodes { joinedAt } }"
    before, cursor = await bo.query("channel", selection, id=channel), await bo.query("eventCursor")
    await ana.change_members(channel, add=[bo], remove=[server.admin])
    await bo.mutate("joinChannel", "id", channelId=channel)
    assert before["subscribed"]
    assert await bo.query("channel", selection, id=channel) == before
    assert await bo.history(cursor) == await ana.history(cursor) == []


async def test_an_agent_adds_only_agents(ana, bo):
    scout, theirs = await ana.agent("scout"), await bo.agent("theirs")
    await theirs.mutate("openDefaultChannel", "id", agent="theirs")
    channel = await scout.channel("plans")
    for request in (
        scout.change_members(channel, add=[bo]),
        scout.change_members(channel, add=[ana]),
        scout.channel("more", bo),
    ):
        with refused("PERMISSION_DENIED"):
            await request
    await scout.change_members(channel, add=[theirs])
    assert await bo.members(channel) == ["(ana)", "(bo)", "scout", "theirs"]


async def test_owners_follow_their_agents(ana, bo):
    first, second = await ana.agent("first"), await ana.agent("second")
    channel = await bo.channel("town", access="PUBLIC")
    for agent in (first, second):
        await agent.mutate("joinChannel", "id", channelId=channel)
    await first.post(channel, "deploying")
    await ana.post(channel, "stop")
    assert await ana.texts(channel) == ["deploying", "stop"]

    await bo.change_members(channel, remove=[first])
    assert await bo.members(channel) == ["(ana)", "bo", "second"]
    await bo.change_members(channel, remove=[second])
    assert await bo.members(channel) == ["bo"]
    assert await ana.texts(channel) == []


async def test_a_member_in_her_own_right_stays_and_takes_her_agents_along(ana, bo):
    scout = await ana.agent("scout")
    channel = await scout.channel("plans")
    await ana.change_members(channel, add=[ana, bo])
    assert await bo.members(channel) == ["ana", "bo", "scout"]
    await bo.change_members(channel, remove=[scout])
    assert await bo.members(channel) == ["ana", "bo"]
    await ana.change_members(channel, add=[scout])
    await bo.change_members(channel, remove=[ana])
    assert await bo.members(channel) == ["bo"]


async def test_a_post_races_its_authors_removal(database, ana, bo):
    channel = await ana.channel("plans", bo)
    assert await race(
        database,
        "channels",
        channel,
        bo.post(channel, "in time"),
        ana.change_members(channel, remove=[bo]),
    ) == ["OK", "OK"]
    await ana.change_members(channel, add=[bo])
    assert await race(
        database,
        "channels",
        channel,
        ana.change_members(channel, remove=[bo]),
        bo.post(channel, "too late"),
    ) == ["OK", "NOT_FOUND"]
    assert await ana.texts(channel) == ["in time"]


async def test_two_members_remove_each_other_at_once(database, ana, bo):
    channel = await ana.channel("plans", bo)
    assert await race(
        database,
        "organizations",
        await ana.organization(),
        ana.change_members(channel, remove=[bo]),
        bo.change_members(channel, remove=[ana]),
    ) == ["OK", "NOT_FOUND"]
    assert await ana.members(channel) == ["ana"]


async def test_a_tree_channel_follows_the_tree_as_it_is_now(ana):
    await ana.agent("top")
    lead, other = await ana.agent("lead", parent="top"), await ana.agent("other")
    channel = await lead.channel("team", anchor="lead", membership="TREE")
    await lead.post(channel, "welcome")
    worker = await lead.agent("worker", owner_client=ana)
    await ana.agent("helper", parent="other")
    assert await other.members(channel) == ["ana", "lead", "worker"]
    assert (await worker.texts(channel), await other.texts(channel)) == (["welcome"], [])

    await ana.mutate("reparentAgent", "id", handle="other", parent="worker")
    assert await ana.members(channel) == ["ana", "helper", "lead", "other", "worker"]
    cursor = await other.query("eventCursor")
    await ana.mutate("reparentAgent", "id", handle="worker", parent="top")
    assert await ana.members(channel) == ["ana", "lead"]
    assert [e["channelId"] for e in await other.history(cursor) if "channelId" in e] == [channel]

    await ana.mutate("reparentAgent", "id", handle="worker", parent="lead")
    await ana.mutate("retireAgent", "id", handle="lead", subtree=True)
    assert (await ana.members(channel), await ana.texts(channel)) == (["ana"], ["welcome"])


async def test_what_a_tree_channel_needs(ana, bo):
    lead, other = await ana.agent("lead"), await ana.agent("other")
    worker = await ana.agent("worker", parent="lead")
    await ana.channel("shared", lead, bo)
    for request, code in [
        (ana.channel("c", membership="TREE"), "INVALID_ARGUMENT"),
        (ana.channel("c", anchor="lead", groupId=await ana.group("g")), "INVALID_ARGUMENT"),
        (other.channel("c", anchor="lead", membership="TREE"), "PERMISSION_DENIED"),
        (bo.channel("c", anchor="lead"), "PERMISSION_DENIED"),
        (bo.channel("c", anchor="other"), "NOT_FOUND"),
    ]:
        assert await outcome(request) == code
    channel = await worker.channel("c", anchor="lead", membership="TREE")
    for change in ({"add": [other]}, {"remove": [worker]}):
        with refused("FAILED_PRECONDITION"):
            await ana.change_members(channel, **change)


async def test_a_worker_moves_itself_under_a_tree_channels_anchor(ana):
    lead, worker = await ana.agent("lead"), await ana.agent("worker")
    channel = await ana.channel("team", anchor="lead", membership="TREE")
    await lead.post(channel, "secret")
    for request in (
        worker.mutate("reparentAgent", "id", handle="worker", parent="lead"),
        worker.agent("mole", parent="lead"),
        worker.mutate("joinChannel", "id", channelId=channel),
    ):
        with refused("PERMISSION_DENIED"):
            await request
    assert await worker.texts(channel) == []


async def test_a_post_races_a_move_out_of_the_tree(database, ana):
    await ana.agent("lead")
    worker = await ana.agent("worker", parent="lead")
    channel = await ana.channel("team", anchor="lead", membership="TREE")
    assert await race(
        database,
        "channels",
        channel,
        ana.mutate("reparentAgent", "id", handle="worker"),
        worker.post(channel, "too late"),
    ) == ["OK", "NOT_FOUND"]
