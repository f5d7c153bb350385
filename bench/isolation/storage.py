"""What the API cannot show or do: WAL, table sizes, the clock, and very many pieces at once."""

import asyncio
import time

from bench.crewline_server import UNLIMITED, Crewline
from crewline.migrations.runner import SEARCH_PATH
from tests.support.databases import Database

# Background work counts in ticks, so a minute's worth of it then takes little over a second.
HURRIED = {**UNLIMITED, "tick_seconds": 0.01}
QUIET_SECONDS = 4

_TABLES = "SELECT relid::regclass::text FROM pg_stat_user_tables"


class Storage:
    def __init__(self, server: Crewline) -> None:
        self._machine, self._name = server.machine, server.database
        self._clock = Database(self._name, self._machine.url_of(self._name))

    async def wal_bytes(self) -> int:
        return int(await self._machine.value("SELECT pg_current_wal_insert_lsn() - '0/0'"))

    async def kept_bytes(self) -> int:
        """Of tables and indexes, without the room that deleted rows have left."""
        async with self._machine.connected(self._name) as connection:
            tables = [table for (table,) in await connection.fetch(_TABLES)]
            await connection.execute(f"VACUUM FULL {', '.join(tables)}")
            total = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
            return int(await connection.fetchval(total))

    async def advance_clock(self, **duration: float) -> None:
        await self._clock.advance_clock(**duration)

    async def age(self, **duration: float) -> None:
        """Moves the clock on, and waits until background work has stopped changing row counts."""
        await self.advance_clock(**duration)
        async with self._machine.connected(self._name) as connection:
            tables = [table for (table,) in await connection.fetch(_TABLES)]
            count = "SELECT " + ", ".join(f"(SELECT count(*) FROM {table})" for table in tables)
            counts, changed_at = None, time.monotonic()
            while time.monotonic() < changed_at + QUIET_SECONDS:
                await asyncio.sleep(0.5)
                if (now := await connection.fetchrow(count)) != counts:
                    counts, changed_at = now, time.monotonic()

    async def log_pieces(self, message: str, count: int) -> None:
        """Logs the event of an append so many times. Through the API it would take many minutes."""
        await self._machine.sql(
            f"""
            SET search_path = {SEARCH_PATH};
            SELECT count(emit_message_streamed(channel_id, id, author_id))
            FROM messages, generate_series(1, {count}) WHERE id = {int(message)}
            """,
            self._name,
        )
