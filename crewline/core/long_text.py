"""Keeps work on long text, such as indexing or rendering a document, off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter
from typing import TypeVar

T = TypeVar("T")

_LONGEST_INLINE = 8_000  # characters: a few milliseconds of work
_INLINE_SECONDS = 0.015  # in one turn of the event loop
# Its own threads, so that documents cannot hold up password checks and name lookups.
_threads = ThreadPoolExecutor(2, thread_name_prefix="long-text")


class _TurnBudget:
    """Many short pieces of work in one turn of the event loop would block it as a long one does."""

    def __init__(self) -> None:
        self._spent = 0.0

    @property
    def has_room(self) -> bool:
        return self._spent < _INLINE_SECONDS

    def run(self, work: Callable[[], T]) -> T:
        if not self._spent:
            asyncio.get_running_loop().call_soon(self._reset)
        began = perf_counter()
        try:
            return work()
        finally:
            self._spent += perf_counter() - began

    def _reset(self) -> None:
        self._spent = 0.0


inline = _TurnBudget()


async def in_thread_if_long(characters: int, work: Callable[[], T]) -> T:
    if characters <= _LONGEST_INLINE and inline.has_room:
        return inline.run(work)
    return await asyncio.get_running_loop().run_in_executor(_threads, work)
