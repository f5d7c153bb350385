"""Locks by key, which exist only while somebody holds or awaits them."""

import asyncio
from collections.abc import Hashable
from weakref import WeakValueDictionary

_locks = WeakValueDictionary[Hashable, asyncio.Lock]()


def turn(*key: Hashable) -> asyncio.Lock:
    """Taken by account in front of a queue, it leaves each account one place in that queue."""
    return _locks.setdefault(key, asyncio.Lock())
