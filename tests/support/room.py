"""Fixtures for tests in which two users and an agent talk."""

import pytest


@pytest.fixture
async def scout(ana):
    """One of ana's agents."""
    return await ana.agent("scout")


@pytest.fixture
async def room(ana, bo, scout):
    """The id of a private channel that ana made, with bo and scout in it."""
    return await ana.channel("room", bo, scout)
