"""The Python in docs/python.md and the README, run as it stands."""

import sys

import pytest

from tests.support.manual import blocks
from tests.support.processes import environment, next_line, started
from tests.support.talk import answer, told
from tests.support.waiting import eventually

SENDING, ASKING, LISTENING, FOLLOWING = blocks("docs/python.md", "python")


@pytest.fixture
async def ops(ana, scout):
    return await ana.channel("ops", scout)


def running(account, *examples):
    variables = environment(url=account.url, key=account.token)
    return started(sys.executable, "-uc", "".join(examples), env=variables)


async def hears(account, channel, text):
    async def is_there():
        return text in await account.texts(channel)

    await eventually(is_there)


async def first_ask(account):
    return (await eventually(lambda: account.nodes("asks", "id messageId", forMe=True)))[0]


async def test_the_manual_sends_asks_and_listens(ana, scout, ops):
    home = await scout.home()
    async with running(scout, SENDING, ASKING, LISTENING) as script:
        ask = await first_ask(ana)
        assert [reason for reason, _ in await told(ana)] == ["MENTION", "ASK"]
        await ana.post(home, "Are they tested?", replyTo=ask["messageId"])
        await hears(ana, home, "All of them passed CI.")
        await answer(ana, ask["id"], {"questionKey": "q1", "optionKeys": ["o1"], "text": "Slowly."})
        assert await next_line(script) == "Deploying. Slowly."
        await ana.post(home, "hello")
        await hears(ana, home, "hello has 5 letters.\n")


async def test_the_manual_follows_events(ana, scout, ops):
    async with running(scout, FOLLOWING) as script:
        assert await next_line(script) == "Up to date: 0 messages"
        await ana.post(ops, "Hello")
        assert await next_line(script) == "Hello"


async def test_the_readmes_agent_acts_only_on_a_yes(ana, scout):
    [agent] = blocks("README.md", "python")
    assert len(agent.splitlines()) <= 10
    home = await scout.home()
    async with running(scout, agent):
        for option, reply in [("o2", "Not deployed."), ("o1", "Deploying.")]:
            await ana.post(home, "Please deploy")
            choice = {"questionKey": "q1", "optionKeys": [option]}
            ask = await first_ask(ana)
            if option == "o2":
                await ana.post(home, "yes, deploy", replyTo=ask["messageId"])
                await hears(ana, home, "Please choose yes or no.")
            await answer(ana, ask["id"], choice)
            await hears(ana, home, reply)
