"""Counts the blocks of tables and indexes that a request touches: its cost, on any machine."""

from contextlib import nullcontext
from unittest.mock import patch

from crewline.store.database import Db
from tests.support.statements import recorded_statements

_TOUCHED = """
    SELECT sum(pg_stat_get_xact_blocks_fetched(oid))::bigint FROM pg_class
    WHERE relnamespace = 'crewline'::regnamespace
"""


async def count_blocks(request):
    counts = []

    async def measured(connection, statement):
        # Between transactions the counters may be reset.
        async with nullcontext() if connection.is_in_transaction() else connection.transaction():
            before = await connection.fetchval(_TOUCHED)
            records = await statement
            counts.append(await connection.fetchval(_TOUCHED) - before)
        return records

    with recorded_statements() as statements:
        rows = Db.rows

        def counted(db, sql, /, **values):
            known = len(statements)
            statement = rows(db, sql, **values)
            return measured(db.driver, statement) if len(statements) > known else statement

        with patch.object(Db, "rows", counted):
            await request
    assert sum(counts), "The request touched nothing on an in-process server."
    return sum(counts)
