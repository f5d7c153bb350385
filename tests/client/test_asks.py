import asyncio

import pytest

from crewline import Code, Refusal
from tests.client.conftest import call
from tests.support.talk import answer, reasons, until_listening
from tests.support.waiting import eventually


async def met(crew, code):
    async def has_met():
        return code in [refusal.code for refusal in crew.retried]

    await eventually(has_met)


async def test_only_a_chosen_option_is_a_choice(crew, client_of, ana, scout, database):
    async def ended_by(ending, **options):
        ask = await call(crew.ask, "Deploy?", options=["yes", "no"], recommended="yes", **options)
        await ending(ask)
        return await call(ask.wait)

    answering = client_of(ana).asks.answer
    chosen = await ended_by(lambda ask: call(answering, ask.id, "Y", note="Only staging"))
    assert (chosen.state, chosen.choice, chosen.text) == ("ANSWERED", "yes", "Only staging")
    with pytest.raises(TypeError, match="choice"):
        bool(chosen)

    typed = await ended_by(lambda ask: call(answering, ask.id, "yes, but not today"))
    assert (typed.state, typed.choice, typed.text) == ("ANSWERED", None, "yes, but not today")
    cancelled = await ended_by(lambda ask: call(ask.cancel))
    assert (cancelled.state, cancelled.choice) == ("CANCELLED", None)
    assert await reasons(scout) == []

    expired = await ended_by(lambda _: database.advance_clock(minutes=2), expires_in=60)
    assert (expired.state, expired.choice) == ("EXPIRED", None)


async def test_a_reply_ends_a_wait_once_and_is_no_answer(crew, ana, scout):
    ask = await call(crew.ask, "Deploy?", options=["yes", "no"])
    silence = await call(ask.wait, 0)
    assert (silence.state, silence.choice, silence.replies) == ("PENDING", None, [])

    await ana.post(await scout.home(), "yes?", replyTo=ask.sent.id)
    replied = await call(ask.wait)
    assert (replied.state, replied.choice) == ("PENDING", None)
    assert [reply["text"] for reply in replied.replies] == ["yes?"]
    assert (await call(ask.wait, 0)).replies == []

    await answer(ana, ask.id)
    assert (await call(crew.asks.wait, ask.id)).choice == "yes"


async def test_a_wait_outlasts_a_pause_and_a_restart(crew, server, ana):
    ask = await call(crew.ask, "Deploy?", options=["yes", "no"])
    waiting = asyncio.create_task(call(ask.wait))
    await until_listening(server)
    await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
    await met(crew, Code.PERMISSION_DENIED)
    await server.stop()
    await met(crew, Code.UNAVAILABLE)
    await server.start()
    await answer(ana, ask.id, {"questionKey": "q1", "optionKeys": ["o2"]})
    await ana.mutate("setAgentApproval", "id", handle="scout", approved=True)
    assert (await waiting).choice == "no"

    waiting = asyncio.create_task(call((await call(crew.ask, "And now?")).wait))
    await until_listening(server)
    await ana.mutate("retireAgent", "id", handle="scout")
    with pytest.raises(Refusal, match="does not accept this credential"):
        await waiting


async def test_options_given_as_one_string_are_refused(crew):
    with pytest.raises(Refusal, match="list"):
        await call(crew.ask, "Deploy?", options="yes")
