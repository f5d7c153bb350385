"""Input and output on asyncio."""

import asyncio
from asyncio import sleep as sleep
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Protocol

import aiohttp
import orjson

from crewline.client import transports
from crewline.client.endpoints import Endpoint
from crewline.client.requests import Json

_FAILURES = (aiohttp.ClientError, OSError)
_NO_CONNECTION = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)


class AsyncTransport(Protocol):
    """Both methods raise Refusal, as UNAVAILABLE, when the server cannot be reached."""

    async def post(self, body: Json) -> Json:
        """The reply to one GraphQL request, errors and all."""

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
        timeout = aiohttp.ClientTimeout(
            connect=transports.CONNECT_SECONDS, sock_read=transports.reply_timeout(body)
        )
        try:
            async with self._http.post(
                self.endpoint.url + self.endpoint.path,
                data=transports.encoded(body),
                headers=transports.JSON_HEADERS | self.endpoint.headers,
                allow_redirects=False,
                timeout=timeout,
            ) as response:
                content = await response.read()
        except _FAILURES as error:
            was_made = not isinstance(error, _NO_CONNECTION)
            raise transports.unreachable(self.endpoint, error, was_made) from None
        return transports.graphql_reply(self.endpoint, response.status, content)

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
