import pytest

from tests.integrations.helpers import OUTSIDE
from tests.support.waiting import eventually

WATCHING = OUTSIDE | {"stall_seconds": 300, "tick_seconds": 0.01, "loop_guard_items": 3}
WATCHING["host_lease_seconds"] = 3_600


@pytest.fixture
async def server(deployment):
    return await deployment.start(**WATCHING)


@pytest.fixture
async def lead(ana):
    return await ana.agent("lead")


@pytest.fixture
async def worker(ana, lead):
    return await ana.agent("worker", parent="lead")


@pytest.fixture
def later(server, database):
    """Moves the clock, has the `awake` agents show up, and returns once stalls have been judged."""

    async def wait(*awake, **duration):
        async with database.connect() as connection:

            async def next_check():
                now = await connection.fetchval("SELECT crewline_rules.clock()")
                done = "SELECT checked_at > $1 FROM stall_checks"
                await eventually(lambda: connection.fetchval(done, now))

            if duration:
                await next_check()
                # The check's own lock keeps it from running before they have been seen.
                async with connection.transaction():
                    lock = "SELECT pg_advisory_xact_lock(hashtext('crewline.stall_check'))"
                    await connection.execute(lock)
                    await database.advance_clock(**duration)
                    for agent in awake:
                        await agent.mutate("setPresence", "presence", working=False)
                await next_check()
            await next_check()

    return wait
