"""However an ask ends, its author hears of it."""

import asyncio

import pytest

from tests.support.clients import refused
from tests.support.races import holding
from tests.support.talk import (
    YES,
    acknowledge_all,
    answer,
    ask,
    ask_block,
    ask_state,
    from_now,
    logged,
    post_asks,
    reasons,
    tables_holding,
    until_listening,
)

ITEM = "reason from { handle } ask { state questions { answer { optionKeys } } }"
ENDING = "state cancelReason cancelledBy { handle }"
LEAVE = """mutation($handle: String!, $organization: ID!) {
    removeOrganizationMember(handle: $handle, organizationId: $organization) { __typename } }"""


def cancelled(reason, by):
    return {"state": "CANCELLED", "cancelReason": reason, "cancelledBy": {"handle": by}}


def item(sender, state, given=None):
    questions = [{"answer": given and {"optionKeys": given}}]
    return {
        "reason": "ANSWER",
        "from": {"handle": sender},
        "ask": {"state": state, "questions": questions},
    }


def cancel(client, made):
    return client.mutate("cancelAsk", "state", askId=made)


async def test_an_ask_answered_hours_and_two_restarts_later_reaches_its_asker(
    server, database, ana, scout, room
):
    made = await ask(scout, room)
    cursor = await scout.query("eventCursor")
    for _ in range(2):
        await database.advance_clock(hours=5)
        await server.restart()
    assert await ana.nodes("inbox", "ask { id }") == [{"ask": {"id": made}}]
    await answer(ana, made)
    await server.restart()

    assert await scout.nodes("inbox", ITEM, waitSeconds=300) == [item("ana", "ANSWERED", ["o1"])]
    assert await scout.query("ask", "state", id=made, waitSeconds=300) == {"state": "ANSWERED"}
    assert len(await logged(scout, cursor, "MessageUpdated")) == 1
    assert await reasons(ana) == []


async def test_an_agent_that_died_asks_again_with_the_same_key_and_gets_the_answer(
    database, ana, scout, room
):
    def ask_once():
        block = ask_block(expiresAt=from_now(database, hours=1))
        return scout.mutate(
            "postMessage",
            "blocks { ... on Ask { id state } }",
            input={"channelId": room, "blocks": [block], "idempotencyKey": "deploy"},
        )

    [first] = (await ask_once())["blocks"]
    await answer(ana, first["id"])
    await database.advance_clock(hours=3)
    assert (await ask_once())["blocks"] == [first | {"state": "ANSWERED"}]
    assert await ana.nodes("asks", "id") == [{"id": first["id"]}]


async def test_a_wait_on_an_ask_ends_with_the_ask_and_not_before(deployment, ana, scout, room):
    other = await deployment.start()
    _, made, neighbour = await post_asks(scout, room, ask_block(), ask_block())
    wait = asyncio.create_task(scout.on(other).query("ask", "state", id=made, waitSeconds=10**6))
    await until_listening(other)
    await ana.post(room, "chatter")
    await ana.mutate("updateChannel", "id", id=room, name="renamed")
    await answer(ana, neighbour)
    assert await scout.query("ask", "state", id=made, waitSeconds=1) == {"state": "PENDING"}
    assert not wait.done()
    await answer(ana, made)
    assert await wait == {"state": "ANSWERED"}
    with refused("INVALID_ARGUMENT", "waitSeconds"):
        await scout.query("ask", "state", id=made, waitSeconds=-1)


async def test_a_wait_ends_when_its_caller_is_removed_or_the_server_stops(
    server, ana, bo, scout, room
):
    made = await ask(scout, room)
    removed, stopped = [
        asyncio.create_task(client.query("ask", "state", id=made, waitSeconds=300))
        for client in (bo, scout)
    ]
    await until_listening(server, 2)
    await ana.mutate("updateChannelMembers", "id", channelId=room, remove=["bo"])
    assert await removed is None
    await server.stop()
    assert await stopped == {"state": "PENDING"}


async def test_the_author_or_its_owner_may_cancel(ana, bo, scout, room):
    by_author, by_owner, answered = [await ask(scout, room) for _ in range(3)]
    with refused("PERMISSION_DENIED"):
        await cancel(bo, by_author)
    cursor = await bo.query("eventCursor")
    assert await cancel(scout, by_author) == await cancel(ana, by_owner) == {"state": "CANCELLED"}
    assert await scout.nodes("inbox", ITEM) == [item("ana", "CANCELLED")]
    assert len(await logged(bo, cursor, "MessageUpdated")) == 2
    assert await ana.nodes("inbox", "ask { id }") == [{"ask": {"id": answered}}]

    await answer(bo, answered)
    for late in (answer(ana, by_author), cancel(scout, answered)):
        with refused("FAILED_PRECONDITION"):
            await late


async def test_the_authors_leaving_the_channel_cancels_its_asks(ana, bo, scout, room):
    by_scout, by_bo = await ask(scout, room), await ask(bo, room)
    at_home = await ask(scout, await scout.home())
    await bo.mutate("updateChannelMembers", "id", channelId=room, remove=["scout", "bo"])
    states = [await ask_state(ana, made) for made in (by_scout, by_bo, at_home)]
    assert states == ["CANCELLED", "CANCELLED", "PENDING"]

    await ana.mutate("updateChannelMembers", "id", channelId=room, add=["scout", "bo"])
    assert await scout.nodes("inbox", ITEM) == [item("bo", "CANCELLED")]
    assert await reasons(bo) == []
    await ana.mutate("retireAgent", "id", handle="scout")
    assert await ask_state(ana, at_home) == "CANCELLED"
    assert await reasons(ana) == []


async def test_silence_is_never_approval(server, database, ana, scout, room):
    question = {"text": "Ship it?", "options": [{"label": "Yes"}], "recommended": "o1"}
    made = await ask(scout, room, question, expiresAt=from_now(database, hours=1))
    later = await ask(scout, room, expiresAt=from_now(database, hours=2))
    wait = asyncio.create_task(scout.query("ask", "state", id=made, waitSeconds=300))
    await until_listening(server)
    await database.advance_clock(minutes=61)
    assert await wait == {"state": "EXPIRED"}
    assert await scout.nodes("inbox", ITEM, waitSeconds=20) == [item("scout", "EXPIRED")]
    assert await ana.nodes("inbox", "ask { id }") == [{"ask": {"id": later}}]
    for late in (answer(ana, made), cancel(scout, made)):
        with refused("FAILED_PRECONDITION", "expired"):
            await late


@pytest.mark.parametrize("acknowledged", [False, True])
async def test_deleting_the_message_cancels_even_an_answered_ask_and_tells_the_author(
    database, ana, bo, scout, room, acknowledged
):
    message, answered, pending = await post_asks(scout, room, ask_block(), ask_block())
    await answer(bo, answered, YES | {"text": "ONLY on staging"})
    if acknowledged:
        await acknowledge_all(scout)
    await ana.mutate("deleteMessage", "id", id=message)
    selection = f"ask {{ id {ENDING} answeredBy {{ handle }} answeredAt questions {{ key }} }}"
    erased = {"answeredBy": None, "answeredAt": None, "questions": []}
    assert await scout.nodes("inbox", f"reason from {{ handle }} {selection}") == [
        {
            "reason": "ANSWER",
            "from": {"handle": "ana"},
            "ask": {"id": made} | cancelled("MESSAGE_DELETED", "ana") | erased,
        }
        for made in (answered, pending)
    ]
    assert await tables_holding(database, "option_keys") == []
    with refused("FAILED_PRECONDITION", "its message was deleted"):
        await answer(bo, answered)


async def test_a_cancelled_ask_says_why_and_keeps_its_first_reason(database, ana, bo, scout, room):
    message, withdrawn = await post_asks(scout, room, ask_block())
    await cancel(ana, withdrawn)
    await ana.mutate("deleteMessage", "id", id=message)
    left = await ask(scout, room, to=["bo"])
    async with database.connect() as connection:  # overdue, but the worker has yet to see it
        late = await ask(scout, room)
        await connection.execute(f"UPDATE asks SET expires_at = clock() WHERE id = {late}")
    await bo.change_members(room, remove=[scout, bo])
    assert [await ana.query("ask", ENDING, id=made) for made in (withdrawn, left, late)] == [
        cancelled("WITHDRAWN", "ana"),
        cancelled("AUTHOR_LEFT", "bo"),
        {"state": "EXPIRED", "cancelReason": None, "cancelledBy": None},
    ]


@pytest.mark.parametrize("route", ["removed", "retired", "moved", "organization"])
async def test_the_last_answerers_leaving_cancels_an_ask(server, ana, bo, scout, room, route):
    first, last = [await ana.agent(handle, parent="scout") for handle in ("first", "last")]
    if route == "moved":
        room = await ana.channel("tree", anchor="scout", membership="TREE")
    elif route == "organization":
        first, last = await server.user("cy"), await bo.agent("other")
        await ana.change_members(room, add=[first])
        await bo.change_members(room, add=[last])
    else:
        await ana.change_members(room, add=[first, last])

    async def leave(who):
        if route == "removed":
            await ana.change_members(room, remove=[who])
        elif route == "retired":
            await ana.mutate("retireAgent", "id", handle=who.handle)
        elif route == "moved":
            await ana.mutate("reparentAgent", "id", handle=who.handle, parent=None)
        else:
            user = "cy" if who is first else "bo"
            await server.admin.execute(LEAVE, handle=user, organization=await ana.organization())

    made = await ask(scout, room, to=[first.handle, last.handle, "scout"])
    await leave(first)
    assert await ask_state(scout, made) == "PENDING"
    wait = asyncio.create_task(scout.query("ask", ENDING, id=made, waitSeconds=300))
    await until_listening(server)
    await leave(last)
    assert await wait == cancelled("NO_ANSWERER", "admin" if route == "organization" else "ana")
    assert await reasons(scout) == ["ANSWER"]
    assert await ana.query("blockers", "reason") == []


async def test_an_ask_for_any_user_is_cancelled_when_no_other_user_is_left(ana, bo, scout, room):
    by_ana, by_scout = await ask(ana, room), await ask(scout, room)
    await bo.change_members(room, remove=[bo])
    assert await ana.query("ask", ENDING, id=by_ana) == cancelled("NO_ANSWERER", "bo")
    assert await ask_state(ana, by_scout) == "PENDING"


async def test_timed_work_runs_once_however_many_servers_there_are(
    deployment, database, ana, bo, scout, room
):
    for _ in range(2):
        await deployment.start()
    await ask(scout, room, expiresAt=from_now(database, minutes=2))
    await scout.post(room, "@bo halfway", streaming=True)
    cursor = await ana.query("eventCursor")

    # Each time, all three servers have found the work before any can do it.
    for table, key, seconds, kind in (
        ("presences", {"agent_id": scout.id}, 100, "AgentPresenceChanged"),
        ("channels", {"id": room}, 100, "MessageUpdated"),
        ("channels", {"id": room}, 200, "MessageUpdated"),
    ):
        async with ana.subscribe() as events:
            async with holding(database, table, **key) as lock:
                await database.advance_clock(seconds=seconds)
                await lock.until_waiting(3)
            await events.next(kind)
    await ana.post(room, "behind the other two servers")
    events = await logged(ana, cursor, "AgentPresenceChanged", "MessageUpdated")
    assert [event["__typename"] for event in events] == [
        "AgentPresenceChanged",
        *["MessageUpdated"] * 2,
    ]
    assert [await reasons(scout), await reasons(bo)] == [["ANSWER"], ["MENTION"]]


async def test_one_piece_of_timed_work_that_fails_holds_up_no_other(database, ana, scout, room):
    broken = await ask(scout, room, expiresAt=from_now(database, minutes=1))
    healthy = await ask(scout, room, expiresAt=from_now(database, minutes=2))
    async with database.connect() as connection:
        await connection.execute(
            f"ALTER TABLE asks ADD CHECK (id <> {broken} OR state = 'PENDING')"
        )
    await database.advance_clock(minutes=3)
    assert await scout.nodes("inbox", "ask { id }", waitSeconds=5) == [{"ask": {"id": healthy}}]
