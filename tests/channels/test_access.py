"""Places, access, names and archiving."""

import pytest

from tests.support.clients import refused
from tests.support.races import holding, outcome, race


async def names(client, **arguments):
    return [one["name"] for one in await client.nodes("channels", "name", **arguments)]


def update(client, channel, **changes):
    return client.mutate("updateChannel", "name displayName archived", id=channel, **changes)


@pytest.mark.parametrize(
    ("place", "default", "audience"),
    [
        ("top", "PRIVATE", {"sibling", "bo", "theirs"}),
        ("SHARED", "LISTED", {"sibling", "bo", "theirs"}),
        ("OWNER", "LISTED", {"sibling"}),
        ("attached", "LISTED", {"sibling"}),
    ],
)
async def test_who_sees_and_who_may_join(server, ana, bo, place, default, audience):
    onlookers = [await ana.agent("sibling"), bo, await bo.agent("theirs")]
    lab = await server.admin.mutate("createOrganization", "id", name="Lab")
    onlookers.append(await server.user("far", organizationId=lab["id"]))
    if place == "attached":
        where = {"anchor": (await ana.agent("anchor")).handle}
    else:
        where = {} if place == "top" else {"groupId": await ana.group("g", visibility=place)}
    made = await ana.mutate("createChannel", "access", input={"name": "default", **where})
    assert made == {"access": default}

    for access in ("PUBLIC", "LISTED", "PRIVATE"):
        if place == "attached" and access != "LISTED":
            assert await outcome(ana.channel(access, access=access, **where)) == "INVALID_ARGUMENT"
            continue
        channel = await ana.channel(access, access=access, **where)
        for client in onlookers:
            sees = client.handle in audience and access != "PRIVATE"
            assert await client.sees(channel) == sees == (access in await names(client))
            joining = await outcome(client.mutate("joinChannel", "id", channelId=channel))
            if_seen = "OK" if access == "PUBLIC" else "PERMISSION_DENIED"
            assert joining == (if_seen if sees else "NOT_FOUND")
            assert (access in await names(client, joined=True)) == (joining == "OK")


async def test_seeing_shows_the_name_and_members_and_a_newcomer_reads_all(ana, bo):
    channel, cursor = await ana.channel("town", access="PUBLIC"), await bo.query("eventCursor")
    await ana.post(channel, "before your time")
    selection = "name joined lastMessageAt unreadCount messages { totalCount nodes { id } }"
    assert await bo.query("channel", selection, id=channel) == {
        "name": "town",
        "joined": False,
        "lastMessageAt": None,
        "unreadCount": 0,
        "messages": {"totalCount": 0, "nodes": []},
    }
    assert await bo.members(channel) == ["ana"]
    assert await names(bo, joined=False) == ["town"]
    assert await bo.history(cursor) == await bo.nodes("topics", "id", channelId=channel) == []
    assert await bo.nodes("searchMessages", "highlights", query="time") == []
    for write in (
        bo.post(channel, "hi"),
        update(bo, channel, name="mine"),
        bo.change_members(channel, add=[bo]),
        bo.mutate("setSubscribed", "id", channelId=channel, subscribed=True),
    ):
        with refused("NOT_FOUND"):
            await write
    await bo.mutate("joinChannel", "id", channelId=channel)
    assert await bo.texts(channel) == ["before your time"]


async def test_a_guest_does_not_learn_the_private_group_around_a_channel(ana, bo):
    group = await ana.group("secret")
    channel = await ana.channel("c", bo, groupId=group)
    assert await bo.query("channel", "group { name }", id=channel) == {"group": None}
    assert (await names(bo, groupId=group), await names(ana, groupId=group)) == ([], ["c"])


async def test_a_non_member_lists_a_private_channels_messages(ana, bo):
    private, empty = await ana.channel("private"), await bo.channel("empty")
    await ana.post(private, "secret")
    page = "totalCount edges { cursor } pageInfo { hasNextPage endCursor }"
    for field, more in [("messages", {}), ("searchMessages", {"query": "secret"})]:
        hidden, blank = [
            await bo.query(field, page, channelId=id, **more) for id in (private, empty)
        ]
        assert hidden == blank


async def test_a_non_member_posts_to_a_private_channel(database, ana, bo):
    private = await ana.channel("private")
    # Even waiting for its lock would show that it exists.
    async with holding(database, "channels", id=private):
        for write in (bo.post(private, "hi"), bo.change_members(private, add=[bo])):
            with refused("NOT_FOUND"):
                await write
    assert (await ana.texts(private), await ana.members(private)) == ([], ["ana"])


async def test_an_outsider_does_not_wait_for_an_organizations_lock(server, database, ana):
    lab = (await server.admin.mutate("createOrganization", "id", name="Lab"))["id"]
    async with holding(database, "organizations", id=lab):
        assert await outcome(ana.channel("c", organizationId=lab)) == "NOT_FOUND"


async def test_a_name_is_unique_in_its_place_among_what_the_creator_sees(ana, bo):
    scout = await ana.agent("scout")
    await ana.channel("plans")
    await bo.channel("Plans")
    for place in ({"groupId": await ana.group("g")}, {"anchor": "scout"}):
        await ana.channel("plans", **place)
        assert await outcome(ana.channel(" PLANS ", **place)) == "ALREADY_EXISTS"
    other = await ana.channel("other")
    assert await outcome(update(ana, other, name="plans")) == "ALREADY_EXISTS"
    assert (await update(ana, other, name="Other"))["name"] == "Other"

    # These three are found by identity, so their names block nothing, and nothing blocks them.
    await ana.channel("scout", anchor="scout")
    await ana.channel("agent-scout", access="PUBLIC")
    await scout.mutate("openDefaultChannel", "id", agent="scout")
    await ana.direct(bo)
    await ana.channel("dm-ana-bo")


async def test_two_creators_race_for_one_name(database, ana, bo):
    renamed = await bo.channel("renamed")
    assert await race(
        database,
        "organizations",
        await ana.organization(),
        ana.channel("town", access="PUBLIC"),
        bo.channel("TOWN"),
        update(bo, renamed, name="Town"),
    ) == ["OK", "ALREADY_EXISTS", "ALREADY_EXISTS"]


async def test_names_as_people_type_them(ana):
    typed = {"name": " Cafe\u0301 Straße\r\n", "displayName": "\t" + "😀" * 128}
    made = await ana.mutate("createChannel", "id name displayName createdBy { id }", input=typed)
    assert (made["name"], made["displayName"]) == ("Caf\u00e9 Straße", "😀" * 128)
    assert made["createdBy"] == {"id": ana.id}
    for spelling in ("CAFÉ STRASSE", " #cafe\u0301 straße"):
        assert await ana.nodes("channels", "id", name=spelling) == [{"id": made["id"]}]
    await ana.channel("e\u0301" * 64)
    for name, says in [("", "64"), ("\u00a0", "64"), ("😀" * 65, "64"), ("a\x1b[2J", "control")]:
        with refused("INVALID_ARGUMENT", says):
            await ana.channel(name)
    with refused("INVALID_ARGUMENT", "displayName has 129 characters; the limit is 128"):
        await ana.channel("fit", displayName="x" * 129)


async def test_a_user_who_takes_part_renames_and_archives(ana, bo):
    scout = await ana.agent("scout")
    channel = await scout.channel("plans", displayName="The plans")
    await scout.post(channel, "remember this")
    with refused("PERMISSION_DENIED"):
        await update(scout, channel, archived=True)
    changed = await update(ana, channel, name="old", archived=True)
    assert changed == {"name": "old", "displayName": "The plans", "archived": True}
    assert (await names(ana), await names(ana, includeArchived=True)) == (
        ["scout"],
        ["old", "scout"],
    )
    assert await scout.texts(channel) == ["remember this"]
    assert await scout.nodes("searchMessages", "highlights", query="remember")
    with refused("FAILED_PRECONDITION", "archived"):
        await scout.post(channel, "more")
    assert (await update(ana, channel, displayName="", archived=False))["displayName"] is None
    await scout.post(channel, "more")


async def test_ordering_by_activity_tells_an_onlooker_nothing(ana, bo):
    older = await ana.channel("older", access="LISTED")
    await ana.channel("newer", access="LISTED")
    await ana.post(older, "busy")
    assert await names(ana, order="ACTIVITY") == ["older", "newer"]
    assert await names(bo, order="ACTIVITY") == ["newer", "older"]
