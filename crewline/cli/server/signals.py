"""Runs a server until it is told to stop."""

import asyncio
import signal
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any


async def until_signalled(work: Coroutine[Any, Any, None], *also: signal.Signals) -> None:
    """Cancels `work` at the first SIGINT, SIGTERM or one of `also`, and lets it clear up."""

    def stop(*_: object) -> None:
        # One Ctrl-C can come twice: from the terminal, and a moment later from a launcher like uv.
        for number in stop_signals:
            signal.signal(number, signal.SIG_IGN)
        task.get_loop().call_soon_threadsafe(task.cancel)

    task = asyncio.create_task(work)
    stop_signals = (signal.SIGINT, signal.SIGTERM, *also)
    for number in stop_signals:
        signal.signal(number, stop)
    with suppress(asyncio.CancelledError):
        await task
