"""Making, moving, pausing and retiring agents."""

import pytest

from tests.support.clients import refused
from tests.support.races import outcome, race

ASK = [{"ask": {"questions": [{"text": "Ship it?"}]}}]


@pytest.fixture
async def lead(ana):
    return await ana.agent("lead")


async def parents(owner):
    roster = await owner.nodes("roster", "agent { handle } parent { handle }")
    return {one["agent"]["handle"]: one["parent"] and one["parent"]["handle"] for one in roster}


def move(caller, handle, parent):
    return caller.mutate("reparentAgent", "id", handle=handle, parent=parent)


def approve(caller, handle, approved):
    return caller.mutate("setAgentApproval", "id", handle=handle, approved=approved)


def retire(caller, handle, **arguments):
    return caller.mutate("retireAgent", "retiredAt", handle=handle, **arguments)


async def is_working(agent):
    approved = (await agent.query("viewer", "approved"))["approved"]
    assert await outcome(agent.nodes("channels", "id")) == (
        "OK" if approved else "PERMISSION_DENIED"
    )
    return approved


async def test_a_user_creates_agents_anywhere_and_an_agent_only_under_itself(ana, bo, lead):
    child = await lead.agent("child", owner_client=ana)
    await ana.agent("grandchild", parent="@Child")
    await lead.agent("second", funded=False, parent="lead")
    assert await parents(ana) == {
        "lead": None,
        "child": "lead",
        "grandchild": "child",
        "second": "lead",
    }
    assert await child.query("viewer", "account { kind owner { handle } }") == {
        "account": {"kind": "AGENT", "owner": {"handle": "ana"}}
    }
    for parent in ("lead", "grandchild", "second"):
        with refused("PERMISSION_DENIED"):
            await child.agent("stray", parent=parent)
    with refused("NOT_FOUND"):
        await bo.agent("stray", parent="lead")


async def test_only_its_owner_moves_pauses_or_funds_an_agent(server, ana, bo, lead):
    await lead.agent("child", funded=False)
    await ana.channel("shared", lead, bo)
    await bo.agent("theirs")
    for request in (
        move(lead, "child", None),
        approve(lead, "child", False),
        approve(lead, "lead", True),
        lead.mutate("grantTokens", handle="child"),
        move(bo, "lead", None),
        move(bo, "theirs", "lead"),
        bo.agent("stray", parent="lead"),
        approve(bo, "lead", False),
        retire(bo, "lead"),
        bo.mutate("grantTokens", handle="lead"),
    ):
        with refused("PERMISSION_DENIED"):
            await request
    await move(ana, "child", None)
    assert await parents(ana) == {"lead": None, "child": None}


async def test_two_moves_at_once_agent_a_under_b_b_under_a(database, ana):
    await ana.agent("a")
    await ana.agent("b")
    assert await race(
        database,
        "organizations",
        await ana.organization(),
        move(ana, "a", "b"),
        move(ana, "b", "a"),
    ) == ["OK", "FAILED_PRECONDITION"]
    await ana.agent("c", parent="a")
    for below in ("b", "c"):
        with refused("FAILED_PRECONDITION"):
            await move(ana, "b", below)
    assert await parents(ana) == {"b": None, "a": "b", "c": "a"}


async def test_the_tree_has_sixteen_levels(ana):
    for level in range(1, 17):
        await ana.agent(f"a{level}", funded=False, parent=f"a{level - 1}" if level > 1 else None)
    await ana.agent("top")
    await ana.agent("below", parent="top")
    for too_deep in (ana.agent("a17", parent="a16"), move(ana, "top", "a15")):
        with refused("FAILED_PRECONDITION", "16"):
            await too_deep
    await move(ana, "top", "a14")


async def test_an_owner_has_a_limited_number_of_live_agents(deployment, database):
    server = await deployment.start(max_agents_per_owner=2)
    ana = await server.user("ana")
    lead = await ana.agent("lead")
    assert await race(
        database,
        "organizations",
        await ana.organization(),
        ana.agent("second"),
        lead.agent("third"),
    ) == ["OK", "FAILED_PRECONDITION"]
    await retire(ana, "second")
    await ana.agent("third")


async def test_the_limit_on_live_agents_holds_across_organizations(deployment, database):
    admin = (await deployment.start(max_agents_per_owner=1)).admin
    here = await admin.organization()
    there = (await admin.mutate("createOrganization", "id", name="other"))["id"]
    both = admin.agent("one", organizationId=here), admin.agent("two", organizationId=there)
    owner = (await admin.query("viewer", "account { id }"))["account"]["id"]
    assert await race(database, "accounts", owner, *both) == ["OK", "FAILED_PRECONDITION"]


async def test_pause_a_lead_that_has_made_three_workers(ana, lead):
    crew = [lead, *[await lead.agent(f"w{n}", funded=False) for n in range(3)]]
    bystander, home = await ana.agent("bystander"), await crew[1].home()
    await approve(ana, "w2", False)
    await approve(ana, "lead", False)
    assert [await is_working(one) for one in [*crew, bystander]] == [False] * 4 + [True]
    profile = await crew[1].query("viewer", "account { handle } tokenBalance")
    assert profile == {"account": {"handle": "w0"}, "tokenBalance": 0}
    for beyond_itself in ("homeChannel { id }", "organizations { members { totalCount } }"):
        with refused("PERMISSION_DENIED"):
            await crew[1].query("viewer", beyond_itself)

    await ana.post(home, "for when you are back")
    await approve(ana, "lead", True)
    assert [await is_working(one) for one in crew] == [True, True, True, False]
    assert await crew[1].nodes("inbox", "reason") == [{"reason": "DIRECT"}]


async def test_a_pause_follows_the_tree(ana):
    await ana.agent("lead", approved=False)
    first, second = [await ana.agent(handle, parent="lead") for handle in ("first", "second")]
    assert not await is_working(first)
    await move(ana, "first", None)
    assert await is_working(first)
    await retire(ana, "lead")
    assert not await is_working(second), "retiring a paused lead wakes nobody"


async def test_a_spawn_races_a_pause_or_a_retirement(database, ana, lead):
    other, organization = await ana.agent("other"), await ana.organization()
    paused = await race(
        database, "organizations", organization, approve(ana, "lead", False), lead.agent("a")
    )
    assert paused == ["OK", "PERMISSION_DENIED"]
    retired = await race(
        database, "organizations", organization, retire(ana, "other"), other.agent("b")
    )
    assert retired == ["OK", "UNAUTHENTICATED"]
    assert await parents(ana) == {"lead": None}


async def test_retiring_an_agent(ana, bo, lead):
    old = await lead.agent("old", owner_client=ana)
    await old.agent("child", funded=False)
    home, shared = await old.home(), await old.channel("shared", lead)
    await ana.change_members(shared, add=[bo])
    alone = await old.channel("alone")
    default = (await old.mutate("openDefaultChannel", "id", agent="old"))["id"]
    await old.post(alone, "my notes")
    asked = await old.post(shared, blocks=ASK)

    assert (await retire(lead, "old"))["retiredAt"]
    with refused("UNAUTHENTICATED"):
        await old.balance()
    message = await bo.query("message", "blocks { ... on Ask { state } }", id=asked)
    assert message["blocks"] == [{"state": "CANCELLED"}]
    assert await bo.members(shared) == ["(ana)", "bo", "lead"]
    for channel in (home, default):
        assert await ana.query("channel", "archived", id=channel) == {"archived": True}
    assert await parents(ana) == {"lead": None, "child": "lead"}
    assert await ana.query("account", "id", handle="old") is None
    assert {"id": old.id} not in await ana.nodes("accounts", "id")
    assert {"id": old.id} in await ana.nodes("accounts", "id", includeRetired=True)
    kept = await ana.nodes("messages", "text author { id }", channelId=alone)
    assert kept == [{"text": "my notes", "author": {"id": old.id}}]


async def test_a_freed_handle_inherits_nothing(ana, bo):
    old = await ana.agent("scout")
    home, direct = await old.home(), await ana.direct(old)
    default = await old.mutate("openDefaultChannel", "id", agent="scout")
    await retire(ana, "scout")
    new = await ana.agent("Scout")
    assert new.id != old.id
    assert await new.home() != home
    assert await ana.direct(new) != direct
    assert await new.mutate("openDefaultChannel", "id", agent="scout") != default
    assert await ana.query("apiKeys", "id", handle="scout") == [{"id": new.key_id}]


async def test_an_agent_retires_only_those_below_it(ana, lead):
    child, sibling = await lead.agent("child", owner_client=ana), await ana.agent("sibling")
    await child.agent("grandchild", funded=False)
    await ana.agent("last", parent="grandchild")
    for caller, target in [(child, "lead"), (child, "child"), (sibling, "child")]:
        with refused("PERMISSION_DENIED"):
            await retire(caller, target)
    with refused("NOT_FOUND"):
        await retire(lead, "ana")
    await retire(lead, "grandchild", subtree=True)
    assert await parents(ana) == {"lead": None, "child": "lead", "sibling": None}
