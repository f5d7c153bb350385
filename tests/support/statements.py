"""Counts the SQL statements that requests run on servers inside the test's process."""

from contextlib import contextmanager
from contextvars import ContextVar
from unittest.mock import patch

from crewline.schema.services import Services
from crewline.store.database import Db

# Set in a request's task once its caller is known, and inherited by the tasks that it starts.
# Background work never has it.
_record = ContextVar("record", default=None)


def _then_recording(identify, statements):
    async def identified(*args):
        _record.set(None)
        caller = await identify(*args)
        _record.set(statements)
        return caller

    return identified


@contextmanager
def recorded_statements():
    """A list that fills with the SQL of every request sent inside the block.

    Looking up the caller is left out, since that now and then also records a sighting.
    So are BEGIN and COMMIT.
    """
    statements = []
    rows = Db.rows

    def recorded(db, sql, /, **values):
        if _record.get() is statements:
            statements.append(sql)
        return rows(db, sql, **values)

    with (
        patch.object(Db, "rows", recorded),
        patch.multiple(
            Services,
            **{
                name: _then_recording(getattr(Services, name), statements)
                for name in ("identify", "identify_writer", "identify_local")
            },
        ),
    ):
        yield statements


async def count_statements(request):
    """How many statements it takes, as in `await count_statements(ana.nodes("channels", "id"))`."""
    with recorded_statements() as statements:
        await request
    assert statements, "The request ran no statement on an in-process server."
    return len(statements)
