"""The one way out. It reaches only allowed addresses, and itself follows no redirect."""

import errno
import os
import socket
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import partial
from http.client import responses

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

from crewline.core.addresses import NOT_ALLOWED, is_allowed
from crewline.core.settings import Settings
from crewline.store.integrations.outbox import Failure

_LARGEST_REPLY = 16 * 1024 * 1024
_LONGEST_REST = 6 * 3600


class _NotAllowed(OSError):
    pass


def open_session(settings: Settings, resolver: AbstractResolver) -> aiohttp.ClientSession:
    guard = partial(_socket_if_allowed, settings.allowed_networks)
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(socket_factory=guard, resolver=resolver),
        timeout=aiohttp.ClientTimeout(total=settings.outside_timeout_seconds),
        cookie_jar=aiohttp.DummyCookieJar(),  # organizations share this session
        headers={"User-Agent": "Crewline"},
    )


def _socket_if_allowed(allowed_networks: str, target: aiohttp.AddrInfoType) -> socket.socket:
    """Judges the very address that is connected to, so a name cannot change after its check."""
    family, kind, protocol, _, address = target
    if not is_allowed(str(address[0]), allowed_networks):
        raise _NotAllowed(errno.EACCES, "not allowed")
    return socket.socket(family, kind, protocol)


@dataclass(slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes
    has_next_page: bool

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def failure(self, advice: str = "", *, lasting: bool = False) -> Failure:
        """The body is left out: it may repeat a token."""
        if 300 <= self.status < 400:
            advice, lasting = "Redirects are not followed: give the final address.", True
        said = f"{self.status} {responses.get(self.status, '')}".strip()
        return Failure(f"It answered {said}. {advice}".strip(), lasting=lasting, status=self.status)


class Remote:
    """One job's calls to its destination. It notes how long that wants to be left alone."""

    def __init__(self, session: aiohttp.ClientSession) -> None:
        self._session = session
        self.served = False
        self.rest_seconds = 0.0

    def rest(self, seconds: float) -> None:
        self.rest_seconds = min(max(self.rest_seconds, seconds), _LONGEST_REST)

    async def call(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None = None,
        *,
        read: bool = False,
    ) -> Reply:
        try:
            async with self._session.request(
                method, URL(url, encoded=True), headers=headers, data=body, allow_redirects=False
            ) as response:
                content = await _read(response) if read else b""
                reply = Reply(response.status, response.headers, content, "next" in response.links)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            # The client's own words may hold the URL, which is a secret.
            raise _failure_of(error) from None
        self.served = True
        if not reply.ok:
            self.rest(_seconds_until(reply.headers.get("Retry-After", "").strip()))
        return reply


async def _read(response: aiohttp.ClientResponse) -> bytes:
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > _LARGEST_REPLY:
            raise Failure("Its reply is larger than 16 MiB.", lasting=True)
    return bytes(content)


def _failure_of(error: Exception) -> Failure:
    match error:
        case TimeoutError():
            return Failure("It did not answer in time.")
        case ssl.SSLCertVerificationError():
            return Failure("Its TLS certificate is not trusted, has expired or is another host's.")
        case aiohttp.ClientSSLError():
            return Failure("The TLS handshake failed. Does it speak https?")
        case aiohttp.ClientConnectorDNSError():
            return Failure("Its host name could not be resolved.")
        case aiohttp.ClientConnectorError(os_error=_NotAllowed()):
            return Failure(NOT_ALLOWED, lasting=True)
        case aiohttp.ClientConnectorError(errno=int(number)):
            return Failure(f"It could not be reached: {os.strerror(number)}.")
    return Failure(f"The request failed ({type(error).__name__}).")


def _seconds_until(retry_after: str) -> float:
    """The header holds seconds or a date."""
    with suppress(ValueError, OverflowError):
        if retry_after.isdecimal():
            return float(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0
