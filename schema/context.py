"""What a resolver works with: the caller, and the ways into the store."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Mapping
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

import strawberry

from crewline.core.batching import Batcher
from crewline.core.errors import unauthenticated
from crewline.core.names import BOOTSTRAP_ADMIN
from crewline.core.rates import WriteLimiter
from crewline.core.settings import Settings
from crewline.live.hub import Hub
from crewline.store import accounts, callers, credentials
from crewline.store.callers import Caller, hash_secret, paused_refusal
from crewline.store.database import Database, Db

P = ParamSpec("P")
K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


class Services:
    """What all requests of one process share."""

    def __init__(self, settings: Settings, database: Database, hub: Hub, secret: bytes) -> None:
        self.settings = settings
        self.database = database
        self.hub = hub
        self.secret = secret
        self.write_limiter = WriteLimiter(settings.writes_per_minute)
        self._callers = Batcher(self._look_up_callers)

    async def identify(self, token: str) -> Caller | None:
        """Asks the database every time; requests that arrive together share one statement."""
        return await self._callers.get(hash_secret(token))

    async def identify_local(self) -> Caller:
        return await self.database.run(callers.bootstrap_admin)

    async def first_sign_in_code(self) -> str | None:
        """A way in as the bootstrap admin, until there is another user."""
        if not await self.database.run(accounts.has_only_bootstrap_admin):
            return None
        admin = await self.identify_local()
        return (await self.database.transact(credentials.create_code, admin, BOOTSTRAP_ADMIN)).code

    async def _look_up_callers(self, hashes: list[bytes]) -> dict[bytes, Caller]:
        found = await self.database.run(callers.by_secret_hash, hashes)
        if due := [caller.id for caller in found.values() if caller.due_a_sighting]:
            await self.database.run(callers.record_sightings, due)
            self.hub.look()
        return found


class Context:
    """One operation's. It keeps no results, so a long-lived one never goes stale."""

    __slots__ = ("_batchers", "_identity", "address", "services")

    def __init__(self, services: Services, caller: Caller | None, address: str) -> None:
        self.services = services
        self.address = address
        self._identity = caller
        self._batchers: dict[tuple[Hashable, ...], Batcher[Any, Any]] = {}

    @property
    def identity(self) -> Caller | None:
        """Whoever the credential names, paused or not."""
        return self._identity

    @property
    def caller(self) -> Caller:
        if self._identity is None:
            raise unauthenticated()
        if self._identity.paused:
            raise paused_refusal()
        return self._identity

    def admit(self) -> None:
        """Refuses a missing or paused caller before its input is looked at."""
        _ = self.caller

    def read(
        self,
        query: Callable[Concatenate[Db, Caller, P], Awaitable[T]],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Awaitable[T]:
        return self.services.database.run(query, self.caller, *args, **kwargs)

    def write(
        self,
        change: Callable[Concatenate[Db, Caller, P], Awaitable[T]],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Awaitable[T]:
        """In one transaction."""
        return self._write(self.services.database.transact, change, *args, **kwargs)

    def write_in_one_statement(
        self,
        change: Callable[Concatenate[Db, Caller, P], Awaitable[T]],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Awaitable[T]:
        """Saves the two round trips of a transaction."""
        return self._write(self.services.database.run, change, *args, **kwargs)

    def load(
        self, query: Callable[..., Awaitable[Mapping[K, T]]], key: K | None, *args: Hashable
    ) -> "asyncio.Future[T | None] | None":
        """One key's result of `query(db, caller, keys, *args)`, which runs once for all siblings.

        A root field has already admitted the caller, so this does not ask again.
        """
        if key is None:
            return None
        batch = (query, *args)
        if batch not in self._batchers:
            self._batchers[batch] = Batcher(partial(self._load_batch, batch))
        return self._batchers[batch].get(key)

    def _load_batch(self, batch: tuple[Any, ...], keys: list[K]) -> Awaitable[Mapping[K, Any]]:
        del self._batchers[batch]  # or a subscription would collect them for ever
        query, *args = batch
        return self.services.database.run(query, self._identity, keys, *args)

    async def _write(
        self, run: Callable[..., Awaitable[T]], change: object, /, *args: Any, **kwargs: Any
    ) -> T:
        self.services.write_limiter.admit(self.caller.id)
        result = await run(change, self.caller, *args, **kwargs)
        self.services.hub.look()
        return result


Info = strawberry.Info[Context, None]
