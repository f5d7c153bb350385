"""Who is blocked on whom."""

from hypothesis import given
from hypothesis import strategies as st

from crewline.core.cycles import edges_on_cycles
from tests.support.talk import answer, ask, patch_board


async def blocked(client):
    """Such as "scout ASK ana", with a "!" for one in a cycle."""
    found = await client.query("blockers", "agent { handle } reason on { handle } inCycle")
    return [
        " ".join([one["agent"]["handle"], one["reason"], *(on["handle"] for on in one["on"])])
        + "!" * one["inCycle"]
        for one in found
    ]


def wait_for(agent, *waiting, **fields):
    return patch_board(
        agent, upsertTasks=[{"key": "t", "title": "T", "waiting": waiting, **fields}]
    )


async def test_asks_halts_and_waits_block_until_they_end(server, ana, bo, scout, room):
    made = await ask(scout, await scout.home())
    await patch_board(scout, halt={"kind": "AWAITING_USER", "reason": "need a key"})
    await wait_for(scout, {"on": "OPERATOR", "what": "review"}, {"on": "EXTERNAL", "what": "CI"})
    await ask(bo, room)
    on_board = ["scout HALT ana", "scout WAITING ana", "scout WAITING"]
    assert await blocked(ana) == ["scout ASK ana", *on_board]
    assert await blocked(bo) == on_board
    assert await blocked(await server.user("cy")) == []
    whats = [one["what"] for one in await ana.query("blockers", "what")]
    assert whats == ["Ship it?", "need a key", "review", "CI"]

    await answer(ana, made)
    await patch_board(scout, halt={"kind": "DONE"}, upsertTasks=[{"key": "t", "state": "DONE"}])
    assert await blocked(ana) == []


async def test_since_is_kept_while_the_blocker_is_the_same(database, ana, scout):
    async def rewrite(what):
        await database.advance_clock(hours=1)
        await wait_for(scout, {"on": "OPERATOR", "what": what})
        await patch_board(scout, halt={"kind": "BLOCKED", "reason": what})
        return [one["since"] for one in await ana.query("blockers", "since")]

    first = await rewrite("a key")
    assert await rewrite("a key") == first
    assert min(await rewrite("another key")) > max(first)


async def test_agents_that_wait_on_each_other_are_flagged(ana):
    a, b, c, tail = [await ana.agent(name) for name in ("a", "b", "c", "tail")]
    room = await ana.channel("room", a, b, c)
    await wait_for(tail, {"on": "AGENT", "agent": "a"})
    await ask(a, room, to=["b"])
    await wait_for(b, {"on": "AGENT", "agent": "@C"})
    closing = await ask(c, room, to=["a"])
    assert await blocked(ana) == ["tail WAITING a", "a ASK b!", "b WAITING c!", "c ASK a!"]
    await answer(a, closing)
    assert await blocked(ana) == ["tail WAITING a", "a ASK b", "b WAITING c"]


async def test_an_ask_is_blocked_only_on_those_who_can_still_answer(ana, bo, scout, room):
    await ask(scout, room, to=["scout", "bo"])
    assert await blocked(ana) == ["scout ASK bo"]
    await ana.mutate("updateChannelMembers", "id", channelId=room, remove=["bo"])
    assert await blocked(ana) == []


@given(st.sets(st.tuples(st.integers(0, 6), st.integers(0, 6))))
def test_an_edge_is_on_a_cycle_when_its_end_reaches_its_start(edges):
    reaches = set(edges)
    for _ in range(3):
        reaches |= {(a, d) for a, b in reaches for c, d in reaches if b == c}
    assert edges_on_cycles(edges) == {
        (start, end) for start, end in edges if (end, start) in reaches
    }
