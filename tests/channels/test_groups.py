"""Channel groups, and the refs by which agents name them."""

import re

import pytest

from tests.support.clients import refused
from tests.support.races import race


@pytest.fixture
async def scout(ana):
    return await ana.agent("scout")


async def resolved(agent, ref):
    """The group that a ref names, the same for a read and for a write."""
    group = await agent.query("channelGroup", "id", ref=ref)
    made = await agent.mutate(
        "createChannel", "group { id }", input={"name": f"in {ref}", "groupRef": ref}
    )
    assert made["group"] == group
    return group["id"]


async def refs_offered(agent, ref):
    with refused("INVALID_ARGUMENT") as caught:
        await agent.channel("c", groupRef=ref)
    return re.findall(r"/~[^\s,]+", caught.value.message)


async def names_seen(client):
    return [group["name"] for group in await client.query("channelGroups", "name")]


async def test_a_group_is_its_owner_sets_unless_shared(ana, bo, scout):
    cursor = await bo.query("eventCursor")
    own, shared = await scout.group("own"), await ana.group("pub", visibility="SHARED")
    await ana.group("inner", parentId=own)
    await bo.group("theirs", parentId=shared)
    assert await names_seen(ana) == await names_seen(scout) == ["own", "inner", "pub", "theirs"]
    assert await names_seen(bo) == ["pub", "theirs"]
    assert [event["group"]["name"] for event in await bo.history(cursor)] == ["pub", "theirs"]
    selection = "visibility owner { handle } parent { name } children { name visibility ref }"
    assert await ana.query("channelGroup", selection, ref="own") == {
        "visibility": "OWNER",
        "owner": {"handle": "ana"},
        "parent": None,
        "children": [{"name": "inner", "visibility": "OWNER", "ref": "/~ana/own/inner"}],
    }
    for parent, other in [(own, "SHARED"), (shared, "OWNER")]:
        with refused("INVALID_ARGUMENT", "visibility"):
            await ana.group("odd", parentId=parent, visibility=other)
    await ana.group("same", parentId=shared, visibility="SHARED")


async def test_a_non_owner_creates_a_channel_in_a_private_group(ana, bo):
    own, theirs = await ana.group("own"), await bo.agent("theirs")
    messages = set()
    for request in (
        bo.channel("c", groupId=own),
        bo.channel("c", groupId="999"),
        bo.group("g", parentId=own),
        *(theirs.channel("c", groupRef=ref) for ref in ("own", "/~ana/own", "nothing")),
    ):
        with refused("NOT_FOUND") as caught:
            await request
        messages.add(caught.value.message)
    assert len(messages) == 1
    assert await theirs.query("channelGroup", "id", ref="/~ana/own") is None


async def test_an_ambiguous_leaf_name_is_rejected(ana, bo, scout):
    theirs = await bo.group("svc", visibility="SHARED")
    groups = {theirs, await ana.group("svc"), await ana.group("SVC", parentId=theirs)}
    await bo.group("svc", parentId=await bo.group("hidden"))
    offered = await refs_offered(scout, "svc")
    assert len(offered) == 3
    assert {await resolved(scout, ref) for ref in offered} == groups


async def test_a_slash_path_selects_one_of_two_same_named_groups(ana, scout):
    in_eng, in_ops = [
        await ana.group("svc", parentId=await ana.group(top)) for top in ("eng", "ops")
    ]
    assert await resolved(scout, "eng/svc") == await resolved(scout, "/eng/svc") == in_eng
    assert await resolved(scout, " OPS / Svc\n") == in_ops
    deep = await scout.group("db", parentRef="eng/svc")
    assert await resolved(scout, "db") == deep
    assert await scout.query("channelGroup", "id", ref="svc/db") is None, "a path starts at the top"


async def test_an_owner_qualifier_selects_between_two_users_top_level_groups(ana, bo, scout):
    own, theirs = await ana.group("eng"), await bo.group("eng", visibility="SHARED")
    assert sorted(await refs_offered(scout, "/eng")) == ["/~ana/eng", "/~bo/eng"]
    assert await resolved(scout, "/~bo/eng") == await resolved(scout, "/~@BO/eng") == theirs
    assert await resolved(scout, "/~ana/eng") == own


async def test_an_anchor_selects_the_top_level_group_over_a_nested_one(ana, scout):
    top, nested = (
        await ana.group("infra"),
        await ana.group("infra", parentId=await ana.group("eng")),
    )
    assert await resolved(scout, "/infra") == top
    assert await resolved(scout, "eng/infra") == nested


async def test_a_shared_group_holds_one_child_of_each_name(ana, bo, scout):
    pub = await ana.group("pub", visibility="SHARED")
    child = await ana.group("infra", parentId=pub)
    with refused("ALREADY_EXISTS"):
        await bo.group("Infra", parentId=pub)
    for client in (ana, bo):
        assert await client.query("channelGroup", "id", ref="pub/infra") == {"id": child}


async def test_a_user_and_its_agents_share_one_namespace(database, ana, bo, scout):
    assert await race(
        database,
        "organizations",
        await ana.organization(),
        ana.group("Caf\u00e9"),
        scout.group(" CAFE\u0301 ", visibility="SHARED"),
        bo.group("caf\u00e9"),
    ) == ["OK", "ALREADY_EXISTS", "OK"]
    assert await names_seen(scout) == ["Caf\u00e9"]


async def test_each_organization_has_its_own_namespaces(server):
    admin = server.admin
    places = [
        await admin.organization(),
        (await admin.mutate("createOrganization", "id", name="Lab"))["id"],
    ]
    groups = [await admin.group("eng", organizationId=place) for place in places]
    with refused("INVALID_ARGUMENT") as caught:
        await admin.query("channelGroup", "id", ref="eng")
    offered = re.findall(r"(/~\S+) with organizationId (\d+)", caught.value.message)
    found = [
        await admin.query("channelGroup", "id", ref=ref, organizationId=place)
        for ref, place in offered
    ]
    assert [group["id"] for group in found] == groups


async def test_unfit_names_refs_and_depths(ana, scout):
    for name in ["", " ", "a/b", "~a", " ~a", "x" * 65, "a\nb"]:
        with refused("INVALID_ARGUMENT", "name"):
            await ana.group(name)
    for ref in ["", "/", "a//b", "a/", "//a", "/~/a", "/~ana", "a/ /b"]:
        with refused("INVALID_ARGUMENT", "parentRef"):
            await scout.group("g", parentRef=ref)

    parent = None
    for level in range(16):
        parent = await ana.group(chr(0x1F600 + level) * 64, parentId=parent)
    with refused("FAILED_PRECONDITION", "16"):
        await ana.group("deeper", parentId=parent)
    deepest = (await scout.query("channelGroups", "ref"))[-1]
    assert await scout.query("channelGroup", "id", **deepest) == {"id": parent}


async def test_users_name_a_group_by_id_and_agents_by_ref(ana, scout):
    eng = await ana.group("eng")
    for request in (
        ana.group("g", parentRef="eng"),
        ana.channel("c", groupRef="eng"),
        scout.group("g", parentId=eng),
        scout.channel("c", groupId=eng),
    ):
        with refused("INVALID_ARGUMENT"):
            await request
