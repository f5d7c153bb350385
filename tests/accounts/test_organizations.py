"""Organizations, their users, handles, and which accounts one sees."""

import pytest

from tests.support.clients import refused
from tests.support.races import race


@pytest.fixture
async def main(server):
    return await server.admin.organization()


async def new_organization(server, name="Lab"):
    return (await server.admin.mutate("createOrganization", "id", name=name))["id"]


def admit(admin, organization, handle, **role):
    return admin.mutate(
        "addOrganizationMember", "id", organizationId=organization, handle=handle, **role
    )


def expel(admin, organization, handle):
    return admin.mutate(
        "removeOrganizationMember", "id", organizationId=organization, handle=handle
    )


async def seen_by(client, **arguments):
    return [one["handle"] for one in await client.nodes("accounts", "handle", **arguments)]


async def test_the_first_start_makes_one_organization_and_only_admin_makes_more(server):
    selection = "organizations { viewerRole members { nodes { role account { handle } } } }"
    first = {
        "viewerRole": "ADMIN",
        "members": {"nodes": [{"role": "ADMIN", "account": {"handle": "admin"}}]},
    }
    await server.restart()
    assert await server.admin.query("viewer", selection) == {"organizations": [first]}
    boss = await server.user("boss", role="ADMIN")
    with refused("PERMISSION_DENIED"):
        await boss.mutate("createOrganization", "id", name="Lab")
    await new_organization(server, " Lab ")
    assert (await server.admin.query("viewer", selection))["organizations"][1] == first
    with refused("ALREADY_EXISTS"):
        await new_organization(server, "LAB")


async def test_only_admins_manage_users_and_they_read_nothing_extra(server, main, ana, bo):
    boss = await server.user("boss", role="ADMIN")
    for outranked in (ana, await boss.agent("aide")):
        with refused("PERMISSION_DENIED"):
            await outranked.mutate("createUser", "id", input={"handle": "cy"})
        with refused("PERMISSION_DENIED"):
            await admit(outranked, main, "ana", role="ADMIN")
        with refused("PERMISSION_DENIED"):
            await expel(outranked, main, "bo")
    await boss.mutate("createUser", "id", input={"handle": "cy"})
    await expel(boss, main, "bo")
    await admit(boss, main, "bo")

    scout, private = await ana.agent("scout"), await ana.channel("plans")
    await ana.post(private, "secret")
    await ana.group("mine")
    for admin in (boss, server.admin):
        assert not await admin.sees(private)
        assert await admin.texts(private) == await admin.query("channelGroups", "id") == []
        assert await admin.query("account", "id", handle=scout.handle) is None


async def test_the_built_in_admin_stays_so_that_the_server_can_always_add_users(server, main):
    boss = await server.user("boss", role="ADMIN")
    for client in (server.admin, boss):
        with refused("FAILED_PRECONDITION", "built in"):
            await expel(client, main, "admin")
        with refused("FAILED_PRECONDITION", "built in"):
            await admit(client, main, "admin", role="MEMBER")
    await expel(boss, main, "boss")
    ana = await server.user("ana")
    assert await ana.nodes("accounts", "handle builtIn") == [
        {"handle": "admin", "builtIn": True},
        {"handle": "ana", "builtIn": False},
    ]


async def test_adding_without_a_role_demotes_nobody(server, main):
    boss, lab = await server.user("boss", role="ADMIN"), await new_organization(server)
    await admit(server.admin, main, "boss")
    await admit(server.admin, lab, "boss")
    own = (await boss.query("viewer", "organizations { viewerRole }"))["organizations"]
    assert own == [{"viewerRole": "ADMIN"}, {"viewerRole": "MEMBER"}]


async def test_a_removed_user_and_her_colleagues_are_told(server, main, ana, bo):
    outsider = await server.user("cy", organizationId=await new_organization(server))
    cursor = await bo.query("eventCursor")
    await expel(server.admin, main, "ana")
    for client in (ana, bo):
        [event] = await client.history(cursor)
        assert (event["__typename"], event["account"]) == ("AccountChanged", {"handle": "ana"})
    assert await outsider.history(cursor) == []
    assert await ana.query("viewer", "organizations { id }") == {"organizations": []}
    with refused("FAILED_PRECONDITION", "not in this organization"):
        await expel(server.admin, main, "ana")


async def test_an_admin_who_has_just_lost_the_role_can_no_longer_use_it(server, database, main):
    boss = await server.user("boss", role="ADMIN")
    assert await race(
        database,
        "organizations",
        main,
        admit(server.admin, main, "boss", role="MEMBER"),
        expel(boss, main, "admin"),
    ) == ["OK", "PERMISSION_DENIED"]


async def test_the_organization_may_be_left_out_only_when_it_is_clear(server, main, ana, bo):
    lab = await new_organization(server)
    await admit(server.admin, lab, "ana")
    for unclear in (ana.channel("c"), ana.group("g"), ana.agent("a"), ana.direct(bo)):
        with refused("INVALID_ARGUMENT", "organizationId"):
            await unclear

    group, lead = (
        await ana.group("g", organizationId=lab),
        await ana.agent("lead", organizationId=lab),
    )
    worker = await ana.agent("worker", parent="lead")
    assert await worker.query("viewer", "organizations { id }") == {"organizations": [{"id": lab}]}
    implied = [
        await ana.channel("c", groupId=group),
        await ana.channel("c", anchor="lead"),
        await ana.direct(lead),
    ]
    in_lab = [one["id"] for one in await ana.nodes("channels", "id", organizationId=lab)]
    assert set(implied) < set(in_lab)
    assert await ana.nodes("channels", "id", organizationId=main) == []
    with refused("INVALID_ARGUMENT", "organizationId"):
        await ana.channel("d", groupId=group, organizationId=main)


async def test_a_worker_names_its_owners_other_organization(server, main, ana, bo):
    worker, lab = await ana.agent("worker"), await new_organization(server)
    await admit(server.admin, lab, "ana")
    cousin = await ana.agent("cousin", organizationId=lab)
    await ana.group("notes", organizationId=lab)
    for request in (
        worker.channel("c", organizationId=lab),
        worker.group("g", organizationId=lab),
        worker.agent("child", organizationId=lab),
        worker.direct(ana, organizationId=lab),
        worker.direct(cousin),
        worker.channel("c", anchor="cousin"),
        worker.channel("c", groupRef="notes"),
        ana.channel("c", cousin, organizationId=main),
        ana.channel("c", bo, organizationId=lab),
    ):
        with refused("NOT_FOUND"):
            await request
    assert await seen_by(worker) == ["admin", "ana", "bo", "worker"]
    with refused("INVALID_ARGUMENT"):
        await ana.mutate("reparentAgent", "id", handle="worker", parent="cousin")


async def test_a_removed_user_and_its_agents_lose_all_access_there(server, main, ana, bo):
    scout = await ana.agent("scout")
    shared, direct = await bo.channel("shared", ana, access="PUBLIC"), await ana.direct(bo)
    await ana.change_members(shared, add=[scout])
    await ana.channel("tree", anchor="scout", membership="TREE")
    await ana.group("mine")
    await bo.post(shared, "hello @ana @scout")
    lab = await new_organization(server)
    await admit(server.admin, lab, "ana")
    kept = await ana.channel("kept", organizationId=lab)

    async with scout.subscribe(channelIds=[shared]) as stream:
        await expel(server.admin, main, "ana")
        assert (await stream.next("ChannelLeft"))["channelId"] == shared
    for gone, left in [(ana, [{"id": kept}]), (scout, [])]:
        assert await gone.nodes("channels", "id") == left
        assert await gone.query("channelGroups", "id") == await gone.nodes("inbox", "id") == []
        assert await gone.nodes("searchMessages", "highlights", query="hello") == []
        assert await gone.query("account", "id", handle="bo") is None
        for write in (gone.post(shared, "hi"), gone.mutate("joinChannel", "id", channelId=shared)):
            with refused("NOT_FOUND"):
                await write
    with refused("FAILED_PRECONDITION", "no organization"):
        await scout.channel("elsewhere")
    assert await bo.members(shared) == await bo.members(direct) == ["bo"]

    await admit(server.admin, main, "ana")
    back = [one["name"] for one in await ana.nodes("channels", "name", joined=True)]
    assert back == ["dm-ana-bo", "kept", "scout", "tree"], "invitations do not come back"


async def test_an_invitation_races_its_targets_removal(server, database, main, ana, bo):
    channel = await ana.channel("plans")
    assert await race(
        database,
        "organizations",
        main,
        expel(server.admin, main, "bo"),
        ana.change_members(channel, add=[bo]),
        bo.agent("late"),
    ) == ["OK", "NOT_FOUND", "NOT_FOUND"]
    assert await ana.members(channel) == ["ana"]


async def test_handles(server, ana):
    for fit in ["a", "7", "A.b_c-9", "x" * 64]:
        typed = {"handle": f" @{fit}\n"}
        made = await server.admin.mutate("createUser", "handle displayName", input=typed)
        assert made == {"handle": fit, "displayName": fit}
        assert await ana.query("account", "handle", handle=f"@{fit.swapcase()} ") == {"handle": fit}
    for unfit in ["", "@", "x" * 65, "-a", "a.", "_", "a b", "a/b", "é", "٣", "Everyone", "here"]:
        with refused("INVALID_ARGUMENT", "handle"):
            await ana.agent(unfit)


async def test_with_ana_create_ana_in_another_case(server, ana):
    lab = await new_organization(server)
    for clash in (server.user("Ana", organizationId=lab), ana.agent("ANA")):
        with refused("ALREADY_EXISTS"):
            await clash


async def test_which_accounts_one_sees(server, main, ana, bo):
    mine, theirs, _ = await ana.agent("mine"), await bo.agent("theirs"), await bo.agent("hidden")
    await server.user("far", organizationId=await new_organization(server))
    assert await seen_by(ana) == await seen_by(mine) == ["admin", "ana", "bo", "mine"]

    listed = await bo.channel("listed", theirs, access="LISTED")
    assert await seen_by(mine, kind="AGENT") == ["mine", "theirs"]
    for unseen in ("hidden", "far", "nobody", ""):
        assert await ana.query("account", "id", handle=unseen) is None

    await theirs.post(listed, "hello")
    await bo.change_members(listed, add=[ana], remove=[theirs])
    assert await ana.query("account", "id", handle="theirs") is None
    [message] = await ana.nodes("messages", "author { handle owner { handle } }", channelId=listed)
    assert message["author"] == {"handle": "theirs", "owner": {"handle": "bo"}}
