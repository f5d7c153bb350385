"""Input and output on asyncio."""

import asyncio
from asyncio import sleep as sleep
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Protocol, TypeVar

import aiohttp
import orjson

from crewline.client import transports
from crewline.client.endpoints import Endpoint
from crewline.client.requests import Json
from crewline.client.uploads import Body
from crewline.core.errors import Refusal

T = TypeVar("T")
AsyncAttempt = Callable[[], Awaitable[T]]

_FAILURES = (aiohttp.ClientError, OSError)
_NO_CONNECTION = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)


class AsyncTransport(Protocol):
    """Its methods raise Refusal, as UNAVAILABLE, when the server cannot be reached."""

    async def post(self, body: Json) -> Json:
        """The reply to one GraphQL request, errors and all."""

    async def upload(self, body: Body) -> Json:
        """The reply to `POST /files`. It raises a refusal."""

    async def download(self, path: str, start: int, end: int) -> bytes:
        """Some of an attachment's bytes. It raises a refusal."""

    def websocket(self) -> AbstractAsyncContextManager["AsyncWebSocket"]: ...

    async def close(self) -> None: ...


class AsyncHttpTransport:
    """It keeps its connections open. Transports that are given one `http` share them."""

    def __init__(
        self,
        endpoint: Endpoint,
        http: aiohttp.ClientSession | None = None,
        ping_seconds: float | None = transports.PING_SECONDS,
    ) -> None:
        self.endpoint = endpoint
        self._ping_seconds = ping_seconds
        self._shared = http
        self._own: aiohttp.ClientSession | None = None

    @property
    def _http(self) -> aiohttp.ClientSession:
        """Made at the first call, since that needs a running event loop."""
        if self._shared:
            return self._shared
        # With a limit on connections, long waits would hold up the calls that are to end them.
        self._own = self._own or aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        return self._own

    async def post(self, body: Json) -> Json:
        path, seconds = self.endpoint.path, transports.reply_timeout(body)
        reply = await self._request(
            path, transports.encoded(body), transports.JSON_HEADERS, seconds
        )
        return transports.graphql_reply(self.endpoint, *reply)

    async def upload(self, body: Body) -> Json:
        async def pieces() -> AsyncIterator[bytes]:
            rest = body.pieces()
            while piece := await asyncio.to_thread(next, rest, b""):
                yield piece

        path, headers = transports.upload_path(body), transports.upload_headers(body)
        reply = await self._request(path, pieces(), headers, transports.UPLOAD_SECONDS)
        return transports.upload_reply(self.endpoint, *reply)

    async def download(self, path: str, start: int, end: int) -> bytes:
        headers = transports.range_header(start, end)
        reply = await self._request(path, None, headers, transports.REPLY_SECONDS)
        return transports.range_reply(self.endpoint, *reply)

    async def _request(
        self,
        path: str,
        content: bytes | AsyncIterator[bytes] | None,
        headers: dict[str, str],
        seconds: float,
    ) -> tuple[int, bytes]:
        timeout = aiohttp.ClientTimeout(connect=transports.CONNECT_SECONDS, sock_read=seconds)
        try:
            async with self._http.request(
                "GET" if content is None else "POST",
                self.endpoint.url + path,
                data=content,
                headers=headers | self.endpoint.headers,
                allow_redirects=False,
                timeout=timeout,
            ) as response:
                return response.status, await response.read()
        except _FAILURES as error:
            if isinstance(error.__cause__, Refusal):  # from reading the content
                raise error.__cause__ from None
            was_made = not isinstance(error, _NO_CONNECTION)
            raise transports.unreachable(self.endpoint, error, was_made) from None

    @asynccontextmanager
    async def websocket(self) -> AsyncIterator["AsyncWebSocket"]:
        try:
            async with asyncio.timeout(transports.REPLY_SECONDS):
                connection = await self._http.ws_connect(
                    self.endpoint.websocket_url,
                    protocols=[transports.SUBPROTOCOL],
                    headers=self.endpoint.headers,
                    max_msg_size=0,
                    heartbeat=self._ping_seconds,
                )
        except _FAILURES as error:
            raise transports.unreachable(self.endpoint, error) from None
        async with connection:
            yield AsyncWebSocket(self.endpoint, connection)

    async def close(self) -> None:
        """A later call connects again."""
        own, self._own = self._own, None
        if own:
            await own.close()


class AsyncWebSocket:
    def __init__(self, endpoint: Endpoint, connection: aiohttp.ClientWebSocketResponse) -> None:
        self.endpoint = endpoint
        self.connection = connection

    async def send(self, frame: Json) -> None:
        try:
            await self.connection.send_json(frame)
        except _FAILURES as error:
            raise transports.unreachable(self.endpoint, error) from None

    async def receive(self, timeout: float | None = None) -> Json:
        try:
            received = await self.connection.receive(timeout)
            if received.type is not aiohttp.WSMsgType.TEXT:
                raise ConnectionError("the connection was closed")
        except _FAILURES as error:
            raise transports.unreachable(self.endpoint, error) from None
        frame: Json = orjson.loads(received.data)
        return frame


class AsyncTicker:
    """Calls a function in the background, with `seconds` between calls, until it is stopped."""

    def __init__(self, seconds: float, tick: Callable[[], Awaitable[None]]) -> None:
        self._stopping = asyncio.Event()
        self._task = asyncio.create_task(self._run(seconds, tick))

    async def _run(self, seconds: float, tick: Callable[[], Awaitable[None]]) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), seconds)
                return
            await tick()

    async def stop(self) -> None:
        """Lets a call that is under way finish."""
        self._stopping.set()
        await self._task
