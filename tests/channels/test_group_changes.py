"""Renaming, moving and deleting groups."""

from tests.support.clients import refused
from tests.support.races import outcome, race
from tests.support.talk import logged

SIGHT = """__typename ... on ChannelGroupChanged { group { name } }
    ... on ChannelGroupRemoved { groupId } ... on ChannelChanged { channel { name } }"""


def change(caller, group, **arguments):
    return caller.mutate("updateChannelGroup", "ref visibility", id=group, **arguments)


def delete(caller, group, **arguments):
    return caller.mutate("deleteChannelGroup", id=group, **arguments)


async def refs(client):
    return [one["ref"] for one in await client.query("channelGroups", "ref")]


async def test_refs_follow_a_rename_and_a_move(ana, scout):
    eng, ops = await ana.group("eng"), await ana.group("ops")
    infra = await ana.group("infra", parentId=eng)
    await ana.group("db", parentId=infra)
    await change(ana, eng, name=" Dev ")
    assert await refs(ana) == ["/~ana/Dev", "/~ana/Dev/infra", "/~ana/Dev/infra/db", "/~ana/ops"]
    await change(ana, infra, parentId=ops)
    assert await scout.channel("alerts", groupRef="ops/infra/db")
    await change(ana, infra, toTop=True, name="eng")
    assert await refs(ana) == ["/~ana/Dev", "/~ana/eng", "/~ana/eng/db", "/~ana/ops"]
    with refused("ALREADY_EXISTS"):
        await change(ana, infra, name="OPS")
    with refused("INVALID_ARGUMENT", "'/'"):
        await change(ana, infra, name="a/b")
    cursor = await ana.query("eventCursor")
    await change(ana, infra, name="eng", toTop=True)
    assert await logged(ana, cursor, "ChannelGroupChanged") == []


async def test_its_owner_or_an_admin_changes_a_group(server, ana, bo, scout):
    shared, own = await ana.group("shared", visibility="SHARED"), await ana.group("own")
    for caller, group, code in [
        (bo, shared, "PERMISSION_DENIED"),
        (scout, own, "PERMISSION_DENIED"),
        (server.admin, own, "NOT_FOUND"),
    ]:
        assert await outcome(change(caller, group, name="new")) == code
        assert await outcome(delete(caller, group)) == code
    assert (await change(server.admin, shared, name="new"))["ref"] == "/~ana/new"
    with refused("PERMISSION_DENIED", "another user's"):
        await change(server.admin, shared, visibility="OWNER")
    await bo.group("his", parentId=shared)
    with refused("PERMISSION_DENIED", "/~ana/new/his"):
        await change(ana, shared, visibility="OWNER")


async def test_no_move_makes_a_cycle_or_too_deep_a_tree(deployment, database, ana):
    first, second = await ana.group("first"), await ana.group("second")
    moves = change(ana, first, parentId=second), change(ana, second, parentId=first)
    outcomes = await race(database, "organizations", await ana.organization(), *moves)
    assert outcomes == ["OK", "FAILED_PRECONDITION"]
    assert await outcome(change(ana, first, parentId=first)) == "FAILED_PRECONDITION"
    shallow = ana.on(await deployment.start(max_tree_depth=2))
    with refused("FAILED_PRECONDITION", "2 levels"):
        await change(shallow, second, parentId=await ana.group("third"))


async def test_a_move_changes_who_sees_a_channel_only_when_told_to(ana, bo):
    shared, own = await ana.group("shared", visibility="SHARED"), await ana.group("own")
    inner = await ana.group("inner", parentId=own)
    plans = await ana.channel("plans", groupId=inner, access="PUBLIC")
    await ana.channel("secret", groupId=inner, access="PRIVATE")
    cursor = await bo.query("eventCursor")
    with refused("FAILED_PRECONDITION", "whole organization would see the group, with #plans."):
        await change(ana, own, parentId=shared)
    assert not await bo.sees(plans)

    await change(ana, own, parentId=shared, visibility="SHARED")
    gained = await logged(bo, cursor, selection=SIGHT)
    assert [(one.get("group") or one["channel"])["name"] for one in gained] == [
        "own",
        "inner",
        "plans",
    ]
    assert (await change(ana, own, toTop=True))["visibility"] == "SHARED"
    async with bo.subscribe(SIGHT) as live:
        await change(ana, own, visibility="OWNER")
        assert await live.next() == {"__typename": "ChannelGroupRemoved", "groupId": own}
    assert await refs(bo) == ["/~ana/shared"]
    assert await outcome(bo.mutate("joinChannel", "id", channelId=plans)) == "NOT_FOUND"
    assert await logged(ana, cursor, "ChannelGroupRemoved") == []


async def test_what_is_made_in_a_group_as_it_is_hidden_or_deleted(database, ana, bo):
    group, main = await ana.group("eng", visibility="SHARED"), await ana.organization()
    requests = change(ana, group, visibility="OWNER"), ana.channel("plans", groupId=group)
    assert await race(database, "organizations", main, *requests) == ["OK", "OK"]
    assert await bo.nodes("channels", "name") == []
    requests = delete(ana, group, moveContents=True), ana.group("late", parentId=group)
    assert await race(database, "organizations", main, *requests) == ["OK", "NOT_FOUND"]


async def test_deleting_an_empty_group_reveals_no_hidden_channel(ana, bo):
    group = await ana.group("eng", visibility="SHARED")
    his = await bo.channel("his", groupId=group, access="PRIVATE")
    cursor = await bo.query("eventCursor")
    assert await delete(ana, group)
    assert await logged(bo, cursor, selection=SIGHT) == [
        {"__typename": "ChannelChanged", "channel": {"name": "his"}},
        {"__typename": "ChannelGroupRemoved", "groupId": group},
    ]
    assert await bo.post(his, "still here")
    assert await outcome(delete(ana, group)) == "NOT_FOUND"
    assert await ana.group("eng")


async def test_what_a_deleted_group_held_moves_up_and_is_shown_to_nobody_new(ana, bo, scout):
    top = await ana.group("a")
    middle = await ana.group("a", parentId=top)
    await ana.group("a", parentId=middle)
    plans = await ana.channel("plans", groupId=middle, access="PUBLIC")
    rival = await ana.channel("plans", groupId=top)
    with refused("FAILED_PRECONDITION", "moveContents"):
        await delete(ana, middle)
    with refused("ALREADY_EXISTS", "plans"):
        await delete(ana, middle, moveContents=True)
    await ana.mutate("updateChannel", "id", id=rival, name="other")
    await delete(ana, middle, moveContents=True)
    assert await scout.query("channel", "group { id }", id=plans) == {"group": {"id": top}}

    with refused("FAILED_PRECONDITION", "become private"):
        await delete(ana, top)
    await delete(ana, top, moveContents=True)
    assert await refs(ana) == ["/~ana/a"]
    assert await ana.query("channel", "access", id=plans) == {"access": "PRIVATE"}
    assert (await refs(bo), await bo.nodes("channels", "name")) == ([], [])
