"""Keeping background work going through failures."""

import logging
from collections.abc import Awaitable, Callable
from time import monotonic

from crewline.core.errors import Refusal

logger = logging.getLogger(__name__)

_WARN_AGAIN_AFTER = 60  # seconds without the same refusal
_last_refusal = ("", 0.0)


async def survive(step: Callable[[], Awaitable[object]]) -> None:
    """Runs one round of background work. The next round tries again whatever failed."""
    global _last_refusal
    try:
        await step()
    except Refusal as refusal:
        (message, at), _last_refusal = _last_refusal, (refusal.message, monotonic())
        if refusal.message != message or monotonic() - at > _WARN_AGAIN_AFTER:
            logger.warning("Background work put off: %s", refusal.message)
    except Exception:
        logger.exception("Background work failed")
