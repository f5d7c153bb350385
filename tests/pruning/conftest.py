import asyncio

import pytest

from crewline.jobs import pruner
from tests.support.room import room, scout  # noqa: F401


@pytest.fixture
def prune(server, database, caplog):
    """Moves the clock on, and does what is due twice at once, as two servers would."""

    async def after(**duration):
        await database.advance_clock(**duration)
        pool = server.running.services.hub.database
        await asyncio.gather(pruner.prune(pool), pruner.prune(pool))
        assert "Background work" not in caplog.text

    return after
