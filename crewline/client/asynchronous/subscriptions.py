"""One subscription on one websocket, in the graphql-transport-ws protocol."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Generic, Self, TypeVar

from crewline.client import transports
from crewline.client.requests import Request, data_of
from crewline.client.transports.async_io import AsyncTransport, AsyncWebSocket

T = TypeVar("T")


class AsyncSubscription(Generic[T]):
    """An iterator of replies. A lost connection raises Refusal, as UNAVAILABLE."""

    def __init__(self, socket: AsyncWebSocket) -> None:
        self.socket = socket

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        while (frame := await self.socket.receive())["type"] != "complete":
            if frame["type"] == "ping":
                await self.socket.send({"type": "pong"})
            elif frame["type"] in ("next", "error"):
                is_error = frame["type"] == "error"
                reply = {"errors": frame["payload"]} if is_error else frame["payload"]
                data: T = data_of(transports.reworded(self.socket.endpoint, reply))
                return data
        raise StopAsyncIteration


@asynccontextmanager
async def subscribe(
    transport: AsyncTransport, request: Request[T]
) -> AsyncIterator[AsyncSubscription[T]]:
    async with transport.websocket() as socket:
        await socket.send({"type": "connection_init"})
        await socket.receive(transports.REPLY_SECONDS)
        await socket.send({"type": "subscribe", "id": "1", "payload": request.body})
        yield AsyncSubscription(socket)
