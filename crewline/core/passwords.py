"""Argon2 hashing, off the event loop and with bounded memory."""

import asyncio
import threading
import unicodedata
from concurrent.futures import ThreadPoolExecutor

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from crewline.core.errors import invalid, rate_limited
from crewline.core.names import within

SHORTEST = 8
LONGEST = 1024

# OWASP's recommended minimum for Argon2id.
_hasher = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
_threads = ThreadPoolExecutor(max_workers=2, thread_name_prefix="argon2")
# Anyone can ask for a check, so only a few seconds' worth of them may wait.
_places = threading.Semaphore(100)


async def hash_password(password: str) -> str:
    if len(within(password, "password", LONGEST)) < SHORTEST:
        raise invalid(f"password must have at least {SHORTEST} characters.")
    return await asyncio.wrap_future(_threads.submit(_hasher.hash, _normal(password)))


async def is_password(stored_hash: str | None, password: str) -> bool:
    if not _places.acquire(blocking=False):
        raise rate_limited("sign-ins at once", 2)
    try:
        check = _threads.submit(_verify, stored_hash, password[: LONGEST + 1])
        return await asyncio.wrap_future(check)
    finally:
        _places.release()


def _verify(stored_hash: str | None, password: str) -> bool:
    if stored_hash is None:
        _hasher.hash(password)  # takes as long as a real check
        return False
    try:
        return _hasher.verify(stored_hash, _normal(password))
    except VerificationError:
        return False


def _normal(password: str) -> str:
    """Keyboards differ in how they compose accents."""
    return unicodedata.normalize("NFC", password)
