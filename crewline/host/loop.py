"""From inbox to turns, for any handler."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from crewline.client.asynchronous.client import AsyncClient
from crewline.client.requests import Json, Page
from crewline.client.retries import growing_delays
from crewline.client.types import InboxItem
from crewline.host.lease import Cause, Lease, Turn
from crewline.host.processes import Supervisor
from crewline.host.state import State

LONGEST_BACKOFF_SECONDS = 300
TIMED_OUT = 124  # as timeout(1) reports it

Report = Callable[[Json, str], None]  # progress, as data and as a sentence


class Failure(NamedTuple):
    sentence: str
    status: int | None = None


class Host(NamedTuple):
    """What a handler is given. Calls of `client` outlast any outage or pause."""

    client: AsyncClient
    url: str
    key: str
    state: State
    supervisor: Supervisor
    report: Report


class Handler(Protocol):
    async def start(self) -> None:
        """Called once the host has the lease."""

    def choose(self, items: Page[InboxItem]) -> Page[InboxItem]:
        """Those that go into one turn with the first."""

    async def handle(self, items: Page[InboxItem], turn: Turn) -> Failure | None:
        """Ends its work when the turn is interrupted. What it then returns does not count."""

    async def close(self) -> None: ...


@dataclass(frozen=True)
class Policy:
    batch: int
    tries: int
    timeout: float | None
    once: bool


class Loop:
    def __init__(self, host: Host, handler: Handler, policy: Policy) -> None:
        self._host = host
        self._inbox = host.client.inbox
        self._handler = handler
        self._policy = policy
        # Items that were in a failed turn go alone, which finds the one at fault.
        self._failures: Counter[str] = Counter()
        self._delays = growing_delays(1, LONGEST_BACKOFF_SECONDS)

    async def run(self) -> None:
        host = self._host
        async with Lease(host.client, host.state.host_id, self._report_wait) as lease:
            try:
                await self._acknowledge_handled()
                await self._handler.start()
                host.report({"event": "listening"}, f"Listening to {host.url}.")
                while True:
                    await self._inbox.wait(limit=1)
                    async with lease.turn() as turn:
                        pause = await self._take_turn(turn)
                    if pause is None and self._policy.once:
                        return
                    await asyncio.sleep(pause or 0)
            finally:
                # Before the lease is given up.
                await self._handler.close()
                await host.supervisor.end()

    async def _take_turn(self, turn: Turn) -> float | None:
        """None if it has dealt with its items, or else the seconds until the next turn."""
        # Read under the lease: until it was taken, another host may have handled them.
        items = await self._inbox.read(limit=self._policy.batch)
        if items and items[0]["id"] in self._failures:
            items = await self._inbox.read(limit=1)
        if not items or turn.interruption:
            return 0
        items = self._handler.choose(items)
        ids = [item["id"] for item in items]
        failure = await self._handle_in_time(items, turn)
        if (ending := turn.interruption) and ending.cause is Cause.TIMED_OUT:
            failure = Failure(ending.sentence, TIMED_OUT)
        elif ending:
            self._host.report({"event": ending.cause.name.lower(), "items": ids}, ending.sentence)
            if ending.cause is Cause.SUSPENDED:
                return 0
            failure = None
        if failure:
            return await self._count_failure(ids, failure)
        self._host.state.record_handled(ids)
        await self._acknowledge_handled()
        if not ending:
            self._host.report({"event": "handled", "items": ids}, f"Handled {' '.join(ids)}.")
        for id in ids:
            del self._failures[id]
        self._delays = growing_delays(1, LONGEST_BACKOFF_SECONDS)
        return None

    async def _handle_in_time(self, items: Page[InboxItem], turn: Turn) -> Failure | None:
        if (seconds := self._policy.timeout) is None:
            return await self._handler.handle(items, turn)
        sentence = f"It took longer than {seconds:g} s."
        timer = asyncio.get_running_loop().call_later(
            seconds, turn.interrupt, Cause.TIMED_OUT, sentence
        )
        try:
            return await self._handler.handle(items, turn)
        finally:
            timer.cancel()

    async def _count_failure(self, ids: list[str], failure: Failure) -> float:
        self._failures.update(ids)
        event: Json = {"items": ids, "status": failure.status, "problem": failure.sentence}
        if len(ids) == 1 and self._failures[ids[0]] >= self._policy.tries:
            del self._failures[ids[0]]
            await self._inbox.set_aside(*ids, problem=failure.sentence)
            sentence = f"{failure.sentence} Item {ids[0]} is set aside, and the owner told."
            self._host.report({"event": "set_aside"} | event, sentence)
            # The delays stay long, so that a broken handler goes through a backlog only slowly.
            return 0
        pause = next(self._delays)
        sentence = f"{failure.sentence} Trying again in {pause} s."
        self._host.report({"event": "failed"} | event, sentence)
        return pause

    async def _acknowledge_handled(self) -> None:
        if ids := self._host.state.handled():
            await self._inbox.acknowledge(*ids)
            self._host.state.forget_handled()

    def _report_wait(self, why: str) -> None:
        self._host.report({"event": "waiting", "problem": why}, f"{why} Waiting.")
