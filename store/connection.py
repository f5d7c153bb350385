"""One connection to PostgreSQL, as the functions of the store use it."""

import re
from asyncio import CancelledError
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache
from time import monotonic
from typing import Any

import asyncpg

from crewline.core.settings import Settings

_WAIT_BRIEFLY = "SET LOCAL lock_timeout = 100"  # milliseconds


@lru_cache(maxsize=2048)
def _positional(sql: str) -> tuple[str, tuple[str, ...]]:
    names = tuple(dict.fromkeys(re.findall(r"\$([a-z_]\w*)", sql)))
    return re.sub(r"\$([a-z_]\w*)", lambda found: f"${names.index(found[1]) + 1}", sql), names


class Db:
    """Statements name their parameters, as in `WHERE id = $channel`."""

    __slots__ = (
        "awaits_reply",
        "driver",
        "interrupted",
        "may_wait",
        "pid",
        "sent_at",
        "settings",
        "uncommitted",
    )

    def __init__(
        self, driver: "asyncpg.Connection[asyncpg.Record]", settings: Settings, pid: int = 0
    ):
        self.driver = driver
        self.settings = settings
        self.pid = pid  # of its session, for the stall detector
        self.sent_at = monotonic()  # of the last statement
        self.awaits_reply = False
        self.interrupted = False  # a statement was cancelled, and may still be running
        self.may_wait = True  # for a lock, for longer than a moment
        self.uncommitted = False  # a transaction has begun, and its COMMIT has not been sent

    def needs_rollback(self) -> bool:
        return not self.driver.is_closed() and (self.interrupted or self.driver.is_in_transaction())

    async def rows(self, sql: str, /, **values: object) -> list[asyncpg.Record]:
        text, names = _positional(sql)
        self.sent_at, self.awaits_reply = monotonic(), True
        try:
            return await self.driver.fetch(text, *[values[name] for name in names])
        except CancelledError:
            self.interrupted = True
            raise
        finally:
            self.awaits_reply = False

    async def row(self, sql: str, /, **values: object) -> asyncpg.Record | None:
        found = await self.rows(sql, **values)
        return found[0] if found else None

    async def one(self, sql: str, /, **values: object) -> asyncpg.Record:
        """For a statement that always gives a row."""
        return (await self.rows(sql, **values))[0]

    async def value(self, sql: str, /, **values: object) -> Any:
        found = await self.rows(sql, **values)
        return found[0][0] if found else None

    async def column(self, sql: str, /, **values: object) -> list[Any]:
        return [record[0] for record in await self.rows(sql, **values)]

    async def mapping(self, sql: str, /, **values: object) -> dict[Any, Any]:
        """From the first column to the second."""
        return {record[0]: record[1] for record in await self.rows(sql, **values)}

    @asynccontextmanager
    async def transaction(self, *, snapshot: bool = False, last: str = "") -> AsyncIterator[None]:
        """With `snapshot`, every statement in it reads the same state.

        The statement `last` is sent together with COMMIT, so that its locks are never held while
        PostgreSQL waits for this process. If the task is cancelled, the pool rolls back.
        """
        begin = "BEGIN ISOLATION LEVEL REPEATABLE READ" if snapshot else "BEGIN"
        self.uncommitted = True
        try:
            await self._execute(begin if self.may_wait else f"{begin}; {_WAIT_BRIEFLY}")
            yield
            self.uncommitted = self.driver.is_closed()
            await self._execute(f"{last}; COMMIT")
        except Exception:
            if not self.driver.is_closed():
                await self._execute("ROLLBACK")
            raise

    async def _execute(self, sql: str) -> None:
        self.sent_at, self.awaits_reply = monotonic(), True
        try:
            await self.driver.execute(sql)
        except CancelledError:
            self.interrupted = True
            raise
        finally:
            self.awaits_reply = False
