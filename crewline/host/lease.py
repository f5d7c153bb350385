"""The host's lease on the server, and all that interrupts a turn from outside."""

import asyncio
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from enum import Enum, auto
from typing import Any, NamedTuple, Self

from crewline.client.asynchronous.client import AsyncClient
from crewline.client.asynchronous.subscriptions import subscribe
from crewline.client.drafts import new_key
from crewline.client.retries import TEMPORARY, is_pause
from crewline.core.errors import Code, Refusal
from crewline.host import operations

# Renewing also shows the agent as there, which lasts 90 seconds.
LONGEST_RENEWAL_SECONDS = 20
# The rest of a lease is for ending the handler before another host may begin.
USABLE_SHARE = 0.8
RELEASE_SECONDS = 2


class Cause(Enum):
    STOPPED = auto()  # its items are dropped
    TIMED_OUT = auto()  # it counts as a failure
    SUSPENDED = auto()  # by a pause or the loss of the lease: its items come again


class Interruption(NamedTuple):
    cause: Cause
    sentence: str


class Turn:
    def __init__(self) -> None:
        self.id = new_key()
        self.is_done = False  # set by the handler, so that finished work is never run again
        self._interrupted: asyncio.Future[Interruption] = asyncio.Future()

    @property
    def interruption(self) -> Interruption | None:
        return self._interrupted.result() if self._interrupted.done() else None

    async def wait_for(self, work: asyncio.Future[Any]) -> None:
        """Until the work is done, or the turn is interrupted."""
        await asyncio.wait([work, self._interrupted], return_when=asyncio.FIRST_COMPLETED)

    def interrupt(self, cause: Cause, sentence: str) -> None:
        if not self._interrupted.done() and not self.is_done:
            self._interrupted.set_result(Interruption(cause, sentence))


class Lease:
    """Entering waits for as long as another host has it, and `on_wait` is told why."""

    def __init__(self, client: AsyncClient, host_id: str, on_wait: Callable[[str], None]) -> None:
        self._client = client
        self._hasty = client.retrying_for(0)
        self._host_id = host_id
        self._on_wait = on_wait
        self._turn: Turn | None = None
        self._renewing = asyncio.Lock()  # so that the server hears of turns in order
        self._interval: float = LONGEST_RENEWAL_SECONDS
        self._usable_until = 0.0  # by the wall clock, which also runs while a laptop sleeps

    async def __aenter__(self) -> Self:
        await self._take()
        self._keeper = asyncio.create_task(self._keep())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._keeper.cancel()
        with suppress(Refusal, TimeoutError):
            release = self._hasty.execute(operations.release_host(host=self._host_id))
            async with asyncio.timeout(RELEASE_SECONDS):
                await release

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[Turn]:
        turn = Turn()
        await self._take(turn)
        watchers = [asyncio.create_task(one) for one in (self._listen(), self._expire(turn))]
        try:
            yield turn
        finally:
            self._turn = None
            for watcher in watchers:
                watcher.cancel()
        await self._try_to_renew()

    async def _take(self, turn: Turn | None = None) -> None:
        told = None
        while True:
            try:
                return await self._renew(self._client, turn)
            except Refusal as refusal:
                if refusal.code is not Code.FAILED_PRECONDITION:
                    raise
                if refusal.message != told:
                    self._on_wait(told := refusal.message)
            await asyncio.sleep(1)

    async def _renew(self, client: AsyncClient, new_turn: Turn | None = None) -> None:
        async with self._renewing:
            turn, asked_at = new_turn or self._turn, time.time()
            request = operations.renew_host(
                host=self._host_id, machine=socket.gethostname(), turn=turn.id if turn else None
            )
            lease = (await client.execute(request, repeatable=True))["renewHost"]
            self._usable_until = asked_at + lease["seconds"] * USABLE_SHARE
            self._interval = min(lease["seconds"] / 5, LONGEST_RENEWAL_SECONDS)
            self._turn = new_turn or self._turn
        if turn and (stopper := lease["stopRequestedBy"]):
            turn.interrupt(Cause.STOPPED, f"Stopped by {stopper['handle']}.")
        elif new_turn and time.time() - asked_at > self._interval:
            await self._renew(client, new_turn)  # it waited out an outage, and counts from before

    async def _try_to_renew(self) -> None:
        turn = self._turn
        try:
            async with asyncio.timeout(LONGEST_RENEWAL_SECONDS):
                await self._renew(self._hasty)
        except TimeoutError:
            pass
        except Refusal as refusal:
            if turn and refusal.code not in TEMPORARY:
                why = "The agent was paused." if is_pause(refusal) else refusal.message
                turn.interrupt(Cause.SUSPENDED, why)

    async def _keep(self) -> None:
        while True:
            await asyncio.sleep(self._interval)
            await self._try_to_renew()

    async def _listen(self) -> None:
        """Events only say when to ask. A pause ends the stream, and a stop may have come before."""
        while True:
            with suppress(Refusal):
                async with subscribe(self._client.transport, operations.event_types()) as events:
                    async for event in events:
                        if event["comms"]["type"] in ("CaughtUp", "TurnStopRequested"):
                            await self._try_to_renew()
            await self._try_to_renew()
            await asyncio.sleep(1)

    async def _expire(self, turn: Turn) -> None:
        while (left := self._usable_until - time.time()) > 0:
            await asyncio.sleep(min(left, 1))
        turn.interrupt(
            Cause.SUSPENDED, "The server was out of reach for so long that another host may begin."
        )
