"""The connection pool, and the only module that touches the retired `databases` package."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import lru_cache
from typing import Any, Concatenate, ParamSpec, TypeVar

import asyncpg
import databases
import orjson

from crewline.core.errors import Code, Refusal, credential_ended, not_found, paused
from crewline.core.settings import Settings
from crewline.migrations.runner import SEARCH_PATH

P = ParamSpec("P")
T = TypeVar("T")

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
    # A frozen server must not keep a channel locked for the others.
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
_DEADLOCK_TRIES = 3


@lru_cache(maxsize=2048)
def _positional(sql: str) -> tuple[str, tuple[str, ...]]:
    names = tuple(dict.fromkeys(re.findall(r"\$([a-z_]\w*)", sql)))
    return re.sub(r"\$([a-z_]\w*)", lambda found: f"${names.index(found[1]) + 1}", sql), names


class Db:
    """One connection. Statements name their parameters, as in `WHERE id = $channel`."""

    __slots__ = ("_connection", "settings")

    def __init__(self, connection: "asyncpg.Connection[asyncpg.Record]", settings: Settings):
        self._connection = connection
        self.settings = settings

    def rows(self, sql: str, /, **values: object) -> Awaitable[list[asyncpg.Record]]:
        text, names = _positional(sql)
        return self._connection.fetch(text, *[values[name] for name in names])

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
        PostgreSQL waits for this process.
        """
        execute = self._connection.execute
        try:
            await execute("BEGIN ISOLATION LEVEL REPEATABLE READ" if snapshot else "BEGIN")
            yield
            await execute(f"{last}; COMMIT")
        except BaseException:
            if not self._connection.is_closed():
                await execute("ROLLBACK")
            raise


class Database:
    def __init__(self, url: str, settings: Settings) -> None:
        self._settings = settings
        # The URL goes to asyncpg whole: `databases` would drop its options, such as sslmode.
        self._pool = databases.Database(
            "postgresql://",
            dsn=url,
            database=None,
            min_size=0,
            max_size=settings.pool_size,
            max_queries=10**9,
            timeout=5,
            command_timeout=60,
            statement_cache_size=1024,
            max_cached_statement_lifetime=0,
            server_settings=_SESSION,
            init=_use_json,
            reset=_leave_as_is,
        )

    async def __aenter__(self) -> "Database":
        await self._pool.connect()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._pool.disconnect()

    async def run(
        self, work: Callable[Concatenate[Db, P], Awaitable[T]], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Lends `work` a connection. It may be called again, so it commits at most once."""
        tries_left = _DEADLOCK_TRIES
        while True:
            # Database.connection() keeps one lease a task, which a failed release breaks for good.
            lease = self._pool._backend.connection()
            try:
                await lease.acquire()
                try:
                    return await work(Db(lease.raw_connection, self._settings), *args, **kwargs)
                finally:
                    await lease.release()
            except asyncpg.DeadlockDetectedError:
                tries_left -= 1
                if not tries_left:
                    raise
            except asyncpg.RaiseError as raised:
                raise _refusal_in(raised) from None
            except _UNREACHABLE as error:
                if isinstance(error, ValueError):  # asyncpg's complaint about an argument
                    raise
                raise Refusal(
                    Code.UNAVAILABLE,
                    "The database cannot be reached. Try again; an idempotencyKey makes that safe.",
                ) from error

    async def transact(
        self, work: Callable[Concatenate[Db, P], Awaitable[T]], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Like `run`, in one transaction."""

        async def atomically(db: Db) -> T:
            async with db.transaction():
                return await work(db, *args, **kwargs)

        return await self.run(atomically)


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


async def _leave_as_is(connection: object) -> None:
    """Nothing sets session state, so a release needs no reset query."""
