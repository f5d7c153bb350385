"""Opens every connection to PostgreSQL, directly or through a pooler in session mode."""

import asyncio
import socket
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

import asyncpg

from crewline.core.database_url import SYSTEM_ROOTS, DatabaseUrl
from crewline.core.errors import StartupError

Driver: TypeAlias = "asyncpg.Connection[asyncpg.Record]"

# By parameter, the socket option under each name that a system may have for it.
_TCP_OPTIONS = {
    "keepalives_idle": ("TCP_KEEPIDLE", "TCP_KEEPALIVE"),
    "keepalives_interval": ("TCP_KEEPINTVL",),
    "keepalives_count": ("TCP_KEEPCNT",),
    "tcp_user_timeout": ("TCP_USER_TIMEOUT",),
}
_POOLING_ROUNDS = 4


def seconds_to_connect(url: DatabaseUrl, default: float) -> float:
    """To libpq 0 means no limit, which would hold a caller for ever."""
    return max(url.numbers.get("connect_timeout", 0), 0) or default


async def connect(url: DatabaseUrl, /, *_: object, **options: Any) -> Driver:
    """`options` are asyncpg's. The caller limits the time, with `seconds_to_connect`."""
    if url.for_driver.get("sslrootcert") == SYSTEM_ROOTS:
        options["ssl"] = await asyncio.to_thread(_trusting_the_system, url.for_driver)
    options["timeout"] = None
    driver: Driver = await asyncpg.connect(url.dsn, **options)
    with closed_on_failure(driver):
        _keep_alive(driver, url.numbers)
    return driver


async def configure(driver: Driver, settings: Mapping[str, str]) -> int:
    """Gives the session its settings, and returns its process id.

    A pooler would refuse or ignore them as startup parameters, and greets with a made-up id.
    """
    pid: int = await driver.fetchval(
        "SELECT pg_backend_pid(), count(set_config(name, value, false))"
        " FROM unnest($1::text[], $2::text[]) setting (name, value)",
        list(settings),
        list(settings.values()),
    )
    return pid


async def require_own_session(driver: Driver, url: DatabaseUrl) -> None:
    """Refuses a pooler in transaction mode, before anything is left in its shared sessions.

    No statement tells the mode. But such a pooler soon moves a client to another session, or lends
    one session to two clients. `driver` must have no statement cache.
    """
    # This changes nothing, but RDS Proxy gives a client a session of its own only after a SET.
    await driver.execute("SET standard_conforming_strings = on")
    ask = "SELECT pg_backend_pid()"
    own = await driver.fetchval(ask)
    if own == driver.get_server_pid():
        return
    other = await connect(url, statement_cache_size=0)
    try:
        for _ in range(_POOLING_ROUNDS):
            if await driver.fetchval(ask) != own or await other.fetchval(ask) == own:
                raise StartupError(
                    "The database URL leads to a pooler in transaction mode, which loses the"
                    " settings and locks that Crewline keeps in a session. Use the direct address"
                    " (Neon: the host without -pooler; Supabase: port 5432), or pool_mode=session."
                )
    finally:
        other.terminate()


@contextmanager
def closed_on_failure(driver: Driver) -> Iterator[None]:
    try:
        yield
    except BaseException:
        driver.terminate()
        raise


def _trusting_the_system(given: Mapping[str, str]) -> ssl.SSLContext:
    """asyncpg takes roots only from a file, and adds no other parameter to a given context."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # which verifies the host's name too
    context.load_default_certs()
    context.set_alpn_protocols(["postgresql"])
    if certificate := given.get("sslcert"):
        context.load_cert_chain(certificate, given.get("sslkey"), given.get("sslpassword", ""))
    if revoked := given.get("sslcrl"):
        context.load_verify_locations(revoked)
        context.verify_flags |= ssl.VERIFY_CRL_CHECK_CHAIN
    if oldest := given.get("ssl_min_protocol_version"):
        context.minimum_version = _tls_version(oldest)
    if newest := given.get("ssl_max_protocol_version"):
        context.maximum_version = _tls_version(newest)
    return context


def _tls_version(name: str) -> ssl.TLSVersion:
    try:
        return ssl.TLSVersion[name.replace(".", "_")]
    except KeyError:
        raise ValueError(f"No such TLS version: {name}") from None


def _keep_alive(driver: Driver, numbers: Mapping[str, int]) -> None:
    """As in libpq: on unless turned off, and an option that this system lacks has no effect."""
    link = driver._transport.get_extra_info("socket")  # type: ignore[attr-defined]
    if link is None or link.family == socket.AF_UNIX or numbers.get("keepalives") == 0:
        return
    link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for parameter, names in _TCP_OPTIONS.items():
        known = [getattr(socket, name) for name in names if hasattr(socket, name)]
        if known and numbers.get(parameter, 0) > 0:
            try:
                link.setsockopt(socket.IPPROTO_TCP, known[0], numbers[parameter])
            except OSError as error:
                raise OSError(f"this system refuses that `{parameter}`: {error.strerror}") from None
