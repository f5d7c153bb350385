import pytest


@pytest.fixture
async def empty_database(cluster):
    async with cluster.new_database() as made:
        yield made
