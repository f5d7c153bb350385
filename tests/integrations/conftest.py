import pytest

from tests.integrations.helpers import OUTSIDE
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
