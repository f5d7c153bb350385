import pytest

from tests.outside.helpers import OUTSIDE
from tests.outside.receiver import Receiver


@pytest.fixture
async def server(deployment):
    """May call the receiver, so that webhooks and linked repositories are covered too."""
    return await deployment.start(**OUTSIDE)


@pytest.fixture
async def receiver():
    async with Receiver() as started:
        yield started
