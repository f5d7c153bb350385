"""Turns many lookups that happen together into one."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")

_OVERTAKE_SECONDS = 0.25


class Batcher(Generic[K, V]):
    """Keeps no results, so nothing that it returns can be older than the request for it.

    Keys that arrive while one batch is out make up the next, which does not wait long for it.
    """

    def __init__(self, load: Callable[[list[K]], Awaitable[Mapping[K, V]]]) -> None:
        self._load = load
        self._waiting: list[tuple[K, asyncio.Future[V | None]]] = []
        self._workers: set[asyncio.Task[None]] = set()
        self._overtaking: asyncio.TimerHandle | None = None

    def get(self, key: K) -> asyncio.Future[V | None]:
        loop = asyncio.get_running_loop()
        future: asyncio.Future[V | None] = loop.create_future()
        self._waiting.append((key, future))
        if not self._workers:
            self._add_worker()
        elif len(self._waiting) == 1:
            self._overtaking = loop.call_later(_OVERTAKE_SECONDS, self._add_worker)
        return future

    def _add_worker(self) -> None:
        self._workers.add(asyncio.create_task(self._work()))

    async def _work(self) -> None:
        while batch := [entry for entry in self._waiting if not entry[1].cancelled()]:
            self._waiting = []
            if self._overtaking:
                self._overtaking.cancel()
            try:
                found = await self._load(list(dict.fromkeys(key for key, _ in batch)))
            except Exception as error:
                for _, future in batch:
                    if not future.done():
                        future.set_exception(error)
            else:
                for key, future in batch:
                    if not future.done():
                        future.set_result(found.get(key))
        self._workers.discard(asyncio.current_task())
