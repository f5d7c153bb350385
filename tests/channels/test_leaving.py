"""What becomes of a channel when its last participant, a party or its anchor goes."""

from tests.support.clients import refused
from tests.support.races import outcome
from tests.support.talk import ask, ask_state, logged

OPEN = {"archived": False, "deserted": False, "reclaimable": False}
HERS = {"archived": True, "deserted": True, "reclaimable": True}
CLOSED = HERS | {"reclaimable": False}


def state(client, channel):
    return client.query("channel", "archived deserted reclaimable", id=channel)


def join(client, channel):
    return client.mutate("joinChannel", "archived", channelId=channel)


async def set_in_organization(server, user, is_in):
    change = "addOrganizationMember" if is_in else "removeOrganizationMember"
    main = await server.admin.organization()
    await server.admin.mutate(change, "id", organizationId=main, handle=user.handle)


async def test_only_the_last_to_leave_takes_a_channel_back(ana, bo, scout):
    channel = await bo.channel("plans", ana)
    await ana.post(channel, "kept")
    await ana.change_members(channel, remove=[bo, ana])
    assert await state(ana, channel) == HERS
    assert await ana.texts(channel) == []
    for other in (bo, scout):
        assert not await other.sees(channel)
        assert await outcome(join(other, channel)) == "NOT_FOUND"
    assert await join(ana, channel) == {"archived": False}
    assert await ana.texts(channel) == ["kept"]
    await ana.change_members(channel, add=[bo], remove=[ana])
    assert not await ana.sees(channel)


async def test_its_name_is_free_so_it_may_need_another_to_open_again(ana, bo):
    old = await ana.channel("plans", access="LISTED")
    await ana.change_members(old, remove=[ana])
    assert await state(bo, old) == CLOSED
    await bo.channel("plans", access="LISTED")
    with refused("ALREADY_EXISTS", "plans"):
        await ana.mutate("updateChannel", "id", id=old, archived=False)
    assert await state(ana, old) == HERS
    assert await join(ana, old) == {"archived": True}
    await ana.mutate("updateChannel", "id", id=old, archived=False, name="old-plans")
    assert await state(ana, old) == OPEN
    assert await outcome(bo.channel("old-plans")) == "ALREADY_EXISTS"


async def test_an_owner_takes_back_what_her_last_agent_left(ana, scout):
    channel = await scout.channel("notes")
    await scout.change_members(channel, remove=[scout])
    await ana.mutate("updateChannel", "id", id=channel, archived=False)
    assert await ana.members(channel) == ["ana"]


async def test_a_user_who_returns_to_the_organization_finds_her_channels(server, ana, bo, scout):
    own, direct, home = await ana.channel("own"), await ana.direct(bo), await scout.home()
    tree = await ana.channel("tree", anchor="scout", membership="TREE")
    gone = await ana.agent("gone")
    old_home = await gone.home()
    await ana.mutate("retireAgent", "id", handle="gone")
    await set_in_organization(server, ana, False)
    assert not await ana.sees(own)
    assert await state(bo, direct) == CLOSED
    await set_in_organization(server, ana, True)
    assert [await state(ana, one) for one in (own, direct, home, tree)] == [HERS, OPEN, OPEN, OPEN]
    assert await state(ana, old_home) == OPEN | {"archived": True}


async def test_a_direct_channel_with_one_party_left_is_only_read(ana, bo, scout):
    pair, trio = await ana.direct(scout), await ana.direct(scout, bo)
    await scout.post(pair, "last words")
    await ana.mutate("retireAgent", "id", handle="scout")
    with refused("FAILED_PRECONDITION", "Nobody is left"):
        await ana.post(pair, "hello?")
    with refused("FAILED_PRECONDITION", "Nobody is left"):
        await ana.mutate("updateChannel", "id", id=pair, archived=False)
    assert await ana.query("channel", "name parties { handle }", id=pair) == {
        "name": "dm-ana-scout",
        "parties": [{"handle": "ana"}, {"handle": "scout"}],
    }
    assert await ana.texts(pair) == ["last words"]
    assert await ana.post(trio, "two are left")
    assert await ana.post(await ana.direct(await ana.agent("scout")), "to the newcomer")


async def test_a_direct_channels_name_is_each_persons_own(ana, bo):
    direct = await ana.direct(bo)
    cursor, names = await bo.query("eventCursor"), "name displayName"
    for change in ({"displayName": "Boss"}, {"name": "Chief"}):
        [title] = change.values()
        renamed = await ana.mutate("updateChannel", names, id=direct, **change)
        assert renamed == {"name": "dm-ana-bo", "displayName": title}
    assert await bo.query("channel", names, id=direct) == {"name": "dm-ana-bo", "displayName": None}
    assert await logged(bo, cursor) == []
    assert len(await logged(ana, cursor, "ChannelChanged")) == 2
    assert await ana.nodes("channels", "id", name="#chief") == [{"id": direct}]
    assert await bo.nodes("channels", "id", name="chief") == []
    namesake = await ana.channel("chief")
    assert await ana.nodes("channels", "id", name="Chief") == [{"id": namesake}]
    cleared = await ana.mutate("updateChannel", "displayName", id=direct, displayName="")
    assert cleared == {"displayName": None}


async def test_a_tree_channel_outlives_its_anchor_with_those_who_were_in_it(ana, scout):
    worker, outsider = await ana.agent("worker", parent="scout"), await ana.agent("outsider")
    await ana.agent("deeper", parent="worker")
    team = await ana.channel("team", anchor="scout", membership="TREE")
    asked, cursor = await ask(worker, team), await ana.query("eventCursor")
    await ana.mutate("retireAgent", "id", handle="scout")
    assert await worker.members(team) == ["ana", "deeper", "worker"]
    assert await ask_state(worker, asked) == "PENDING"
    assert await logged(worker, cursor, "ChannelLeft") == []
    assert team in [one["channel"]["id"] for one in await logged(worker, cursor, "ChannelChanged")]
    await ana.change_members(team, add=[outsider], remove=[worker])
    assert await ana.members(team) == ["ana", "deeper", "outsider"]
