import pytest


@pytest.fixture
async def scout(ana):
    return await ana.agent("scout")
