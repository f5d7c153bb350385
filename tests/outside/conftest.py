import pytest

from tests.outside.helpers import OUTSIDE
from tests.outside.receiver import Receiver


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
