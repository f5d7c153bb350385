"""Lets the writes that are waiting share one statement and one commit.

Writes queue in lanes. Each lane runs one batch at a time, of whatever has gathered meanwhile, so a
lone write never waits. Nearly all go through the shared lane, which waits for no lock. A write
whose channel is busy moves to that channel's lane, and the writes of a batch that failed each move
to their author's lane. So a refused or blocked write keeps nobody else waiting.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

import asyncpg

from crewline.core.errors import Code, Refusal
from crewline.store.database import Database, Db, LockedOut
from crewline.store.shares import busy

# (db, writes, wait) -> one `write_outcome` row for each write
BatchFunction = Callable[[Db, list[Any], bool], Awaitable[list[asyncpg.Record]]]

_SHARED_LANE = 0  # the others go by the id of their channel or author
_LARGEST_BATCH = 64
_QUEUE_SECONDS = 30
_APART_SECONDS = 1.0  # after a refusal, in case its author keeps repeating it


@dataclass(slots=True)
class _Write:
    function: BatchFunction
    author_id: int
    values: Mapping[str, object]
    outcome: "asyncio.Future[asyncpg.Record]"
    queued_at: float = field(default_factory=monotonic)


_Lane = dict[int, deque[_Write]]  # by author, in the order of their turns


class WriteQueue:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lanes: dict[int, _Lane] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._apart_until: dict[int, float] = {}

    def write(
        self,
        function: BatchFunction,
        author_id: int,
        values: Mapping[str, object],
        *,
        is_large: bool = False,
    ) -> "asyncio.Future[asyncpg.Record]":
        """The row of the message once it has committed. A large write holds up no batch."""
        write = _Write(function, author_id, values, asyncio.get_running_loop().create_future())
        apart = is_large or self._apart_until.get(author_id, 0) > monotonic()
        self._enqueue(author_id if apart else _SHARED_LANE, write)
        return write.outcome

    def _enqueue(self, lane_id: int, write: _Write) -> None:
        if lane_id not in self._lanes:
            self._lanes[lane_id] = {}
            task = asyncio.create_task(self._drain(lane_id))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.remove)
        self._lanes[lane_id].setdefault(write.author_id, deque()).append(write)

    async def _drain(self, lane_id: int) -> None:
        lane = self._lanes[lane_id]
        while lane:
            if not (batch := _next_batch(lane)):
                continue
            try:
                if lane_id == _SHARED_LANE:
                    outcomes = await self._database.run_batch(_run_without_waiting, batch)
                else:
                    outcomes = await self._database.run_locking(lane_id, _run_apart, batch)
            except Exception as error:
                self._fail_or_split(batch, error)
                continue
            for outcome in outcomes:
                write = batch[outcome["author_id"]]
                if busy_channel_id := outcome["busy_channel_id"]:
                    self._enqueue(busy_channel_id, write)
                elif not write.outcome.done():
                    write.outcome.set_result(outcome["message"])
        del self._lanes[lane_id]

    def _fail_or_split(self, batch: dict[int, _Write], error: Exception) -> None:
        # After any other error the batch may have committed, so it is not tried again.
        undone = isinstance(error, asyncpg.PostgresError) or (
            isinstance(error, Refusal) and error.code is not Code.UNAVAILABLE
        )
        for author_id, write in batch.items():
            if isinstance(error, LockedOut) or (undone and len(batch) > 1):
                self._enqueue(author_id, write)
            elif not write.outcome.done():
                write.outcome.set_exception(error)
                if undone:
                    self._apart_until[author_id] = monotonic() + _APART_SECONDS


def _next_batch(lane: _Lane) -> dict[int, _Write]:
    """The next write of each author, as far as they are of one kind."""
    function = next(iter(lane.values()))[0].function
    authors = [id for id, waiting in lane.items() if waiting[0].function is function]
    batch, too_old = {}, monotonic() - _QUEUE_SECONDS
    for author_id in authors[:_LARGEST_BATCH]:
        waiting = lane.pop(author_id)
        write = waiting.popleft()
        if write.outcome.done():  # its request has gone
            pass
        elif write.queued_at < too_old:
            write.outcome.set_exception(busy())
        else:
            batch[author_id] = write
        if waiting:
            lane[author_id] = waiting
    return batch


def _run(db: Db, batch: dict[int, _Write], wait: bool) -> Awaitable[list[asyncpg.Record]]:
    writes = list(batch.values())
    return writes[0].function(db, [write.values for write in writes], wait)


async def _run_without_waiting(db: Db, batch: dict[int, _Write]) -> list[asyncpg.Record]:
    try:
        return await _run(db, batch, wait=False)
    except asyncpg.LockNotAvailableError:
        raise LockedOut from None


async def _run_apart(db: Db, batch: dict[int, _Write]) -> list[asyncpg.Record]:
    outcomes = await _run(db, batch, db.may_wait)
    if all(outcome["busy_channel_id"] for outcome in outcomes):
        raise LockedOut
    return outcomes
