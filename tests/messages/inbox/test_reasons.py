"""What puts an item into whose inbox."""

import asyncio

import pytest

from tests.support.clients import refused
from tests.support.races import race
from tests.support.talk import acknowledge_all, answer, ask, ask_block, patch_board, reasons, told


async def direct(client, *handles):
    return (await client.mutate("openDirectChannel", "id", handles=handles))["id"]


async def test_one_item_a_message_under_the_first_reason_that_fits(ana, bo):
    channel = await direct(ana, "bo")
    await bo.mutate("setSubscribed", "id", channelId=channel, subscribed=True)
    own = await bo.post(channel, "@bo a note to myself")
    asked = await ana.post(channel, blocks=[{"text": "@bo"}, ask_block()], replyTo=own)
    mention = await ana.post(channel, "@bo", replyTo=own)
    reply = await ana.post(channel, "re", replyTo=own)
    plain = await ana.post(channel, "plain")
    assert await told(bo) == [
        ("ASK", asked),
        ("MENTION", mention),
        ("REPLY", reply),
        ("DIRECT", plain),
    ]
    assert await told(bo, reasons=["REPLY", "HALT"]) == [("REPLY", reply)]


async def test_direct_is_for_members_and_for_an_agent_in_its_own_channels(ana, bo, scout):
    other = await ana.agent("other")
    default = (await scout.mutate("openDefaultChannel", "id", agent="scout"))["id"]
    home = await scout.home()
    await bo.mutate("joinChannel", "id", channelId=default)
    await ana.mutate("updateChannelMembers", "id", channelId=home, add=["other"])
    posts = [
        await other.post(await direct(other, "scout"), "between agents"),
        await ana.post(home, "at home"),
        await bo.post(default, "in public"),
    ]
    await scout.post(home, "a report")
    assert await told(scout) == [("DIRECT", message) for message in posts]
    assert await told(ana) == await told(other) == await told(bo) == []


async def test_subscriptions_are_off_by_default_and_on_for_a_trees_anchor(ana, bo, scout, room):
    await ana.post(room, "unheard")
    await bo.mutate("setSubscribed", "id", channelId=room, subscribed=True)
    await ana.mutate("updateChannelMembers", "id", channelId=room, add=["bo"])
    heard = await ana.post(room, "heard")
    await bo.mutate("setSubscribed", "id", channelId=room, subscribed=False)
    await ana.post(room, "unheard")
    assert await told(bo) == [("SUBSCRIBED", heard)]

    worker = await ana.agent("worker", parent="scout")
    in_tree = await ana.post(await ana.channel("tree", anchor="scout", membership="TREE"), "go")
    assert [await told(scout), await told(worker)] == [[("SUBSCRIBED", in_tree)], []]


async def test_mentions_name_exactly_one_participant(server, ana, bo):
    api, api_2, pytest, outside = [
        await ana.agent(name) for name in ("api", "api-2", "pytest", "outside")
    ]
    room = await ana.channel("room", bo, api, api_2, pytest)
    thanks = await bo.post(room, "thanks @api-2.")
    shout = await bo.post(room, "@ANA")
    for text in (
        "```\n@pytest.fixture\n@pytest\n```",
        "`@pytest` me@pytest.org me@pytest",
        "https://x.test/@pytest [@pytest](https://x.test)",
        "@outside @nobody @here",
    ):
        await bo.post(room, text)
    assert [await told(api_2), await told(ana)] == [[("MENTION", thanks)], [("MENTION", shout)]]
    await ana.mutate("updateChannelMembers", "id", channelId=room, add=["outside"])
    assert await told(api) == await told(pytest) == await told(outside) == []


async def test_everyone_is_refused_above_200_participants(ana, bo, scout, room):
    message = await ana.post(room, "@everyone")
    assert [await told(one) for one in (ana, bo, scout)] == [[], *[[("MENTION", message)]] * 2]

    crowd = await asyncio.gather(*(ana.agent(f"a{n}", funded=False) for n in range(198)))
    handles = [agent.handle for agent in crowd]
    await ana.mutate("updateChannelMembers", "id", channelId=room, add=handles[1:])
    message = await ana.post(room, "@everyone")
    assert await told(crowd[-1]) == [("MENTION", message)]
    await ana.mutate("updateChannelMembers", "id", channelId=room, add=handles[:1])
    with refused("FAILED_PRECONDITION", "200"):
        await ana.post(room, "@everyone")
    await ana.post(room, "`@everyone` in code is only text")


async def test_who_gets_an_item_for_an_ask(ana, bo, scout, room):
    for author, to, wanted in (
        (scout, [], [ana]),
        (ana, [], [bo]),
        (scout, ["bo"], [bo]),
        (bo, ["scout", "ana"], [ana, scout]),
    ):
        made = await ask(author, room, to=to)
        for client in (ana, bo, scout):
            items = await client.nodes("inbox", "ask { id }", reasons=["ASK"])
            assert items == [{"ask": {"id": made}}] * (client in wanted)
        await answer(wanted[0], made)


async def test_an_owner_has_a_halt_item_while_its_agent_is_halted(ana, scout):
    for patch, wanted in (
        ({"halt": {"kind": "BLOCKED"}}, ["HALT"]),
        ({"halt": {"kind": "AWAITING_USER"}}, ["HALT"]),
        ({"clearHalt": True}, []),
        ({"halt": {"kind": "BLOCKED"}}, ["HALT"]),
        ({"halt": {"kind": "DONE"}}, []),
        ({"halt": {"kind": "BLOCKED", "reason": "a"}}, ["HALT"]),
    ):
        await patch_board(scout, **patch)
        assert await reasons(ana) == wanted

    await acknowledge_all(ana)
    await patch_board(scout, halt={"kind": "BLOCKED", "reason": "a"})
    assert await reasons(ana) == []
    await patch_board(scout, halt={"kind": "BLOCKED", "reason": "b"})
    assert await ana.nodes("inbox", "from { handle } message { id }") == [
        {"from": {"handle": "scout"}, "message": None}
    ]
    await ana.mutate("retireAgent", "id", handle="scout")
    assert await reasons(ana) == []


@pytest.mark.parametrize(
    ("patch_first", "outcomes"), [(True, ["OK", "OK"]), (False, ["OK", "UNAUTHENTICATED"])]
)
async def test_a_halt_that_races_retirement_leaves_no_item(
    database, ana, scout, patch_first, outcomes
):
    halt = patch_board(scout, halt={"kind": "BLOCKED"})
    retirement = ana.mutate("retireAgent", "id", handle="scout")
    order = (halt, retirement) if patch_first else (retirement, halt)
    assert await race(database, "boards", scout.id, *order, key="agent_id") == outcomes
    assert await reasons(ana) == []
