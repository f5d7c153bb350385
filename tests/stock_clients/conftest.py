import pytest

from tests.support.processes import environment


@pytest.fixture
def as_ana(ana):
    """The environment that the manual's examples expect."""
    return environment(url=ana.url, key=ana.token)
