"""Keeps work on long text, such as indexing or rendering a document, off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

_LONGEST_INLINE = 8_000  # characters: a few milliseconds of work
# Its own threads, so that documents cannot hold up password checks and name lookups.
_threads = ThreadPoolExecutor(2, thread_name_prefix="long-text")


async def in_thread_if_long(characters: int, work: Callable[[], T]) -> T:
    if characters <= _LONGEST_INLINE:
        return work()
    return await asyncio.get_running_loop().run_in_executor(_threads, work)
