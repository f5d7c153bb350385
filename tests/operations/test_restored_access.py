"""A restore keeps what was revoked since the backup, and names what works again."""

import pytest

from tests.integrations.github import GitHub
from tests.integrations.helpers import OUTSIDE, add_webhook, link
from tests.integrations.push_service import PushService
from tests.integrations.receiver import Receiver
from tests.operations.helpers import WHO
from tests.operations.test_backups import elsewhere, on
from tests.support.clients import refused
from tests.support.signing_in import sign_in_by_code
from tests.upgrade.cases import signed_in


@pytest.fixture
async def server(deployment):
    return await deployment.start(**OUTSIDE)


@pytest.fixture
def back_up(terminal, tmp_path):
    async def back_up(server, name="backup"):
        await terminal.text("backup", tmp_path / name, *on(server))
        return tmp_path / name

    return back_up


@pytest.fixture
def restore(terminal):
    async def restore(file, server):
        """What stays ended, and what works again, as pairs of holder and kind."""
        report = await terminal.json("restore", file, "--replace", *on(server))
        lists = report["stillEnded"], report["worksAgain"]
        return [{(one["holder"], one["kind"]) for one in listed} for listed in lists]

    return restore


async def works(client):
    return "errors" not in await client.send(f"{{ viewer {{ {WHO} }} }}")


async def test_every_kind_of_revocation_outlasts_a_restore(server, ana, bo, back_up, restore):
    organization = await ana.organization()
    cy = await server.user("cy", password="the first one")
    di = await server.user("di", role="ADMIN")
    laptop, phone = [await signed_in(server, "cy", "the first one") for _ in range(2)]
    leaked, retired, _ = [await ana.agent(name) for name in ("leaked", "retired", "paused")]
    below = await ana.agent("below", parent="paused")
    plans = await ana.channel("plans", bo, di)
    code = await ana.mutate("createSignInCode", "code", handle="ana")
    async with Receiver() as receiver, GitHub() as forge:
        await add_webhook(leaked, receiver.url)
        kept, deleted = [await add_webhook(ana, receiver.url) for _ in range(2)]
        linked = await link(server.admin, forge)
        file = await back_up(server)

        await ana.mutate("revokeApiKey", id=leaked.key_id)
        await ana.mutate("retireAgent", "id", handle="retired")
        await ana.mutate("setAgentApproval", "id", handle="paused", approved=False)
        await ana.mutate("deleteWebhook", id=deleted["id"])
        await ana.change_members(plans, remove=[di])
        await server.client().mutate("redeemSignInCode", "token", **code)
        await laptop.mutate("setPassword", password="the second", currentPassword="the first one")
        await server.admin.mutate("unlinkRepository", id=linked)
        place = {"organizationId": organization}
        await server.admin.mutate("removeOrganizationMember", "id", handle="bo", **place)
        await server.admin.mutate(
            "addOrganizationMember", "id", handle="di", role="MEMBER", **place
        )

        for turn in range(2):
            ended, again = await restore(file, server)
            assert ended == {
                *[("@leaked", "KEY"), ("@leaked", "WEBHOOK"), ("@retired", "KEY")],
                *[("@ana", "WEBHOOK"), ("@ana", "CODE"), ("Main", "REPOSITORY")],
                *[("@cy", "KEY"), ("@cy", "SESSION"), ("@cy", "PASSWORD")],
                *[("@paused", "APPROVAL"), ("@bo", "MEMBER"), ("@di", "ADMIN")],
                ("@di", "CHANNEL"),
            }
            if turn == 0:
                assert again == {("@retired", "AGENT"), ("@retired", "CHANNEL")}
            assert [await works(one) for one in (leaked, retired, cy, phone)] == [False] * 4
            assert await works(laptop)
            assert await ana.query("webhooks", "id") == [{"id": kept["id"]}]
            assert len(await ana.nodes("inbox", "notice", reasons=["NOTICE"])) == 1
            assert await ana.query("linkedRepositories", "id") == []
            assert await below.query("viewer", "approved") == {"approved": False}
            assert await bo.texts(plans) == [] and not await bo.sees(plans)
            assert not await di.sees(plans)
            [role] = (await di.query("viewer", "organizations { viewerRole }"))["organizations"]
            assert role == {"viewerRole": "MEMBER"}
            assert await signed_in(server, "cy", "the second")
            with refused("UNAUTHENTICATED"):
                await signed_in(server, "cy", "the first one")
            with refused("UNAUTHENTICATED"):
                await server.client().mutate("redeemSignInCode", "token", **code)


async def test_an_older_backup_and_then_a_newer_one(server, ana, scout, back_up, restore):
    await ana.mutate("setPassword", password="the first one")
    await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
    older = await back_up(server, "older")
    await ana.mutate("setAgentApproval", "id", handle="scout", approved=True)
    undone, revoked = await ana.agent("undone"), await ana.agent("revoked")
    bo = await server.user("bo", password="the first one")
    newer = await back_up(server, "newer")
    await ana.mutate("revokeApiKey", id=revoked.key_id)
    await bo.mutate("setPassword", password="the second", currentPassword="the first one")

    assert await restore(older, server) == [set(), set()]
    assert not await works(undone)
    ended, again = await restore(newer, server)
    assert ended == {("@revoked", "KEY"), ("@bo", "KEY"), ("@bo", "PASSWORD")}
    assert {one for one in again if one[1] != "CHANNEL"} == {
        ("@undone", "KEY"),
        ("@scout", "APPROVAL"),
    }
    assert [await works(one) for one in (ana, undone, revoked, bo)] == [True, True, False, False]
    with refused("UNAUTHENTICATED"):
        await signed_in(server, "bo", "the first one")


async def test_a_standby_takes_newer_backups_without_ending_anything(
    deployment, server, ana, scout, back_up, restore, empty_database
):
    standby = await deployment.start(database_url=empty_database.url, **OUTSIDE)
    await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
    group = await ana.group("shared-later")
    await restore(await back_up(server, "monday"), standby)
    await ana.mutate("updateChannelGroup", "id", id=group, visibility="SHARED")
    await ana.on(standby).channel("only-here")
    await ana.mutate("setAgentApproval", "id", handle="scout", approved=True)
    bo = await server.user("bo")

    ended, _ = await restore(await back_up(server, "tuesday"), standby)
    assert ended == set()
    assert await works(bo.on(standby))
    assert await scout.on(standby).query("viewer", "approved") == {"approved": True}


async def test_a_pause_outlasts_a_restore_once_its_event_is_pruned(
    server, database, ana, scout, back_up, restore
):
    file = await back_up(server)
    await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
    await ana.post(await ana.channel("later"), "much later")
    await ana.query("eventCursor")
    async with database.connect() as connection:
        await connection.execute(
            "DELETE FROM events WHERE position < (SELECT max(position) FROM events)"
        )
    assert await restore(file, server) == [{("@scout", "APPROVAL")}, set()]


async def test_where_revocations_are_unknown_the_credentials_are_named(
    deployment, server, ana, scout, back_up, restore, empty_database, terminal, tmp_path
):
    own = await back_up(server, "own")
    await ana.mutate("revokeApiKey", id=scout.key_id)
    other = await deployment.start(database_url=empty_database.url)
    namesake = await other.user("ana", password="another server's")
    foreign = await back_up(other, "foreign")
    await other.stop()

    assert await restore(foreign, server) == [set(), {("@ana", "KEY"), ("@ana", "PASSWORD")}]
    assert await works(namesake.on(server))
    assert await restore(own, server) == [{("@scout", "KEY")}, {("@ana", "KEY")}]

    # A database that has lost a table can still be replaced.
    async with empty_database.connect() as connection:
        await connection.execute("DROP TABLE webhooks CASCADE")
    said = await terminal.text("restore", own, "--replace", *elsewhere(empty_database, tmp_path))
    assert "These work again" in said
    assert f"@scout: API key {scout.key_id}" in said


async def test_the_report_says_which_channel_is_open_again(server, ana, scout, back_up, terminal):
    plans = await ana.channel("plans", scout)
    file = await back_up(server)
    await ana.mutate("retireAgent", "id", handle="scout")
    report = await terminal.text("restore", file, "--replace", *on(server))
    assert f"place in channel {plans}" in report.partition("work again")[2]


async def test_a_removed_member_cannot_take_a_channel_back(server, ana, bo, back_up, restore):
    left, handed_over = await ana.channel("left", bo), await ana.channel("handed-over")
    file = await back_up(server)
    await bo.change_members(left, remove=[ana, bo])
    await ana.change_members(handed_over, add=[bo], remove=[ana])
    await restore(file, server)
    for channel in (left, handed_over):
        assert not await ana.sees(channel)
        assert await bo.mutate("joinChannel", "joined", channelId=channel) == {"joined": True}


async def test_a_group_that_was_hidden_since_stays_hidden(server, ana, bo, back_up, restore):
    outer, own = await ana.group("outer", visibility="SHARED"), await ana.group("own")
    groups = {name: await ana.group(name, parentId=outer) for name in ("kept", "moved", "gone")}
    groups["top"] = await ana.group("top", visibility="SHARED")
    groups["below"] = await ana.group("below", parentId=groups["top"])
    groups["lent"] = await ana.group("lent", visibility="SHARED")
    his = await bo.group("his", parentId=groups["lent"])
    for name, group in groups.items():
        await ana.channel(name, groupId=group, access="PUBLIC")
    file = await back_up(server)

    await bo.mutate("updateChannelGroup", "id", id=his, toTop=True)
    for name, parent in [("top", None), ("lent", None), ("moved", own), ("gone", own)]:
        change = {"id": groups[name], "parentId": parent, "visibility": "OWNER"}
        await ana.mutate("updateChannelGroup", "id", **change)
    await ana.mutate("deleteChannelGroup", id=groups["gone"], moveContents=True)

    assert await restore(file, server) == [
        {("@ana", "GROUP"), ("Main", "LISTING")},
        {("@ana", "GROUP")},
    ]
    assert await bo.nodes("channels", "name") == [{"name": "kept"}]
    assert len(await ana.nodes("channels", "name")) == len(groups)
    seen = {group["name"] for group in await bo.query("channelGroups", "name")}
    assert seen == {"outer", "kept", "gone", "lent", "his"}


async def test_a_browser_is_still_pushed_to_unless_it_unsubscribed(server, ana, back_up, restore):
    async with PushService() as service:
        kept, ended = [await sign_in_by_code(server, ana) for _ in range(2)]
        for device in (kept, ended):
            await service.subscribe(device)
        file = await back_up(server)
        await ended.mutate("unsubscribeFromPush")
        await restore(file, server)
        assert await ended.query("pushSubscription", "id") is None
        await kept.mutate("testPush")
        assert [one["title"] for one in await service.pushes(1)] == ["Crewline test"]
