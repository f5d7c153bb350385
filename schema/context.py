"""What a resolver works with: the caller, and the ways into the store."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Mapping
from functools import partial
from time import monotonic
from typing import Any, Concatenate, ParamSpec, TypeVar

import strawberry

from crewline.core.batching import Batcher
from crewline.core.errors import Code, Refusal, credential_ended, not_found, paused, unauthenticated
from crewline.core.rates import PIECE_WEIGHT
from crewline.live import waits
from crewline.schema.services import Services
from crewline.store.accounts import accounts, callers
from crewline.store.accounts.callers import Caller
from crewline.store.batches import WriteQueue
from crewline.store.database import Db
from crewline.store.events import live
from crewline.store.events.entries import Event
from crewline.store.rows import Account

P = ParamSpec("P")
K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

StoreFunction = Callable[Concatenate[Db, Caller, P], Awaitable[T]]
QueuedChange = Callable[Concatenate[WriteQueue, Caller, P], Awaitable[T]]
BatchQuery = Callable[Concatenate[Db, Caller, list[K], P], Awaitable[Mapping[K, T]]]

_TRUST_SECONDS = 1.0  # how long reads rely on the last check of the credential


class Context:
    """One operation's way into the store. It keeps no results, so a long-lived one stays true.

    Each read checks access in its own SQL. The credential is checked again before a read that
    comes late, and at the commit of every write.
    """

    __slots__ = (
        "_batchers",
        "_identity",
        "_share",
        "_trusted_until",
        "address",
        "send_now",
        "services",
    )

    def __init__(self, services: Services, caller: Caller | None, address: str) -> None:
        self.services = services
        self.address = address
        # Set for a subscription: delivers an event without waiting, or returns False.
        self.send_now: Callable[[Event], bool] | None = None
        self._identity = caller
        self._share = caller.id if caller else 0  # of the connection pool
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

    def require_caller(self) -> None:
        """Refuses a missing or paused caller before its input is looked at."""
        _ = self.caller

    async def read(self, query: StoreFunction[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        await self._check_credential_if_late()
        caller = self.caller
        return await self.services.database.run_for(self._share, query, caller, *args, **kwargs)

    async def read_own(self, query: StoreFunction[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """A read of the caller's own status, which is open to a paused agent."""
        await self._check_credential_if_late()
        if (caller := self._identity) is None:
            raise unauthenticated()
        return await self.services.database.run_for(self._share, query, caller, *args, **kwargs)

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

    async def write(self, change: StoreFunction[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """In one transaction."""
        self.services.write_limiter.admit(self.caller.id)
        return await self.continue_write(change, *args, **kwargs)

    async def continue_write(
        self, change: StoreFunction[P, T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """A further transaction of a `write`, which the rate limit has already counted."""

        async def atomically(db: Db, caller: Caller) -> T:
            async with callers.write_transaction(db, caller):
                return await change(db, caller, *args, **kwargs)

        services, caller = self.services, self.caller
        writing = services.database.run_locking(caller.id, atomically, caller)
        result = await self._confirming_refusal(writing)
        services.hub.announce()
        return result

    async def write_in_batch(
        self, change: QueuedChange[P, T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Shares a statement and a commit with others' writes."""
        services, caller = self.services, self.caller
        services.write_limiter.admit(caller.id)
        result = await self._confirming_refusal(change(services.queue, caller, *args, **kwargs))
        services.hub.announce()
        return result

    async def write_piece(self, change: QueuedChange[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Like `write_in_batch`, for a streamed piece, which counts as a small part of a write."""
        services, caller = self.services, self.caller
        services.write_limiter.admit(caller.id, PIECE_WEIGHT)
        result = await self._confirming_refusal(change(services.queue, caller, *args, **kwargs))
        services.hub.announce_pieces()
        return result

    def load(
        self, query: BatchQuery[K, P, T], key: K | None, *args: P.args, **kwargs: P.kwargs
    ) -> "asyncio.Future[T | None] | None":
        """One key's result of `query(db, caller, keys, *args)`, run once for all sibling fields."""
        return None if key is None else self._batcher((self.read, False, query, *args)).get(key)

    def load_required(
        self, query: BatchQuery[K, P, T], key: K, *args: P.args, **kwargs: P.kwargs
    ) -> "asyncio.Future[T | None]":
        """For a field that cannot be null: NOT_FOUND if the caller has just lost access."""
        return self._batcher((self.read, True, query, *args)).get(key)

    def profile(self, account_id: int | None) -> "asyncio.Future[Account | None] | None":
        """Of the author, actor or owner of what the caller has read, who always shows."""
        batch = (self.read_own, False, accounts.profiles)
        return None if account_id is None else self._batcher(batch).get(account_id)

    def for_all_subscribers(self) -> "Context":
        """The same access, for loads that others wait for: never behind this caller's own."""
        context = Context(self.services, self._identity, self.address)
        context._share = 0
        return context

    async def audience_of(self, event: Event) -> frozenset[int]:
        return await self.services.database.run(live.audience_now, event)

    def is_in(self, audience: frozenset[int]) -> bool:
        return self._identity is not None and self._identity.id in audience

    def _batcher(self, batch: tuple[Any, ...]) -> Batcher[Any, Any]:
        if batch not in self._batchers:
            self._batchers[batch] = Batcher(partial(self._load_batch, batch))
        return self._batchers[batch]

    async def _load_batch(self, batch: tuple[Any, ...], keys: list[K]) -> Mapping[K, Any]:
        del self._batchers[batch]  # or a subscription would collect them for ever
        read, required, query, *args = batch
        found: Mapping[K, Any] = await read(query, keys, *args)
        if required and len(found) < len(keys):
            # The executor reports an exception that it finds in the place of a value.
            return dict.fromkeys(keys, not_found("The channel")) | dict(found)
        return found

    async def _confirming_refusal(self, write: Awaitable[T]) -> T:
        """A caller whose access has just ended is told that, not what else was wrong."""
        try:
            return await write
        except Refusal as refusal:
            if refusal.code is not Code.UNAVAILABLE:
                self._distrust()
                await self._check_credential_if_late()
                self.require_caller()
            raise

    def _distrust(self) -> None:
        self._trusted_until = 0

    async def _check_credential_if_late(self) -> None:
        if self._identity is not None and (now := monotonic()) > self._trusted_until:
            if (present := await self.services.identify_again(self._identity)) is None:
                raise credential_ended()
            self._identity, self._trusted_until = present, now + _TRUST_SECONDS


Info = strawberry.Info[Context, None]
