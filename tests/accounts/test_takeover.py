"""The first user takes over the agents that were made before her."""

import pytest

from tests.support.clients import refused
from tests.support.talk import answer, ask, ask_state, reasons


async def admins_scout(server):
    return server.client((await server.admin.agent("scout")).token, "scout")


async def test_the_first_user_gets_the_agents_with_their_channels_and_asks(server):
    admin = server.admin
    scout = await admins_scout(server)
    helper = await scout.agent("helper", owner_client=admin)
    home, direct = await scout.home(), await scout.direct(admin)
    await scout.group("eng")
    ops = await scout.channel("ops", helper, groupRef="eng")
    asks = [await ask(scout, home, to=["admin"]), await ask(helper, ops)]
    await scout.post(direct, "Anyone there?")
    left = await scout.channel("left")
    await scout.change_members(left, remove=[scout])

    ana = await server.user("ana", takeOverAgents=True)

    assert await reasons(ana) == ["ASK", "ASK", "DIRECT"]
    for one in asks:
        assert await ask_state(ana, one) == "PENDING"
        await answer(ana, one)
    assert (await helper.query("viewer", "account { owner { handle } }")) == {
        "account": {"owner": {"handle": "ana"}}
    }
    assert await ana.members(home) == ["ana", "scout"]
    assert await ana.members(ops) == ["(ana)", "helper", "scout"]
    assert await scout.direct(ana) == direct
    assert await ana.query("channel", "name", id=direct) == {"name": "dm-ana-scout"}
    await scout.channel("more", groupRef="/~ana/eng")
    with refused("ALREADY_EXISTS"):
        await ana.group("eng")
    assert [await admin.sees(one) for one in (home, direct, ops, left)] == [False] * 4
    assert await ana.sees(left)
    assert await reasons(admin) == []
    await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)


@pytest.mark.parametrize("case", ["not asked for", "another user", "the admin has written"])
async def test_nobody_else_gets_them(server, case):
    scout = await admins_scout(server)
    home = await scout.home()
    if case == "another user":
        await server.user("ana")
    if case == "the admin has written":
        await server.admin.post(home, "Between us")
    bo = await server.user("bo", takeOverAgents=case != "not asked for")
    assert not await bo.sees(home)
    assert await server.admin.members(home) == ["admin", "scout"]
