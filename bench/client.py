"""A keep-alive JSON client. It shares the cores with the servers, so it is kept very light."""

import asyncio
from typing import Any, cast

import httptools
import orjson


class WrongReply(Exception):
    pass


def check(condition: object, reply: object) -> None:
    if not condition:
        raise WrongReply(str(reply)[:500])


class Connection(asyncio.Protocol):
    """One request at a time. It connects again when the server has closed it for being idle."""

    def __init__(self, port: int, token: str | None = None) -> None:
        self.port = port
        self.token = token
        self._transport: asyncio.Transport | None = None
        self._headers = f"Host: 127.0.0.1:{port}\r\nContent-Type: application/json\r\n"
        self._headers += "Accept: application/json, text/event-stream\r\n"
        self._headers += f"Authorization: Bearer {token}\r\n" if token else ""

    async def request(self, method: str, path: str, body: object = None) -> Any:
        return orjson.loads(await self.exchange(method, path, body))

    async def exchange(self, method: str, path: str, body: object) -> bytes:
        loop = asyncio.get_running_loop()
        if self._transport is None:
            self._parser = httptools.HttpResponseParser(self)
            await loop.create_connection(lambda: self, "127.0.0.1", self.port)
        assert self._transport is not None
        self._reply: asyncio.Future[bytes] = loop.create_future()
        self._chunks: list[bytes] = []
        content = b"" if body is None else orjson.dumps(body)
        head = f"{method} {path} HTTP/1.1\r\n{self._headers}Content-Length: {len(content)}\r\n\r\n"
        self._transport.write(head.encode() + content)
        reply = await self._reply
        check(self._parser.get_status_code() == 200, reply)
        return reply

    def close(self) -> None:
        if self._transport:
            self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def connection_lost(self, error: Exception | None) -> None:
        self._transport = None
        if not self._reply.done():
            self._reply.set_exception(error or ConnectionError("closed before the reply"))

    def on_body(self, chunk: bytes) -> None:
        self._chunks.append(chunk)

    def on_message_complete(self) -> None:
        if not self._reply.done():
            self._reply.set_result(b"".join(self._chunks))
