"""Waiting for something to change, holding no database connection."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from crewline.core.errors import Code
from crewline.core.names import not_negative
from crewline.live.hub import Hub
from crewline.store.accounts.callers import Caller
from crewline.store.events.entries import Event

T = TypeVar("T")

LONGEST_WAIT = 300


async def wait_until(
    hub: Hub,
    caller: Caller,
    seconds: int,
    read: Callable[[], Awaitable[T]],
    is_done: Callable[[T], bool],
    wakes_on: Callable[[Event], bool],
    after_sleep: Callable[[], None],
) -> T:
    """What `read` gives once it is done, or time is up, or the server stops."""
    if not not_negative(seconds, "waitSeconds"):
        return await read()
    deadline = asyncio.get_running_loop().time() + min(seconds, LONGEST_WAIT)
    with hub.listening(caller, wakes_on) as listener:
        while not (listener.ended and listener.ended.code is Code.UNAVAILABLE):
            listener.catch_up()
            if is_done(state := await read()):
                return state
            try:
                async with asyncio.timeout_at(deadline):
                    await listener.news()
            except TimeoutError:
                listener.catch_up()
                break
            finally:
                after_sleep()
        return await read()
