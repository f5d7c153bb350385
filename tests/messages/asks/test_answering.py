"""Who may answer, and with what."""

import asyncio

from tests.support.clients import refused
from tests.support.races import holding
from tests.support.talk import (
    SHIP_IT,
    YES,
    answer,
    ask,
    ask_block,
    ask_state,
    found,
    from_now,
    post_asks,
    reasons,
)


async def test_without_addressees_any_user_who_takes_part_may_answer(server, ana, bo, scout, room):
    sibling, outsider = await ana.agent("sibling"), await server.user("cy")
    await ana.mutate("updateChannelMembers", "id", channelId=room, add=["sibling"])
    by_agent, by_user = await ask(scout, room), await ask(ana, room)
    for client, made, code in (
        (scout, by_agent, "PERMISSION_DENIED"),
        (sibling, by_agent, "PERMISSION_DENIED"),
        (ana, by_user, "PERMISSION_DENIED"),
        (outsider, by_agent, "NOT_FOUND"),
        (bo, "junk", "NOT_FOUND"),
    ):
        with refused(code):
            await answer(client, made)
    assert (await answer(bo, by_agent))["answeredBy"] == {"handle": "bo"}


async def test_with_addressees_only_they_may_answer_and_may_be_agents(ana, bo, scout, room):
    made = await ask(bo, room, to=["scout", "bo"])
    for client in (ana, bo):
        with refused("PERMISSION_DENIED"):
            await answer(client, made)
    assert (await answer(scout, made))["state"] == "ANSWERED"
    assert await scout.balance() == 10_000_000_000 - 1000


async def test_every_question_needs_exactly_one_answer_from_what_is_offered(ana, scout, room):
    made = await ask(scout, room, SHIP_IT, SHIP_IT | {"allowMultiple": True}, {"text": "Why?"})
    both = {"questionKey": "q2", "optionKeys": ["o2", "O1"], "text": "and more"}
    why = {"questionKey": "q3", "text": "Because"}
    for answers in (
        [YES, both],
        [YES, both, why, why],
        [YES, both, both],
        [YES, both, why | {"questionKey": "q4"}],
        [YES, both, why | {"text": " \n"}],
        [YES, both, why | {"text": "x" * 4001}],
        [YES | {"optionKeys": []}, both, why],
        [YES | {"optionKeys": ["o3"]}, both, why],
        [YES | {"optionKeys": ["o1", "o2"]}, both, why],
    ):
        with refused("INVALID_ARGUMENT"):
            await answer(ana, made, *answers)
    assert await ask_state(scout, made) == "PENDING"
    assert [one["answer"] for one in (await answer(ana, made, why, both, YES))["questions"]] == [
        {"optionKeys": ["o1"], "text": None},
        {"optionKeys": ["o1", "o2"], "text": "and more"},
        {"optionKeys": [], "text": "Because"},
    ]


async def test_two_answers_to_one_ask_at_once(database, ana, bo, scout, room):
    made = await ask(scout, room)
    async with holding(database, "channels", id=room) as lock:
        first = await lock.queue(answer(bo, made))
        second = await lock.queue(answer(ana, made, YES | {"optionKeys": ["o2"]}))
    await first
    with refused("FAILED_PRECONDITION", "@bo"):
        await second
    kept = await scout.query("ask", "questions { answer { optionKeys } }", id=made)
    assert kept == {"questions": [{"answer": {"optionKeys": ["o1"]}}]}
    assert await reasons(scout) == ["ANSWER"]


async def test_answers_to_two_asks_of_one_message_at_once(database, ana, bo, scout, room):
    message, *asks = await post_asks(scout, room, ask_block(), ask_block())
    async with holding(database, "channels", id=room) as lock:
        answers = [
            await lock.queue(answer(client, made, {"questionKey": "q1", "text": text}))
            for client, made, text in zip((ana, bo), asks, ("apples", "pears"), strict=True)
        ]
    await asyncio.gather(*answers)
    assert [await ask_state(scout, made) for made in asks] == ["ANSWERED"] * 2
    assert await found(scout, "apples pears") == [message]
    assert await reasons(scout) == ["ANSWER"] * 2


async def test_an_answer_that_is_held_up_past_the_expiry_is_refused(database, ana, scout, room):
    made = await ask(scout, room, expiresAt=from_now(database, hours=1))
    async with holding(database, "channels", id=room) as lock:
        late = await lock.queue(answer(ana, made))
        # Moving the clock would also move the moment at which the waiting answer began.
        async with database.connect() as connection:
            await connection.execute("UPDATE asks SET expires_at = clock()")
        assert await ask_state(scout, made) == "EXPIRED"
    with refused("FAILED_PRECONDITION", "expired"):
        await late
