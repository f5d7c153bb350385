"""What a resolver works with: the caller, and the ways into the store."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Mapping
from functools import partial
from time import monotonic
from typing import Any, Concatenate, ParamSpec, TypeVar

import strawberry

from crewline.core.batching import Batcher
from crewline.core.errors import credential_ended, not_found, paused, unauthenticated
from crewline.core.names import BOOTSTRAP_ADMIN
from crewline.core.rates import WriteLimiter
from crewline.core.settings import Settings
from crewline.live import waits
from crewline.live.hub import Hub
from crewline.store import accounts, callers, credentials, event_log
from crewline.store.callers import Caller, hash_secret
from crewline.store.database import Database, Db
from crewline.store.events import Event

P = ParamSpec("P")
K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

StoreFunction = Callable[Concatenate[Db, Caller, P], Awaitable[T]]
BatchQuery = Callable[Concatenate[Db, Caller, list[K], P], Awaitable[Mapping[K, T]]]

_TRUST_SECONDS = 1.0  # how long reads rely on the last check of the credential


class Services:
    """What all requests of one process share."""

    def __init__(self, settings: Settings, database: Database, hub: Hub, secret: bytes) -> None:
        self.settings = settings
        self.database = database
        self.hub = hub
        self.secret = secret
        self.write_limiter = WriteLimiter(settings.writes_per_minute)
        self._callers = Batcher(self._look_up_callers)
        self._by_credential = Batcher[int, Caller](
            lambda ids: database.run(callers.by_credential, ids)
        )

    async def identify(self, token: str) -> Caller | None:
        """Asks the database every time; requests that arrive together share one statement."""
        return await self._callers.get(hash_secret(token))

    async def identify_again(self, caller: Caller) -> Caller | None:
        """The caller as it is now, or None if its credential has ended."""
        if caller.credential_id is None:
            return caller
        return await self._by_credential.get(caller.credential_id)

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
        if any(caller.due_a_sighting for caller in found.values()):
            await self.database.run(callers.record_sightings, found.values())
            self.hub.look()
        return found


class Context:
    """One operation's way into the store. It keeps no results, so a long-lived one stays true.

    Each read checks access in its own SQL. The credential is checked again before a read that
    comes late, and at the commit of every write.
    """

    __slots__ = ("_batchers", "_identity", "_trusted_until", "address", "services")

    def __init__(self, services: Services, caller: Caller | None, address: str) -> None:
        self.services = services
        self.address = address
        self._identity = caller
        self._trusted_until = monotonic() + _TRUST_SECONDS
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
            raise paused()
        return self._identity

    def admit(self) -> None:
        """Refuses a missing or paused caller before its input is looked at."""
        _ = self.caller

    async def read(self, query: StoreFunction[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        await self._check_credential_if_late()
        return await self.services.database.run(query, self.caller, *args, **kwargs)

    async def read_own(self, query: StoreFunction[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """A read of the caller's own status, which is open to a paused agent."""
        await self._check_credential_if_late()
        if self._identity is None:
            raise unauthenticated()
        return await self.services.database.run(query, self._identity, *args, **kwargs)

    async def wait_until(
        self,
        seconds: int,
        read: Callable[[], Awaitable[T]],
        is_done: Callable[[T], bool],
        wakes_on: Callable[[Event], bool],
    ) -> T:
        """What `read` gives once it is done, or time is up, or the server stops."""
        hub = self.services.hub
        return await waits.wait_until(
            hub, self.caller, seconds, read, is_done, wakes_on, self._distrust
        )

    def write(self, change: StoreFunction[P, T], *args: P.args, **kwargs: P.kwargs) -> Awaitable[T]:
        """In one transaction."""

        async def atomically(db: Db, caller: Caller) -> T:
            async with callers.write_transaction(db, caller):
                return await change(db, caller, *args, **kwargs)

        return self.write_in_one_statement(atomically)

    async def write_in_one_statement(
        self, change: StoreFunction[P, T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Saves two round trips, for a statement that ends with `confirm_caller` itself."""
        self.services.write_limiter.admit(self.caller.id)
        result = await self.services.database.run(change, self.caller, *args, **kwargs)
        self.services.hub.look()
        return result

    def load(
        self, query: BatchQuery[K, P, T], key: K | None, *args: P.args, **kwargs: P.kwargs
    ) -> "asyncio.Future[T | None] | None":
        """One key's result of `query(db, caller, keys, *args)`, run once for all sibling fields."""
        return None if key is None else self._batcher((False, query, *args)).get(key)

    def load_required(
        self, query: BatchQuery[K, P, T], key: K, *args: P.args, **kwargs: P.kwargs
    ) -> "asyncio.Future[T | None]":
        """For a field that cannot be null: NOT_FOUND if the caller has just lost access."""
        return self._batcher((True, query, *args)).get(key)

    async def audience_of(self, event: Event) -> frozenset[int]:
        return await self.services.database.run(event_log.audience_now, event)

    def is_in(self, audience: frozenset[int]) -> bool:
        return self._identity is not None and self._identity.id in audience

    def _batcher(self, batch: tuple[Any, ...]) -> Batcher[Any, Any]:
        if batch not in self._batchers:
            self._batchers[batch] = Batcher(partial(self._load_batch, batch))
        return self._batchers[batch]

    async def _load_batch(self, batch: tuple[Any, ...], keys: list[K]) -> Mapping[K, Any]:
        del self._batchers[batch]  # or a subscription would collect them for ever
        required, query, *args = batch
        found: Mapping[K, Any] = await self.read(query, keys, *args)
        if required and len(found) < len(keys):
            # The executor reports an exception that it finds in the place of a value.
            return dict.fromkeys(keys, not_found("The channel")) | dict(found)
        return found

    def _distrust(self) -> None:
        self._trusted_until = 0

    async def _check_credential_if_late(self) -> None:
        if self._identity is not None and (now := monotonic()) > self._trusted_until:
            if (present := await self.services.identify_again(self._identity)) is None:
                raise credential_ended()
            self._identity, self._trusted_until = present, now + _TRUST_SECONDS


Info = strawberry.Info[Context, None]
