import pytest

from tests.integrations.github import GitHub
from tests.integrations.helpers import OUTSIDE, link, settled
from tests.integrations.receiver import Receiver


@pytest.fixture
async def server(deployment):
    return await deployment.start(**OUTSIDE)


@pytest.fixture
async def receiver():
    async with Receiver() as started:
        yield started


@pytest.fixture
async def bot(ana):
    return await ana.agent("bot")


@pytest.fixture
async def github():
    async with GitHub() as forge:
        forge.add_issue(1, "Checkout is slow")
        forge.add_pull(2, "Cache the basket")
        yield forge


@pytest.fixture
async def linked(server, database, github):
    made = await link(server.admin, github, mirrorAsks=True)
    await settled(database)
    return made
