"""Waiting for something that another task or process does."""

import asyncio

PATIENCE = 20  # seconds; only a failing test waits this long


async def eventually(check):
    """Awaits `check()` until it gives something true, and returns that."""
    async with asyncio.timeout(PATIENCE):
        while not (result := await check()):
            await asyncio.sleep(0.02)
        return result
