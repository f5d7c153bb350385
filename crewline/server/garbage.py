"""Keeps Python's cycle collector out of the requests' way."""

import gc

# The default, 700, is less than one page of messages, so every read would pay for a collection.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def collect_seldom() -> None:
    """For a process that only serves, once it has started: what it holds by then, it keeps."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
