"""A message's author learns who was told, and who was not."""

from tests.support.statements import count_statements
from tests.support.talk import acknowledge_all, ask_block, stream, told

DELIVERY = """delivery {
    told { account { handle } reason status } missed { handle reason } warnings }"""


def brief(message):
    delivery = message["delivery"]
    return {
        **{one["account"]["handle"]: (one["reason"], one["status"]) for one in delivery["told"]},
        **{one["handle"]: one["reason"] for one in delivery["missed"]},
    }


def send(client, channel, text=None, **fields):
    fields |= {"channelId": channel, "text": text}
    return client.mutate("postMessage", f"id {DELIVERY}", input=fields)


def edit(client, message, text):
    return client.mutate("editMessage", DELIVERY, id=message, text=text)


async def test_the_reply_says_who_was_not_reached_and_why(server, ana, bo, scout, room):
    await server.user("cy")
    await bo.agent("hidden")
    away, resting = await ana.agent("away"), await ana.agent("resting")
    await ana.change_members(room, add=[away, resting])
    await ana.mutate("setAgentApproval", "id", handle="resting", approved=False)
    await scout.home()
    text = "@ana @BO @scout @away @resting @cy @hidden @Reveiwer `@code`"
    sent = await send(ana, room, text, idempotencyKey="k")
    assert brief(sent) == {
        "bo": ("MENTION", "TOLD"),
        "scout": ("MENTION", "TOLD"),
        "away": ("MENTION", "OFFLINE"),
        "resting": ("MENTION", "PAUSED"),
        "cy": "NOT_A_PARTICIPANT",
        "hidden": "UNKNOWN_HANDLE",
        "reveiwer": "UNKNOWN_HANDLE",
    }
    assert sent["delivery"]["warnings"] == [
        "@hidden, @reveiwer were not told: you can see no accounts with those handles.",
        "@cy was not told: that account is not in this channel.",
        "@resting is paused, and cannot read this until resumed.",
        "@away is offline; this waits in its inbox.",
    ]
    assert await send(ana, room, text, idempotencyKey="k") == sent
    assert await bo.query("message", DELIVERY, id=sent["id"]) == {"delivery": None}

    assert brief(await send(ana, room, "for nobody")) == {}
    asked = await send(ana, room, blocks=[ask_block(to=["away"]), ask_block(to=["away"])])
    assert asked["delivery"]["warnings"] == ["@away is offline; this waits in its inbox."]
    many = await send(ana, room, " ".join(f"@n{number}" for number in range(300)))
    assert len(many["delivery"]["missed"]) == 300
    assert "and 290 more were not told" in many["delivery"]["warnings"][0]
    assert await count_statements(send(ana, room, text)) == 2


async def test_the_reply_says_what_the_loop_guard_holds(deployment):
    ana = await (await deployment.start(loop_guard_items=1)).user("ana")
    scout, peer = await ana.agent("scout"), await ana.agent("peer")
    room = await ana.channel("room", scout, peer)
    await peer.home()
    assert brief(await send(scout, room, "@peer one")) == {"peer": ("MENTION", "TOLD")}
    held = await send(scout, room, "@peer two")
    assert brief(held) == {"peer": ("MENTION", "HELD")}
    assert "loop guard" in held["delivery"]["warnings"][0]


async def test_a_stream_is_reported_when_it_is_finished(scout, room):
    begun = await send(scout, room, "@bo @laed", streaming=True)
    assert brief(begun) == {}
    await stream(scout, begun["id"], append=" done")
    finished = await scout.mutate(
        "streamMessage", DELIVERY, input={"id": begun["id"], "done": True}
    )
    assert brief(finished) == {"bo": ("MENTION", "TOLD"), "laed": "UNKNOWN_HANDLE"}


async def test_a_mention_added_by_an_edit_is_delivered_once(ana, bo, room):
    message = (await send(ana, room, "@ob @laed look"))["id"]
    assert brief(await edit(ana, message, "@bo @laed @ana look")) == {
        "bo": ("MENTION", "TOLD"),
        "laed": "UNKNOWN_HANDLE",
    }
    assert await told(bo) == [("MENTION", message)]
    await acknowledge_all(bo)
    for text in ("@bo look again", "look", "@bo look", "@everyone look"):
        await edit(ana, message, text)
    assert await told(bo) == await told(ana) == []
    assert brief(await edit(ana, message, "look")).keys() == {"bo", "scout"}


async def test_an_edits_mention_takes_the_place_of_an_item_for_the_old_text(ana, bo, room):
    await bo.mutate("setSubscribed", "id", channelId=room, subscribed=True)
    read = await ana.post(room, "read before the edit")
    await acknowledge_all(bo)
    unread = await ana.post(room, "not read yet")
    for message in (read, unread):
        assert brief(await edit(ana, message, "@bo for you")) == {"bo": ("MENTION", "TOLD")}
    assert await told(bo) == [("MENTION", read), ("MENTION", unread)]


async def test_here_is_answered_with_what_to_write(ana, room):
    assert (await send(ana, room, "@Here lunch"))["delivery"]["warnings"] == [
        "@here tells nobody. To tell all participants, write @everyone."
    ]
