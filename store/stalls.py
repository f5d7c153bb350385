"""Finds out why a statement is slow, by asking PostgreSQL over a new connection.

A time limit alone cannot tell these cases apart:

- PostgreSQL is working on it. It is left alone.
- PostgreSQL waits for us while we wait for it, or does not know the session. The connection has
  gone silent, as in a failover, and is dropped.
- It waits for a lock whose holder waits for another server, which has stopped talking. That session
  is ended. So are all transactions of a frozen server, or each would take the lock in turn.
"""

import asyncio
import logging
from collections.abc import Hashable
from time import monotonic
from typing import Protocol

import asyncpg

from crewline.store.connection import Db

logger = logging.getLogger(__name__)

STATEMENT_SECONDS = 60
ROUND_SECONDS = 0.25
_SLOW_SECONDS = 0.5
_ANSWER_SECONDS = 2
# Patience is counted in rounds, so that a pause of this process is not blamed on others.
_SILENT_ROUNDS = 8
_SILENT_ROUNDS_OF_A_DOWNLOAD = 28
_FROZEN_ROUNDS = 10

# Each connection of a process holds this lock with the same number, so others can tell whose it is.
_SERVER_LOCK = 0x63726577
_SESSIONS = f"""
    SELECT pid, objid AS server, state_change, wait_event,
        wait_event_type = 'Client' AS awaits_client,
        xact_start IS NOT NULL AS in_transaction,
        query_start > now() - interval '2 seconds' AS spoke_lately,
        CASE WHEN wait_event_type = 'Lock' THEN pg_blocking_pids(pid) ELSE '{{}}' END AS blockers
    FROM pg_stat_activity JOIN pg_locks USING (pid)
    WHERE datname = current_database()
        AND (locktype, classid, objsubid) = ('advisory', {_SERVER_LOCK}::oid, 2)
"""
_Sessions = dict[int, asyncpg.Record]  # by pid


def mark_of(server_id: int) -> str:
    """The first statement of each connection."""
    return f"SELECT pg_advisory_lock_shared({_SERVER_LOCK}, {server_id})"


class Connections(Protocol):
    server_id: int
    lent: set[Db]
    idle: list[Db]

    async def connect(self) -> Db: ...


class StallDetector:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._probe: Db | None = None
        self._rounds: dict[Hashable, int] = {}  # for how many in a row each stall was seen
        self._earlier_rounds: dict[Hashable, int] = {}

    async def look(self) -> None:
        """One round. While no statement is slow, it asks PostgreSQL nothing."""
        now = monotonic()
        self._earlier_rounds, self._rounds = self._rounds, {}
        slow = {
            db: db.sent_at
            for db in self._connections.lent
            if db.awaits_reply and now - db.sent_at > _SLOW_SECONDS
        }
        if not slow:
            return self.close()
        # PostgreSQL would have ended these by now, and said so.
        self._drop([db for db in slow if now - db.sent_at > STATEMENT_SECONDS + 5])
        try:
            self._probe = self._probe or await self._connections.connect()
        except (TimeoutError, ConnectionError):
            self._drop(_still_waiting(slow))
        except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError):
            pass  # such as too many connections, which says nothing about the others
        else:
            try:
                async with asyncio.timeout(_ANSWER_SECONDS):
                    await self._examine(self._probe, slow)
            except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError):
                self.close()

    def close(self) -> None:
        if self._probe:
            self._probe.driver.terminate()
            self._probe = None

    async def _examine(self, probe: Db, slow: dict[Db, float]) -> None:
        sessions = {session["pid"]: session for session in await probe.rows(_SESSIONS)}
        own_id = self._connections.server_id
        own = {pid: session for pid, session in sessions.items() if session["server"] == own_id}
        waiting = _still_waiting(slow)
        dropped = self._drop([db for db in waiting if self._is_silent(db, own.get(db.pid))])
        # PostgreSQL may not hear of their closing, and would keep their locks.
        to_end = {db.pid for db in dropped} & own.keys()
        in_use = {db.pid for db in self._connections.lent} & own.keys()
        for pid in _blockers_of({db.pid for db in waiting} & own.keys(), sessions) - in_use:
            holder = sessions[pid]
            if holder["awaits_client"] and self._seen(pid, holder["state_change"]) > _FROZEN_ROUNDS:
                logger.warning("A server stopped answering while it held a lock, and loses it.")
                to_end |= {pid, *_transactions_if_frozen(holder["server"], sessions)}
        if to_end:
            await probe.rows(
                "SELECT pg_terminate_backend(pid) FROM unnest($pids::integer[]) pid",
                pids=list(to_end),
            )

    def _is_silent(self, db: Db, session: asyncpg.Record | None) -> bool:
        if session is None:
            return self._seen(db, db.sent_at) > 1
        if not session["awaits_client"]:
            return False
        sending = session["wait_event"] == "ClientWrite"
        rounds = self._seen(db, db.sent_at, session["state_change"])
        return rounds > (_SILENT_ROUNDS_OF_A_DOWNLOAD if sending else _SILENT_ROUNDS)

    def _seen(self, *stall: Hashable) -> int:
        self._rounds[stall] = self._earlier_rounds.get(stall, 0) + 1
        return self._rounds[stall]

    def _drop(self, silent: list[Db]) -> list[Db]:
        """The idle connections go too: they have probably met the same fate."""
        if not silent:
            return []
        logger.warning("Connections to the database went silent, and are being replaced.")
        dropped = [*silent, *self._connections.idle]
        self._connections.idle.clear()
        for db in dropped:
            db.driver.terminate()
        return dropped


def _still_waiting(slow: dict[Db, float]) -> list[Db]:
    return [db for db, sent_at in slow.items() if db.awaits_reply and db.sent_at == sent_at]


def _blockers_of(pids: set[int], sessions: _Sessions) -> set[int]:
    """Those that block them, those that block these, and so on."""
    found: set[int] = set()
    while pids:
        pids = {one for pid in pids for one in sessions[pid]["blockers"] if one in sessions} - found
        found |= pids
    return found


def _transactions_if_frozen(server: int, sessions: _Sessions) -> list[int]:
    theirs = [session for session in sessions.values() if session["server"] == server]
    if any(session["spoke_lately"] for session in theirs):
        return []
    return [session["pid"] for session in theirs if session["in_transaction"]]
