"""Changing a handle or a display name."""

import pytest

from tests.support.clients import refused
from tests.support.races import outcome, race
from tests.support.talk import logged, patch_board, reasons


async def rename(caller, account, new_handle=None, **fields):
    made = await caller.mutate(
        "updateAccount", "handle displayName", handle=account.handle, newHandle=new_handle, **fields
    )
    account.handle = made["handle"]
    return made["handle"], made["displayName"]


async def names(client):
    return [one["name"] for one in await client.nodes("channels", "name", includeArchived=True)]


async def test_a_display_name_follows_the_handle_until_one_is_chosen(ana, scout):
    assert await rename(ana, scout, " @Rover ") == ("Rover", "Rover")
    assert await rename(ana, scout, displayName=" The Rover ") == ("Rover", "The Rover")
    assert await rename(ana, scout, "rover") == ("rover", "The Rover")
    assert await rename(ana, scout, displayName="") == ("rover", "rover")
    cursor = await ana.query("eventCursor")
    await rename(ana, scout, "rover")
    assert await ana.history(cursor) == []


async def test_only_a_user_renames_and_only_her_own(server, ana, bo, scout):
    child = await scout.agent("child", owner_client=ana)
    for caller, target in [(scout, scout), (scout, child), (bo, ana), (server.admin, ana)]:
        assert await outcome(rename(caller, target, "other")) == "PERMISSION_DENIED"
    assert await outcome(rename(bo, scout, "other")) == "NOT_FOUND"
    with refused("FAILED_PRECONDITION", "built in"):
        await rename(server.admin, server.admin, "root")


@pytest.mark.parametrize(
    ("handle", "code"),
    [("BO", "ALREADY_EXISTS"), ("admin", "ALREADY_EXISTS")]
    + [(bad, "INVALID_ARGUMENT") for bad in ("", "two words", "everyone")],
)
async def test_a_taken_or_bad_handle_changes_nothing(ana, bo, handle, code):
    with refused(code):
        await rename(ana, ana, handle, displayName="Changed")
    assert await ana.query("account", "displayName", handle="ana") == {"displayName": "ana"}


async def test_an_agents_channels_follow_its_handle_unless_they_were_named(ana, bo, scout):
    await ana.mutate("openDefaultChannel", "id", agent="scout")
    direct, cursor = await bo.direct(scout), await bo.query("eventCursor")
    await rename(ana, scout, "Able")
    assert await names(ana) == ["Able", "agent-Able", "dm-Able-bo"]
    assert await bo.nodes("channels", "displayName", name="agent-able") == [{"displayName": "Able"}]
    assert await bo.direct(scout) == direct
    heard = await logged(bo, cursor, "AccountChanged", "ChannelChanged")
    assert [one.get("account", {}).get("handle") or one["channel"]["name"] for one in heard] == [
        "Able",
        "agent-Able",
        "dm-Able-bo",
    ]
    await ana.mutate("updateChannel", "id", id=await scout.home(), name="basecamp")
    await rename(ana, scout, "baker")
    assert await names(ana) == ["agent-baker", "basecamp", "dm-baker-bo"]


async def test_a_newcomer_with_the_old_handle_gets_nothing_of_its_last_holder(server, bo):
    ana = await server.user("ana", password="the first one")
    await ana.group("infra", parentId=await ana.group("eng", visibility="SHARED"))
    direct = await bo.direct(ana)
    await rename(ana, ana, "zoe")
    newcomer = await server.user("ana")
    await newcomer.group("eng")
    assert await newcomer.query("channelGroup", "ref", ref="/~zoe/eng/infra") == {
        "ref": "/~zoe/eng/infra"
    }
    assert await bo.direct(newcomer) != direct
    assert await names(bo) == ["dm-ana-bo", "dm-bo-zoe"]
    await bo.post(await bo.channel("all", ana, newcomer), "@zoe look")
    assert (await reasons(ana), await reasons(newcomer)) == (["MENTION"], [])
    await server.client().mutate("signIn", "token", handle="zoe", password="the first one")
    with refused("UNAUTHENTICATED"):
        await server.client().mutate("signIn", "token", handle="ana", password="the first one")


async def test_names_follow_in_an_organization_that_she_has_left(server, ana, bo):
    await ana.group("eng", visibility="SHARED")
    await ana.direct(bo)
    await server.admin.mutate(
        "removeOrganizationMember", "id", organizationId=await ana.organization(), handle="ana"
    )
    await rename(ana, ana, "zoe")
    assert await bo.query("channelGroups", "ref") == [{"ref": "/~zoe/eng"}]
    assert await names(bo) == ["dm-bo-zoe"]


async def test_a_wait_goes_on_meaning_the_same_agent(ana, bo, scout):
    waiter, stranger = await ana.agent("waiter"), await bo.agent("stranger")
    task = {"key": "a", "title": "A", "waiting": [{"on": "AGENT", "agent": "Scout"}]}
    waits = "tasks { waiting { agent } }"
    [[before], [unseen]] = [
        (await patch_board(agent, waits, upsertTasks=[task]))["tasks"][0]["waiting"]
        for agent in (waiter, stranger)
    ]
    await rename(ana, scout, "rover")
    await ana.agent("scout")
    assert await ana.query("blockers", "on { id }") == [{"on": [{"id": scout.id}]}]
    for agent, wait in [(waiter, before | {"agent": "rover"}), (stranger, unseen)]:
        assert await patch_board(agent, waits) == {"tasks": [{"waiting": [wait]}]}


async def test_what_is_made_during_a_rename_gets_the_new_handle(database, ana, bo):
    requests = rename(ana, ana, "zoe"), ana.direct(bo), ana.group("eng")
    assert await race(database, "organizations", await bo.organization(), *requests) == ["OK"] * 3
    assert await names(ana) == ["dm-bo-zoe"]
    assert await ana.query("channelGroups", "ref") == [{"ref": "/~zoe/eng"}]
