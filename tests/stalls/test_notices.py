"""Who is told of a stall, when, and how often."""

from tests.fleet.test_blockers import wait_for
from tests.fleet.test_work_items import add, claim, update
from tests.integrations.helpers import add_webhook, settled
from tests.integrations.receiver import Receiver
from tests.stalls.conftest import WATCHING
from tests.support.talk import acknowledge_all, answer, ask, patch_board, reasons


async def notices(client, reason="STALLED"):
    items = await client.nodes("inbox", "notice message { id }", reasons=[reason])
    return [one["notice"] for one in items if not one["message"]]


def on(handle, **fields):
    return {"on": "AGENT", "agent": handle, **fields}


async def test_silence_goes_to_the_lead_and_then_once_to_the_owner(
    deployment, database, server, later, ana, lead, worker
):
    await deployment.start(**WATCHING)
    peer = await ana.agent("peer")
    item = await add(ana, await ana.channel("secret", worker), "Hidden title")
    await claim(worker, id=item)
    await wait_for(peer, on("worker"))
    await later(lead, peer, minutes=4)
    assert await notices(lead) == []

    said = "@worker has gone silent, and has unfinished work."
    await later(lead, peer, minutes=2)
    assert (await notices(lead), await notices(ana)) == ([said], [])
    assert await notices(peer) == ["@worker, which you wait on, has gone silent."]

    async with Receiver() as phone:
        await add_webhook(ana, phone.url, format="NTFY")
        await later(lead, peer, minutes=6)
        [alarm] = await ana.nodes("inbox", "notice stall { kind agent { handle } }")
        assert alarm == {"notice": said, "stall": {"kind": "SILENT", "agent": {"handle": "worker"}}}
        await settled(database)
        await server.restart()
        await later(lead, peer, minutes=10)  # by now its claim has been freed
        await later()
        assert (await ana.query("workItem", "state", id=item))["state"] == "OPEN"
        assert (await notices(lead), await notices(ana)) == ([said], [said])
        assert [request.body.decode() for request in phone.requests] == [said]

    await worker.home()
    await later()
    assert [await notices(one) for one in (ana, lead, peer)] == [[], [], []]


async def test_a_healthy_fleet_alerts_nobody(later, ana, lead, worker):
    sleeper, asker, paused = [await ana.agent(name) for name in ("sleeper", "asker", "paused")]
    await claim(worker, id=await add(lead, await ana.channel("room", lead, worker)))
    await wait_for(lead, on("worker"), on("asker"), {"on": "EXTERNAL"})
    await patch_board(sleeper, halt={"kind": "DONE"})
    await wait_for(asker, {"on": "OPERATOR"})
    await ask(asker, await asker.home())
    await ana.post(await paused.home(), "For later")
    await ana.mutate("setAgentApproval", "id", handle="paused", approved=False)
    await later(lead, worker, minutes=10)
    assert (await ana.query("stalls", "kind"), await reasons(ana)) == ([], ["ASK"])

    # A sleeper has as long to wake as anybody.
    await ana.post(await sleeper.home(), "Wake up")
    await later(lead, worker, minutes=4)
    assert await notices(ana) == []
    await later(lead, worker, minutes=2)
    assert await notices(ana) == ["@sleeper ended, but has unread items."]
    await acknowledge_all(ana)
    await later(lead, worker, hours=2)
    assert (await notices(ana), await ana.query("stalls", "kind")) == ([], [{"kind": "ENDED"}])


async def test_after_an_outage_agents_have_time_to_come_back(database, server, later, ana, scout):
    await ana.post(await scout.home(), "Look")
    await later()
    await server.stop()
    await database.advance_clock(hours=3)
    await server.start()
    await later(minutes=4)
    assert await notices(ana) == []
    await later(minutes=2)
    assert await notices(ana) == ["@scout has gone silent, and has unread items."]


async def test_a_halt_reaches_the_lead_and_is_one_item_for_the_owner(later, ana, lead, worker):
    await patch_board(worker, halt={"kind": "BLOCKED", "reason": "No key"})
    await later()
    await patch_board(worker, halt={"kind": "BLOCKED", "reason": "Still no key"})
    await later(minutes=20)  # the lead sleeps on its notice, which is no further stall
    assert await notices(lead) == ["@worker has halted, and is blocked: “No key”"]
    assert await reasons(ana) == ["HALT"]
    await patch_board(worker, clearHalt=True)
    await later()
    assert await reasons(lead) == await reasons(ana) == []


async def test_a_lead_that_clears_a_stall_spares_the_owner(later, ana, lead, worker):
    item = await add(lead, await ana.channel("room", lead, worker))
    await claim(worker, id=item)
    await patch_board(worker, halt={"kind": "DONE"})
    await later(lead, minutes=1)
    assert await notices(lead) == ["@worker ended, but has unfinished work."]
    await update(lead, item, state="CANCELLED")
    await acknowledge_all(worker)
    await later(lead, minutes=6)
    assert await notices(lead) == await notices(ana) == []


async def test_waits_on_the_owner_and_on_absent_agents(later, ana, bo, scout):
    await ana.agent("gone")
    await bo.agent("hidden")
    await wait_for(scout, {"on": "OPERATOR", "what": "Review"}, on("@Gone"), on("hidden"))
    await ana.mutate("retireAgent", "id", handle="gone")
    assert [
        one["absentAgent"] for one in await ana.query("blockers", "absentAgent { handle retired }")
    ] == [None, {"handle": "gone", "retired": True}, {"handle": "hidden", "retired": False}]
    await later(scout, minutes=1)
    absent = [
        "@scout waits on @gone, which is retired.",
        "@scout waits on @hidden, which does not exist.",
    ]
    assert sorted(await notices(ana)) == [*absent, "@scout waits on its owner: “Review”"]
    assert sorted(await notices(scout)) == absent
    assert await bo.query("stalls", "id") == []
    await patch_board(scout, removeTaskKeys=["t"])
    await later()
    assert await notices(ana) == []


async def test_a_cycle_is_one_stall_and_hidden_asks_stay_hidden(later, ana, lead, worker):
    peer = await ana.agent("peer", parent="lead")
    await wait_for(worker, on("peer"))
    await wait_for(peer, on("worker"))
    said, everyone = "@worker and @peer wait on each other.", (lead, worker, peer)
    await later(*everyone, minutes=1)
    assert [await notices(one) for one in (*everyone, ana)] == [[said], [said], [said], []]

    await wait_for(peer)
    await later()  # or the second cycle would only continue the first
    asked = await ask(peer, await peer.direct(worker), to=["worker"])
    await later(*everyone, minutes=6)
    assert (await notices(lead), await lead.query("stalls", "id")) == ([], [])
    assert await notices(ana) == [said]
    await answer(worker, asked)
    await later()
    assert await notices(ana) == []


async def test_a_lead_does_not_learn_how_a_cycle_spreads_out_of_its_sight(later, ana, lead, worker):
    peer, third = await ana.agent("peer"), await ana.agent("third")
    await wait_for(worker, on("peer"))
    await wait_for(peer, on("worker"))
    await later(lead, worker, peer, third, minutes=1)
    await wait_for(third, on("worker"))
    await ask(peer, await peer.direct(third), to=["third"])
    await later()
    assert [await one.query("stalls", "description") for one in (ana, lead)] == [
        [{"description": "@worker, @peer and @third wait on each other."}],
        [{"description": "@worker and @peer wait on each other."}],
    ]


async def test_agents_queued_for_each_others_leases_are_a_cycle(later, ana, scout, lead):
    for agent, path in ((scout, "a"), (lead, "b"), (scout, "b"), (lead, "a")):
        await agent.mutate("acquireLease", "id", scope="repo", paths=[path], queue=True)
    await later(scout, lead, minutes=1)
    assert await notices(ana) == ["@scout and @lead wait on each other."]


async def test_waiters_and_the_lead_are_woken_when_an_agent_is_done(later, ana, lead, worker):
    peer = await ana.agent("peer")
    item = await add(ana, await ana.channel("room", worker, peer))
    await claim(worker, id=item)
    await wait_for(peer, on("worker"))
    await update(worker, item, state="DONE")
    await later()
    assert await notices(peer, "WORK") == [
        f"@worker, which you wait on, has finished work item {item}."
    ]
    await acknowledge_all(peer)

    await wait_for(peer, on("worker", what="The next one"))
    await patch_board(worker, halt={"kind": "DONE", "reason": "Merged"})
    await later()
    assert await notices(lead, "WORK") == ["@worker is done: “Merged”"]
    # Halting again and again wakes a waiter once for each wait, and a lead up to the guard's limit.
    for number in range(4):
        await patch_board(worker, halt={"kind": "DONE", "reason": f"Again {number}"})
        await later()
    assert len(await notices(lead, "WORK")) == 3
    await later(lead, peer, hours=2)
    assert await notices(peer, "WORK") == ["@worker, which you wait on, is done: “Merged”"]
    assert await notices(ana) == []


async def test_a_hosted_agent_that_leaves_its_work_is_reminded_and_then_reported(
    later, ana, lead, worker
):
    async def turn(name):
        await worker.mutate("renewHost", "seconds", host="h", machine="m", turn=name)

    item = await add(ana, await worker.home())
    await claim(worker, id=item)
    await turn(None)
    await later(worker, minutes=1)
    [reminder] = await notices(worker, "WORK")
    assert "not finished" in reminder
    await acknowledge_all(worker)
    said = "@worker ended its turn, but has unfinished work."
    await later(worker, lead, minutes=5)
    assert (await notices(lead), await notices(ana), await reasons(worker)) == ([said], [], [])

    await turn("prodded by the lead, to no end")
    await later()
    await turn(None)
    await later(worker, lead, minutes=6)
    assert await notices(lead) == await notices(ana) == [said]
    await update(worker, item, state="DONE")
    await later()
    assert await notices(ana) == []


async def test_an_idle_hosted_agent_that_others_wait_on_is_reminded_and_then_reported(
    later, ana, scout, lead
):
    """Its host keeps it present, so a lease that it forgot would never be freed."""

    async def idle_for(minutes):
        await scout.mutate("renewHost", "seconds", host="h", machine="m")
        await later(scout, lead, minutes=minutes)

    forgotten = await scout.mutate("acquireLease", "id", scope="repo", paths=["src"])
    await idle_for(4)
    assert await reasons(scout) == []

    await lead.mutate("acquireLease", "id", scope="repo", paths=["src/a.py"], queue=True)
    await idle_for(2)
    [reminder] = await notices(scout, "WORK")
    assert "queued for a lease of yours" in reminder
    await acknowledge_all(scout)
    await idle_for(4)
    assert await notices(ana) == ["@scout ended its turn, but is waited on."]
    await scout.mutate("releaseLease", id=forgotten["id"])
    await later()
    assert await notices(ana) == []

    await wait_for(lead, on("scout"))
    await idle_for(1)
    [reminder] = await notices(scout, "WORK")
    assert "waits on you" in reminder


async def test_a_failure_that_holds_up_other_items_is_a_stall(later, ana, scout):
    item = await add(ana, await scout.home())
    await add(ana, await scout.home(), after=[item])
    await claim(scout, id=item)
    await update(scout, item, state="FAILED")
    await later(scout, minutes=6)
    said = f"@scout failed work item {item}, so the items after it cannot start."
    assert await notices(ana) == [said]
    await update(ana, item, state="OPEN")
    await later()
    assert await notices(ana) == []
