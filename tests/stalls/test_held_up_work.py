"""Work items that nobody is going to move."""

import pytest

from tests.fleet.test_work_items import add, claim, update
from tests.stalls.test_notices import notices
from tests.support.talk import acknowledge_all, ask


async def kinds(client):
    return [one["kind"] for one in await client.query("stalls", "kind")]


async def test_a_cancelled_item_that_holds_up_others_is_one_stall(later, ana, lead, worker):
    room = await ana.channel("room", lead, worker)
    item, alone = await add(lead, room), await add(lead, room)
    after = [await add(lead, room, after=[item], assignee=who) for who in ("worker", None)]
    for one in (item, alone):
        await update(lead, one, state="CANCELLED")
    await later(lead, worker, minutes=4)
    assert await kinds(ana) == []

    said = f"Work item {item} was cancelled, so the items after it cannot start."
    await later(lead, worker, minutes=2)
    assert (await notices(lead), await notices(ana)) == ([said], [])
    await later(lead, worker, minutes=6)
    assert (await notices(ana), await kinds(ana)) == ([said], ["WORK_CANCELLED"])
    for one in after:
        await update(lead, one, after=[])
    await later()
    assert await notices(lead) == await notices(ana) == []


async def test_a_failure_outlasts_its_agent_and_stays_in_its_channel(
    later, ana, lead, worker, scout
):
    room = await ana.channel("room", worker, scout)
    item = await add(ana, room)
    await add(ana, room, after=[item])
    await claim(scout, id=item)
    await update(scout, item, state="FAILED")
    await ana.mutate("retireAgent", "id", handle="scout")
    await later(lead, worker, minutes=6)
    said = f"Work item {item} has failed, so the items after it cannot start."
    assert (await notices(ana), await notices(lead), await kinds(lead)) == ([said], [], [])


async def test_a_backlog_is_one_stall_once_no_agent_works_on_it(later, ana, lead, worker):
    room = await ana.channel("room", lead, worker)
    first, second, _ = [await add(lead, room) for _ in range(3)]
    await claim(worker, id=first)
    await later(lead, worker, minutes=12)
    await update(worker, first, state="DONE")
    for agent in (lead, worker):
        await acknowledge_all(agent)
    await later(lead, worker, minutes=4)
    assert await kinds(ana) == []

    said = f"Work item {second} is ready, and no agent in its channel has claimed it."
    await later(lead, worker, minutes=2)
    assert (await notices(lead), await notices(ana)) == ([said], [])
    await lead.mutate("renewHost", "seconds", host="h", machine="m", turn="looks, to no end")
    await later(lead, worker, minutes=6)
    assert (await notices(ana), await kinds(ana)) == ([said], ["WORK_UNCLAIMED"])
    await claim(worker)
    await later()
    assert await notices(lead) == await notices(ana) == []


async def test_an_offer_that_an_agent_sleeps_on_is_one_stall(later, ana, scout):
    await add(ana, await scout.home())
    await later(scout, minutes=2)
    for _ in range(3):
        await later(minutes=4)
    assert await notices(ana) == ["@scout has gone silent, and has unread items."]


async def test_the_items_of_people_are_no_stall_of_an_agent(later, ana, bo, scout):
    room = await ana.channel("room", scout, bo)
    await add(bo, room)
    await add(ana, await ana.channel("own"))
    item = await add(ana, room, assignee="ana")
    await add(ana, room, after=[item], assignee="bo")
    await later(scout, minutes=12)
    assert await kinds(ana) == await kinds(bo) == []


async def test_the_owner_is_told_once_agents_have_only_her_item_to_wait_for(later, ana, scout):
    home = await scout.home()
    hers, other = await add(scout, home, assignee="ana"), await add(scout, home)
    for assignee in ("scout", None):
        await add(scout, home, after=[hers], assignee=assignee)
    await claim(scout, id=other)
    await later(scout, minutes=6)
    await update(scout, other, state="DONE")
    await later(scout, minutes=4)
    assert await kinds(ana) == []

    said = f"Work item {hers} is the owner's to do, and agents wait for it."
    await later(scout, minutes=2)
    await claim(ana, id=hers)
    await later()
    assert (await notices(ana), await kinds(ana)) == ([said], ["WAIT_ON_OWNER"])
    await ask(scout, home)  # which alerts her itself
    await later()
    assert await notices(ana) == []


@pytest.mark.parametrize("assignee", ["scout", None])
async def test_the_owner_is_told_when_her_agents_wait_for_a_colleague(
    later, ana, bo, scout, assignee
):
    room = await ana.channel("room", scout, bo)
    his = await add(bo, room, assignee="bo")
    await add(ana, room, after=[his], assignee=assignee)
    await later(scout, minutes=6)
    said = f"Work item {his} is a colleague's to do, and agents wait for it."
    assert (await notices(ana), await notices(bo)) == ([said], [])
    await claim(bo, id=his)
    await update(bo, his, state="DONE")
    await later()
    assert await notices(ana) == []


async def test_giving_up_an_item_just_before_its_lease_is_no_cycle(later, ana, scout, lead):
    room = await ana.channel("room", scout, lead)
    given_up, held = await add(ana, room), await add(ana, room)
    await add(ana, room, after=[held], assignee="scout")
    for agent, item in ((scout, given_up), (lead, held)):
        await claim(agent, id=item)
        await agent.mutate("acquireLease", "id", scope="repo", paths=["src"], queue=True)
    await later(scout, lead, minutes=2)
    await update(scout, given_up, state="OPEN")
    await later()
    assert await kinds(ana) == []
    await later(scout, lead, minutes=1)  # it has kept the lease
    assert await kinds(ana) == ["CYCLE"]
