"""Keeps Python's cycle collector, and its other threads, out of the requests' way."""

import gc
import sys

# The default, 700, is less than one page of messages, so every read would pay for a collection.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
# While a thread renders long text, the event loop waits this long after each system call.
_SWITCH_SECONDS = 0.0005


def tune_for_serving() -> None:
    """For a process that only serves, once it has started: what it holds by then, it keeps."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    sys.setswitchinterval(_SWITCH_SECONDS)
