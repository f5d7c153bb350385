"""The connection pool, and the only module that touches the retired `databases` package.

`databases` opens the connections. They are then kept here between uses, since handing one back
costs a task and a timer, and knows nothing of who is waiting. Three rules keep trouble from
spreading: callers get fair shares (shares.py), the server's own work has connections that callers
cannot take, and only some connections may wait for locks. stalls.py ends what is stuck.
"""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from functools import partial
from math import inf
from time import monotonic
from typing import Any, Concatenate, ParamSpec, TypeVar

import asyncpg
import databases
import orjson

from crewline.core.database_url import read_database_url
from crewline.core.errors import Code, Refusal, credential_ended, not_found, paused
from crewline.core.settings import Settings
from crewline.migrations import connecting
from crewline.migrations.runner import SEARCH_PATH
from crewline.store import stalls
from crewline.store.connection import Db
from crewline.store.disk import DISK_FULL, Disk
from crewline.store.shares import Shares, busy

__all__ = ["Database", "Db", "LockedOut"]

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")
Work = Callable[Concatenate[Db, P], Awaitable[T]]

_SESSION = {
    "application_name": "crewline",
    "search_path": SEARCH_PATH,
    "default_transaction_isolation": "read committed",
    # Each statement is planned once a connection, and must stay good as its tables grow.
    "plan_cache_mode": "force_generic_plan",
    "enable_seqscan": "off",
    "enable_mergejoin": "off",
    "random_page_cost": "1.1",
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
    "statement_timeout": f"{stalls.STATEMENT_SECONDS}s",
    # For a frozen server that no other server waits for. Otherwise stalls.py is quicker.
    "idle_in_transaction_session_timeout": "20s",
}
_UNREACHABLE = (
    OSError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.ObjectNotInPrerequisiteStateError,  # the database takes no connections
    asyncpg.ReadOnlySQLTransactionError,  # a standby, during a failover
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
)
_BATCHES = "batches"  # their share of the reserved connections
_TRIES = 3
_RESERVED = 3  # connections
_FEWEST_SHARED = 5  # the reserved ones come on top of a pool that would have fewer left
_CONNECT_SECONDS = 5
_TIDY_SECONDS = 2  # for a cancellation and its rollback, or for closing
_QUEUE_SECONDS = 30
_IDLE_SECONDS = 300
_LOCK_RETRY_SECONDS = 1


class LockedOut(Exception):
    """The work met a lock that it was not to wait for, and has changed nothing."""


class Database:
    def __init__(self, url: str, settings: Settings) -> None:
        self.server_id = secrets.randbits(31)
        self.idle: list[Db] = []
        self.lent: set[Db] = set()
        self.disk = Disk(None if settings.database_url else settings.data_dir.expanduser())
        self._settings = settings
        self._for_batches: Db | None = None
        size = max(settings.pool_size - _RESERVED, min(settings.pool_size, _FEWEST_SHARED))
        self._shared, self._reserved = Shares(size), Shares(_RESERVED)
        self._lock_waiters = asyncio.Semaphore(max(1, size - max(1, size // 3)))
        self._tasks: set[asyncio.Task[None]] = set()
        address = read_database_url(url)
        self._connect_seconds = connecting.seconds_to_connect(address, _CONNECT_SECONDS)
        # `databases` is not shown the URL: it would drop its options, such as sslmode.
        self._pool = databases.Database(
            "postgresql://",
            connect=partial(connecting.connect, address),
            database=None,
            min_size=0,
            max_size=size + _RESERVED + 1,  # the last is the stall detector's
            statement_cache_size=1024,
            max_cached_statement_lifetime=0,
        )

    async def __aenter__(self) -> "Database":
        await self._pool.connect()
        self._tasks.add(asyncio.create_task(self._watch()))
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()
        for shares in (self._shared, self._reserved):
            shares.refuse_those_waiting_since(inf)
        for db in (*self.idle, *self.lent):
            db.driver.terminate()
        with suppress(TimeoutError):
            async with asyncio.timeout(_TIDY_SECONDS):
                await self._pool.disconnect()
                await asyncio.gather(*self._tasks, return_exceptions=True)

    def run(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> Awaitable[T]:
        """Lends `work` a connection. It may be called again, so it commits at most once.

        All uses of one function have one share of the pool between them.
        """
        return self._run(self._shared, work, work, args, kwargs)

    def run_for(
        self, account_id: int, work: Work[P, T], /, *args: P.args, **kwargs: P.kwargs
    ) -> Awaitable[T]:
        """Like `run`, out of an account's share."""
        return self._run(self._shared, account_id, work, args, kwargs)

    def run_reserved(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> Awaitable[T]:
        """Like `run`, never behind callers. For short work that everybody depends on."""
        return self._run(self._reserved, work, work, args, kwargs)

    def run_batch(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> Awaitable[T]:
        """Like `run_reserved`, on the connection that has the statements of posting prepared."""
        return self._run(self._reserved, _BATCHES, work, args, kwargs)

    async def run_locking(
        self, holder: Hashable, work: Work[P, T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Like `run_for`, for work that takes locks: a transaction, or what heeds `db.may_wait`.

        When too many connections could be waiting for locks already, the work gives up on one after
        a moment, and waits for its next try without a connection.
        """
        waiters, deadline = self._lock_waiters, monotonic() + _QUEUE_SECONDS

        async def attempt(db: Db) -> T:
            db.may_wait = may_wait = not waiters.locked() and await waiters.acquire()
            try:
                return await work(db, *args, **kwargs)
            except asyncpg.LockNotAvailableError:
                if may_wait:
                    raise
                raise LockedOut from None
            finally:
                db.may_wait = True
                if may_wait:
                    waiters.release()

        while True:
            with suppress(LockedOut):
                return await self._run(self._shared, holder, attempt, (), {})
            if monotonic() > deadline:
                raise busy()
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOCK_RETRY_SECONDS), waiters:
                    pass  # a place has come free

    async def transact(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Like `run`, in one transaction."""

        async def atomically(db: Db) -> T:
            async with db.transaction():
                return await work(db, *args, **kwargs)

        return await self.run_locking(work, atomically)

    async def connect(self) -> Db:
        """A new connection. Terminating it gives its place back to `databases`."""
        if not self._pool.is_connected:
            raise ConnectionError("The pool is closed")
        # Database.connection() keeps one lease a task, and these outlive their tasks.
        lease = self._pool._backend.connection()
        async with asyncio.timeout(self._connect_seconds):
            await lease.acquire()
            # The proxy around it raises from every method once it is closed, even `is_closed`.
            driver = lease.raw_connection._con
            with connecting.closed_on_failure(driver):
                db = Db(driver, self._settings, await connecting.configure(driver, _SESSION))
                await _use_json(driver)
                await driver.execute(stalls.mark_of(self.server_id))
        return db

    async def _run(
        self,
        shares: Shares,
        holder: Hashable,
        work: Callable[..., Awaitable[T]],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> T:
        tries_left = _TRIES
        while True:
            tries_left -= 1
            if not shares.try_take(holder):
                await shares.wait_for_turn(holder)
            db = None
            try:
                db = self._take_idle(holder is _BATCHES) or await self.connect()
                if holder is _BATCHES:
                    self._for_batches = db
                db.uncommitted = False
                self.lent.add(db)
                return await work(db, *args, **kwargs)
            except asyncpg.DeadlockDetectedError:
                if not tries_left:
                    raise
            except asyncpg.RaiseError as raised:
                raise _refusal_in(raised) from None
            except _UNREACHABLE as error:
                if isinstance(error, ValueError):  # asyncpg's complaint about an argument
                    raise
                # A transaction that lost its connection before COMMIT has left nothing behind.
                if not (tries_left and db and db.uncommitted and db.driver.is_closed()):
                    raise self._unavailable(error) from error
            finally:
                if db and db.needs_rollback():
                    task = asyncio.create_task(self._roll_back(db, shares, holder))
                    self._tasks.add(task)
                    task.add_done_callback(self._tasks.discard)
                else:
                    self._take_back(db, shares, holder)

    def _take_idle(self, for_batch: bool) -> Db | None:
        """The latest used. Other work takes the one for batches only if there is no other."""
        while idle := self.idle:
            if for_batch and self._for_batches in idle:
                db = idle.pop(idle.index(self._for_batches))
            else:
                db = idle.pop(-2 if idle[-1] is self._for_batches and len(idle) > 1 else -1)
            if not db.driver.is_closed():
                return db
            db.driver.terminate()
        return None

    def _take_back(self, db: Db | None, shares: Shares, holder: Hashable) -> None:
        if db:
            self.lent.discard(db)
            if db.driver.is_closed() or db.needs_rollback():
                db.driver.terminate()
            else:
                self.idle.append(db)
        shares.give_back(holder)

    async def _roll_back(self, db: Db, shares: Shares, holder: Hashable) -> None:
        """In a task of its own, so that a cancelled one never waits for the database."""
        try:
            async with asyncio.timeout(_TIDY_SECONDS):
                await db.driver.execute("ROLLBACK")  # which first waits for the cancellation
            db.interrupted = False
        except Exception:
            db.driver.terminate()
        finally:
            self._take_back(db, shares, holder)

    def _unavailable(self, error: Exception) -> Refusal:
        if isinstance(error, asyncpg.DiskFullError):
            self.disk.note_failed_write()
        if self.disk.check_full():
            cause = f"{DISK_FULL} Try again once the operator has freed space"
        elif isinstance(error, asyncpg.QueryCanceledError):
            cause = "The database took too long. Try again"
        else:
            cause = "The database cannot be reached. Try again"
        return Refusal(Code.UNAVAILABLE, f"{cause}; an idempotencyKey makes that safe.")

    async def _watch(self) -> None:
        """One timer for all the limits, in the place of several for each statement."""
        detector = stalls.StallDetector(self)
        try:
            while True:
                await asyncio.sleep(stalls.ROUND_SECONDS)
                now = monotonic()
                for shares in (self._shared, self._reserved):
                    shares.refuse_those_waiting_since(now - _QUEUE_SECONDS)
                while self.idle and now - self.idle[0].sent_at > _IDLE_SECONDS:
                    self.idle.pop(0).driver.terminate()
                try:
                    self.disk.check_full()
                    await detector.look()
                except Exception:
                    logger.exception("The search for stalled connections failed")
        finally:
            detector.close()


def _refusal_in(raised: asyncpg.RaiseError) -> Refusal:
    """The exception that the SQL function `refuse` raised."""
    fields = raised.as_dict()
    match fields["hint"]:
        case "NOT_FOUND":
            return not_found(fields["message"])
        case "CREDENTIAL_ENDED":
            return credential_ended()
        case "PAUSED":
            return paused()
        case code:
            return Refusal(Code(code), fields["message"])


async def _use_json(connection: "asyncpg.Connection[asyncpg.Record]") -> None:
    # Binary, so that it also works inside a composite value. The first byte is a version.
    await connection.set_type_codec(
        "jsonb",
        schema="pg_catalog",
        format="binary",
        encoder=lambda value: b"\x01" + orjson.dumps(value),
        decoder=lambda data: orjson.loads(data[1:]),
    )
