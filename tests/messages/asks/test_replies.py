"""A reply to a pending ask is no answer, and leaves neither side waiting."""

import asyncio

from tests.support.talk import answer, ask_block, post_asks, stream, told, until_listening


def wait_on(client, made, seconds=300, **arguments):
    selection = "state replies { id }"
    return asyncio.create_task(
        client.query("ask", selection, id=made, waitSeconds=seconds, **arguments)
    )


def pending(*replies):
    return {"state": "PENDING", "replies": [{"id": reply} for reply in replies]}


async def test_a_reply_ends_the_askers_wait_and_its_writer_is_told(server, ana, scout, room):
    message, made = await post_asks(scout, room, ask_block())
    wait = wait_on(scout, made)
    await until_listening(server)
    own = await scout.post(room, "my own addition", replyTo=message)
    await scout.query("ask", "state", id=made, waitSeconds=1, repliesAfter=message)
    assert not wait.done()
    await ana.post(room, "@scout no reply")
    reply = await ana.post(room, "which branch?", replyTo=message)
    assert await wait == pending(own, reply)
    assert ("REPLY", reply) in await told(scout)

    selection = "delivery { pendingAsk { id } warnings }"
    assert (await ana.query("message", selection, id=reply))["delivery"] == {
        "pendingAsk": {"id": made},
        "warnings": [f"A reply is not an answer: ask {made} is still pending."],
    }
    quiet = {"delivery": {"pendingAsk": None, "warnings": []}}
    assert await scout.query("message", selection, id=own) == quiet
    await answer(ana, made)
    assert await ana.query("message", selection, id=reply) == quiet


async def test_a_reply_ends_one_wait_so_a_loop_of_waits_cannot_spin(server, ana, scout, room):
    message, made = await post_asks(scout, room, ask_block())
    first = await ana.post(room, "which branch?", replyTo=message)
    assert await wait_on(scout, made, repliesAfter=message) == pending(first)

    waits = [wait_on(scout, made), wait_on(scout, made, repliesAfter=first)]
    await until_listening(server, 2)
    await ana.post(room, "@scout this wakes both, and ends neither")
    await scout.query("ask", "state", id=made, waitSeconds=1)
    assert not any(wait.done() for wait in waits)
    second = await ana.post(room, "and when?", replyTo=message)
    assert await asyncio.gather(*waits) == [pending(first, second)] * 2

    await ana.mutate("deleteMessage", "id", id=first)
    assert await wait_on(scout, made, repliesAfter=first) == pending(second)


async def test_a_streamed_reply_counts_from_when_it_is_finished(ana, scout, room):
    peer = await ana.agent("peer")
    await ana.change_members(room, add=[peer])
    message, made = await post_asks(scout, room, ask_block())
    slow = await peer.post(room, "thinking", replyTo=message, streaming=True)
    quick = await ana.post(room, "which branch?", replyTo=message)
    assert await wait_on(scout, made, repliesAfter=message) == pending(quick)
    await stream(peer, slow, done=True)
    assert await wait_on(scout, made, repliesAfter=quick) == pending(quick, slow)


async def test_a_reply_that_the_loop_guard_holds_ends_no_wait_until_released(deployment):
    server = await deployment.start(loop_guard_items=1)
    ana = await server.user("ana")
    scout, peer = await ana.agent("scout"), await ana.agent("peer")
    room = await ana.channel("room", scout, peer)
    message, made = await post_asks(scout, room, ask_block(to=["peer"]))
    await peer.post(room, "@scout one")
    held = await peer.post(room, "two", replyTo=message)
    wait = wait_on(scout, made, repliesAfter=message)
    await until_listening(server)
    await scout.query("ask", "state", id=made)
    assert not wait.done()
    await ana.mutate("releaseHeld", channelId=room)
    assert await wait == pending(held)


async def test_what_the_asker_adds_reaches_those_who_were_asked(ana, scout, room):
    message, made = await post_asks(scout, room, ask_block())
    correction = await scout.post(room, "It is prod, not staging", replyTo=message)
    doubt = await ana.post(room, "which table?", replyTo=message)
    response = await scout.post(room, "@ana users", replyTo=doubt)
    streamed = await scout.post(room, "all rows", replyTo=response, streaming=True)
    await stream(scout, streamed, done=True)
    assert await wait_on(ana, made, 0) == pending(correction, doubt, response, streamed)
    added = [("REPLY", correction), ("MENTION", response), ("REPLY", streamed)]
    assert await told(ana) == [("ASK", message), *added]
    assert await ana.nodes("inbox", "ask { id }") == [{"ask": {"id": made}}] * 4

    await answer(ana, made)
    await scout.post(room, "done", replyTo=message)
    assert await told(ana) == added
