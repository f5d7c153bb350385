"""Blocking input and output. It is on urllib3, which loads in under half of httpx's time."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from time import sleep as sleep
from typing import TYPE_CHECKING, Protocol, TypeVar
from urllib.parse import urlsplit

import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError

from crewline.client import transports
from crewline.client.endpoints import Endpoint
from crewline.client.requests import Json
from crewline.client.uploads import Body

if TYPE_CHECKING:
    from websockets.sync.client import ClientConnection

T = TypeVar("T")
Attempt = Callable[[], T]

_KEPT_CONNECTIONS = 32


class Transport(Protocol):
    """Its methods raise Refusal, as UNAVAILABLE, when the server cannot be reached."""

    def post(self, body: Json) -> Json:
        """The reply to one GraphQL request, errors and all."""

    def upload(self, body: Body) -> Json:
        """The reply to `POST /files`. It raises a refusal."""

    def download(self, path: str, start: int, end: int) -> bytes:
        """Some of an attachment's bytes. It raises a refusal."""

    def websocket(self) -> AbstractContextManager["WebSocket"]: ...

    def close(self) -> None: ...


class HttpTransport:
    """It keeps its connections open, and threads may share it."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._pool = self._new_pool()

    def _new_pool(self) -> urllib3.HTTPConnectionPool:
        return urllib3.connection_from_url(self.endpoint.url, maxsize=_KEPT_CONNECTIONS)

    def _target(self, path: str) -> str:
        return urlsplit(self.endpoint.url).path + path

    def post(self, body: Json) -> Json:
        status, content = self.fetch(self.endpoint.path, body, transports.reply_timeout(body))
        return transports.graphql_reply(self.endpoint, status, content)

    def upload(self, body: Body) -> Json:
        path, headers = transports.upload_path(body), transports.upload_headers(body)
        reply = self._request(path, body.pieces(), headers, transports.UPLOAD_SECONDS)
        return transports.upload_reply(self.endpoint, *reply)

    def download(self, path: str, start: int, end: int) -> bytes:
        reply = self.fetch(path, headers=transports.range_header(start, end))
        return transports.range_reply(self.endpoint, *reply)

    def fetch(
        self,
        path: str,
        body: Json | None = None,
        timeout: float = transports.REPLY_SECONDS,
        headers: dict[str, str] = transports.JSON_HEADERS,
    ) -> tuple[int, bytes]:
        """Posts the body, or without one gets the path. The response's status and content."""
        content = None if body is None else transports.encoded(body)
        return self._request(path, content, headers, timeout)

    def _request(
        self,
        path: str,
        content: bytes | Iterator[bytes] | None,
        headers: dict[str, str],
        timeout: float,
    ) -> tuple[int, bytes]:
        try:
            response = self._pool.urlopen(
                "GET" if content is None else "POST",
                self._target(path),
                content,
                headers | self.endpoint.headers,
                retries=False,
                redirect=False,
                timeout=urllib3.Timeout(connect=transports.CONNECT_SECONDS, read=timeout),
            )
        except HTTPError as error:
            was_made = not isinstance(error, ConnectTimeoutError)  # a refused connection is one
            cause = error.__cause__ or error.__context__ or error
            raise transports.unreachable(self.endpoint, cause, was_made) from None
        return response.status, response.data

    @contextmanager
    def websocket(self) -> Iterator["WebSocket"]:
        # Short commands never subscribe, and must not pay for this import.
        from websockets import Subprotocol, WebSocketException
        from websockets.sync.client import connect

        try:
            connection = connect(
                self.endpoint.websocket_url,
                subprotocols=[Subprotocol(transports.SUBPROTOCOL)],
                additional_headers=self.endpoint.headers,
                proxy=None,
                max_size=None,
                ping_interval=transports.PING_SECONDS,
                close_timeout=1,
            )
        except (OSError, WebSocketException) as error:
            raise transports.unreachable(self.endpoint, error) from None
        with connection:
            yield WebSocket(self.endpoint, connection, (OSError, WebSocketException))

    def close(self) -> None:
        """A later call connects again."""
        pool, self._pool = self._pool, self._new_pool()
        pool.close()


class WebSocket:
    def __init__(
        self,
        endpoint: Endpoint,
        connection: "ClientConnection",
        failures: tuple[type[Exception], ...],
    ) -> None:
        self.endpoint = endpoint
        self._connection = connection
        self._failures = failures

    def send(self, frame: Json) -> None:
        try:
            self._connection.send(json.dumps(frame))
        except self._failures as error:
            raise transports.unreachable(self.endpoint, error) from None

    def receive(self, timeout: float | None = None) -> Json:
        try:
            frame: Json = json.loads(self._connection.recv(timeout))
        except self._failures as error:
            raise transports.unreachable(self.endpoint, error) from None
        return frame


class Ticker:
    """Calls a function in the background, with `seconds` between calls, until it is stopped."""

    def __init__(self, seconds: float, tick: Callable[[], None]) -> None:
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(seconds, tick), daemon=True)
        self._thread.start()

    def _run(self, seconds: float, tick: Callable[[], None]) -> None:
        while not self._stopping.wait(seconds):
            tick()

    def stop(self) -> None:
        """Lets a call that is under way finish."""
        self._stopping.set()
        self._thread.join()
