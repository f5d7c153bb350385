"""Work items: dependencies, claims, handover, and who is told."""

import asyncio

import pytest

from tests.fleet.test_blockers import blocked
from tests.support.clients import refused
from tests.support.races import outcome, race
from tests.support.talk import acknowledge_all, found, logged, reasons, tables_holding
from tests.support.waiting import eventually

ITEM = "id state ready note assignee { handle }"


@pytest.fixture
async def tester(ana, room):
    agent = await ana.agent("tester")
    await ana.change_members(room, add=[agent])
    return agent


async def add(client, channel, title="Port it", **fields):
    fields |= {"channelId": channel, "title": title}
    return (await client.mutate("createWorkItem", "id", input=fields))["id"]


async def claim(client, **arguments):
    item = await client.mutate("claimWorkItem", "id", **arguments)
    return item and item["id"]


def update(client, item, **arguments):
    return client.mutate("updateWorkItem", ITEM, id=item, **arguments)


async def status(client, item):
    """Such as "CLAIMED scout"."""
    one = await client.query("workItem", ITEM, id=item)
    return " ".join([one["state"], *(one["assignee"] or {}).values()])


async def notices(client):
    """What its WORK items say, without ids and titles. They are then acknowledged."""
    items = await client.nodes("inbox", "reason notice workItem { id }")
    await acknowledge_all(client)
    assert all(one["reason"] == "WORK" for one in items)
    prefixes = [f"Work item {one['workItem']['id']} " for one in items]
    return [
        one["notice"].removeprefix(prefix).split(":")[0]
        for one, prefix in zip(items, prefixes, strict=True)
    ]


async def test_items_are_claimed_in_order_handed_over_and_finished(ana, bo, scout, tester, room):
    cursor = await bo.query("eventCursor")
    await bo.mutate("setSubscribed", "id", channelId=room, subscribed=True)
    first = await add(ana, room, "Port the parser, @everyone")
    second = await add(ana, room, "Test it", after=[first], assignee=" @Tester")
    assert (await notices(bo), await notices(tester)) == (["is ready for anyone to claim"], [])
    assert await blocked(ana) == ["tester WORK"]
    with refused("FAILED_PRECONDITION", "not DONE"):
        await claim(tester, id=second)

    assert await claim(scout, channelId=room) == await claim(scout, id=first) == first
    assert await claim(tester, channelId=room) is None
    assert await blocked(ana) == ["tester WORK scout"]
    boards = await ana.nodes("agentBoards", "workItems { id }")
    assert boards == [{"workItems": [{"id": first}]}, {"workItems": [{"id": second}]}]
    for change in ({"state": "DONE"}, {"state": "CANCELLED"}, {"assignee": "tester"}):
        assert await outcome(update(tester, first, **change)) == "PERMISSION_DENIED"

    await update(scout, first, assignee="tester", note="The lexer is left")
    assert await outcome(claim(scout, id=first)) == "FAILED_PRECONDITION"
    assert await notices(tester) == ["is ready for you to claim"]
    assert (await tester.mutate("claimWorkItem", "note", id=first))["note"] == "The lexer is left"
    await update(tester, first, state="DONE")
    assert await outcome(update(ana, first, state="OPEN")) == "FAILED_PRECONDITION"
    assert await ana.nodes("workItems", "id offeredTo { handle }", ready=True) == [
        {"id": second, "offeredTo": [{"handle": "tester"}]}
    ]
    await claim(tester, id=second)
    assert [await notices(one) for one in (ana, bo, scout, tester)] == [["is done"], [], [], []]

    history = (await bo.query("workItem", "history { kind actor { handle } }", id=first))["history"]
    assert [f"{one['actor']['handle']} {one['kind']}" for one in history] == [
        "ana CREATED",
        "scout CLAIMED",
        "scout HANDED_OVER",
        "tester CLAIMED",
        "tester DONE",
    ]
    assert len(await bo.texts(room, topic="work")) == 7
    assert len(await logged(bo, cursor, "WorkItemChanged")) == 8
    assert len(await found(bo, "parser lexer")) == 1


async def test_claims_that_race_or_repeat(database, ana, scout, tester, room):
    items = [await add(ana, room) for _ in range(7)]
    both = [claim(one, id=items[0]) for one in (scout, tester)]
    assert await race(database, "channels", room, *both) == ["OK", "FAILED_PRECONDITION"]
    repeats = [claim(scout, channelId=room, idempotencyKey="k") for _ in range(3)]
    assert await asyncio.gather(*repeats) == [items[1]] * 3
    taken = await asyncio.gather(*(claim(one, channelId=room) for one in (scout, tester) * 3))
    assert sorted(filter(None, taken)) == items[2:]

    assert await add(ana, room, idempotencyKey="k") == await add(ana, room, idempotencyKey="k")
    assert await outcome(add(ana, room, "Other", idempotencyKey="k")) == "ALREADY_EXISTS"
    for _ in range(2):
        await update(scout, items[0], state="DONE", idempotencyKey="done")
    await update(ana, items[1], assignee="tester")
    with refused("FAILED_PRECONDITION", "no longer hold"):
        await claim(scout, channelId=room, idempotencyKey="k")
    assert await notices(scout) == ["is no longer yours, so stop work on it"]


async def test_no_cycle_even_under_a_race(database, ana, bo, room):
    one, two = await add(ana, room), await add(ana, room)
    three = await add(ana, room, after=[two])
    closing = update(ana, one, after=[three]), update(bo, two, after=[one])
    assert await race(database, "channels", room, *closing) == ["OK", "FAILED_PRECONDITION"]
    assert await outcome(update(ana, two, after=[two])) == "FAILED_PRECONDITION"
    assert await ana.nodes("workItems", "id", ready=True) == [{"id": two}]
    with refused("INVALID_ARGUMENT", "same channel"):
        await add(ana, await ana.channel("other"), after=[one])
    assert (await update(ana, one, after=[]))["ready"]
    with refused("FAILED_PRECONDITION", "changes nothing"):
        await update(ana, one, after=[])


async def test_a_failure_holds_up_what_follows_until_it_is_redone(ana, bo, scout, tester, room):
    first = await add(ana, room)
    last = await add(bo, room, after=[await add(ana, room, after=[first], assignee="tester")])
    await claim(scout, id=first)
    await update(scout, first, state="FAILED", note="No disk")
    told = ["has failed, so your items after it cannot start"]
    assert await notices(ana) == await notices(bo) == told
    assert await blocked(ana) == ["tester WORK ana"]
    assert await claim(tester, channelId=room) is None
    await update(bo, first, state="OPEN")
    await update(scout, await claim(scout, channelId=room), state="DONE")
    await update(tester, await claim(tester, channelId=room), state="DONE")
    assert await claim(scout, channelId=room) == last


async def test_claims_are_freed_from_the_silent_and_the_gone(database, ana, scout, tester, room):
    lost, kept, hers = await add(scout, room), await add(ana, room), await add(ana, room)
    for client, item in ((scout, lost), (tester, kept), (ana, hers)):
        await claim(client, id=item)
    for _ in range(2):
        await database.advance_clock(minutes=8)
        await tester.mutate("setPresence", "presence", working=True)
    await eventually(lambda: ana.nodes("workItems", "id", ready=True))
    assert [await status(ana, one) for one in (lost, kept, hers)] == [
        "OPEN",
        "CLAIMED tester",
        "CLAIMED ana",
    ]
    await claim(tester, id=lost)
    for state in ("DONE", "OPEN"):
        with refused("FAILED_PRECONDITION", "no longer yours"):
            await update(scout, lost, state=state)

    await ana.change_members(room, remove=[tester])
    assert await notices(ana) == ["has lost its assignee"]
    assert await outcome(update(tester, kept, state="DONE")) == "NOT_FOUND"
    assert await tester.nodes("workItems", "id") == await reasons(tester) == []
    await update(ana, kept, assignee="scout")
    await ana.mutate("retireAgent", "id", handle="scout")
    assert [await status(ana, one) for one in (lost, kept)] == ["OPEN", "OPEN"]
    assert (await ana.texts(room))[-1].endswith("@scout was retired.")


async def test_passing_one_item_to_and_fro_trips_the_loop_guard(
    deployment, ana, scout, tester, room
):
    strict = await deployment.start(loop_guard_items=1)
    scout, tester = scout.on(strict), tester.on(strict)
    items = [await add(scout, room, assignee="tester") for _ in range(3)]
    assert (len(await notices(tester)), await reasons(ana)) == (3, [])
    for _ in range(7):
        await update(tester, items[0], assignee="scout")
        await update(scout, items[0], assignee="tester")
    assert (await reasons(tester), await reasons(ana)) == ([], ["LOOP_GUARD"])
    await ana.mutate("releaseHeld", channelId=room)
    assert await notices(tester) == ["is ready for you to claim"]


async def test_retention_removes_ended_items(database, ana, scout, room):
    await ana.mutate("setChannelRetention", "id", channelId=room, days=1)
    done = await add(ana, room, "hunter2")
    later = await add(ana, room, after=[done])
    await update(scout, await claim(scout, id=done), state="DONE", note="hunter2")
    await database.advance_clock(days=2)

    async def is_gone():
        return not await tables_holding(database, "hunter2")

    await eventually(is_gone)
    assert await claim(scout, channelId=room) == later
