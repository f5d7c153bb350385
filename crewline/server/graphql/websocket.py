"""The graphql-transport-ws protocol.

Strawberry's handler keeps one context for a socket's life, closes the socket on a syntax error
and renders each event for each subscriber, so this speaks the protocol over plain ASGI.
"""

import asyncio
import json
from collections.abc import Awaitable
from contextlib import suppress
from functools import partial
from typing import Any

import orjson
from graphql import OperationType
from starlette.types import Receive, Scope, Send

from crewline.core.errors import Refusal, rate_limited
from crewline.server.connections import WRITE_NOW
from crewline.server.graphql.engine import Request
from crewline.server.graphql.errors import Json, is_unavailable, shown
from crewline.server.graphql.origins import may_connect
from crewline.server.graphql.requests import Api, bearer_token, read_json, read_parameters
from crewline.server.graphql.subscriptions import Subscription

PROTOCOL = "graphql-transport-ws"
LONGEST_ID = 200
CLOSING_SECONDS = 5  # a client that never reads cannot be told why it is dropped

TRY_AGAIN_LATER = 1013  # stock clients reconnect after this code
BAD_REQUEST = 4400
UNAUTHORIZED = 4401
FORBIDDEN = 4403
BAD_SUBPROTOCOL = 4406
INIT_TIMEOUT = 4408
DUPLICATE_ID = 4409
REPEATED_INIT = 4429


# What uvicorn's `send` raises after the client has closed the socket, and after it has itself.
CLOSED_ERRORS = (OSError, RuntimeError)


class Gone(Exception):
    """Nothing more can be sent on this socket."""


class Closing(Exception):
    def __init__(self, code: int, reason: str) -> None:
        self.code = code
        self.reason = reason


class SocketEndpoint:
    def __init__(self, api: Api) -> None:
        self._api = api

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await receive()
        with suppress(Gone, OSError):
            if not may_connect(scope, self._api.engine.settings):
                await send({"type": "websocket.close"})
            elif PROTOCOL not in scope["subprotocols"]:
                await send({"type": "websocket.accept"})
                await _close(send, Closing(BAD_SUBPROTOCOL, f"Use {PROTOCOL}."))
            else:
                await send({"type": "websocket.accept", "subprotocol": PROTOCOL})
                await _Socket(self._api, scope, send).serve(receive)


class _Socket:
    __slots__ = ("_api", "_by_id", "_ended", "_initialised", "_scope", "_send", "_tasks", "_token")

    def __init__(self, api: Api, scope: Scope, send: Send) -> None:
        self._api = api
        self._scope = scope
        self._send = send
        self._token = bearer_token(
            dict(scope["headers"]).get(b"authorization", b"").decode("latin-1")
        )
        self._initialised = False
        self._ended = False
        # A mutation runs to its end even if nobody waits for it, so it can outlast its id.
        self._by_id: dict[str, asyncio.Task[None]] = {}
        self._tasks: dict[asyncio.Task[None], OperationType] = {}

    async def serve(self, receive: Receive) -> None:
        try:
            async with asyncio.timeout(
                self._api.engine.settings.socket_sign_in_seconds
            ) as deadline:
                while await self._take(await receive(), deadline):
                    await asyncio.sleep(0)  # a flood of frames must leave others their turn
        except TimeoutError:
            await self._end(
                Closing(FORBIDDEN, "No valid credential.")
                if self._initialised
                else Closing(INIT_TIMEOUT, "Connection initialisation timeout")
            )
        except Closing as closing:
            await self._end(closing)
        finally:
            await self._end(None)
            if self._tasks:
                await asyncio.wait(self._tasks)

    async def _end(self, closing: Closing | None) -> None:
        if self._ended:
            return
        self._ended = True
        for id in list(self._by_id):
            self._drop(id)
        if closing:
            await _close(self._send, closing)

    async def _take(self, received: Any, deadline: asyncio.Timeout) -> bool:
        """Acts on one message. False once the socket has ended."""
        if received["type"] != "websocket.receive" or self._ended:
            return False
        try:
            message = read_json(received.get("text") or received.get("bytes") or "", "The frame")
        except Refusal:
            message = None
        match message:
            case {"type": "connection_init"}:
                await self._initialise(message.get("payload"), deadline)
            case {"type": "subscribe", "id": str(id)} if 0 < len(id) <= LONGEST_ID:
                await self._subscribe(id, message.get("payload"))
            case {"type": "complete", "id": str(id)}:
                self._drop(id)
            case {"type": "ping"}:
                await self._write('{"type":"pong"}')
            case {"type": "pong"}:
                pass
            case _:
                raise Closing(BAD_REQUEST, f"That is not a {PROTOCOL} message.")
        return True

    async def _initialise(self, payload: object, deadline: asyncio.Timeout) -> None:
        if self._initialised:
            raise Closing(REPEATED_INIT, "Too many initialisation requests")
        self._token = _token_in(payload) or self._token
        try:
            context = await self._api.authenticate(self._token, self._scope, False)
        except Exception as error:
            raise Closing(TRY_AGAIN_LATER, shown(error)[0]["extensions"]["code"]) from None
        # Without a credential the socket stays until the deadline, to be told UNAUTHENTICATED.
        if context.identity is not None:
            deadline.reschedule(None)
        self._initialised = True
        await self._write('{"type":"connection_ack"}')

    async def _subscribe(self, id: str, payload: object) -> None:
        if not self._initialised:
            raise Closing(UNAUTHORIZED, "Unauthorized")
        if id in self._by_id:
            raise Closing(DUPLICATE_ID, "A subscriber with that id already exists")
        limit = self._api.engine.settings.max_socket_operations
        try:
            if sum(not task.cancelling() for task in self._tasks) >= limit:
                raise rate_limited(f"operations at once on this socket (the limit is {limit})", 1)
            request = self._api.engine.prepare(*read_parameters(payload))
        except Exception as error:
            await self._write(_error_frame(id, shown(error)))
            return
        task = self._by_id[id] = asyncio.create_task(self._operate(id, request))
        self._tasks[task] = request.kind
        task.add_done_callback(self._tasks.pop)

    def _drop(self, id: str) -> None:
        task = self._by_id.pop(id, None)
        if task is None or task is asyncio.current_task():
            return
        if self._tasks.get(task) is not OperationType.MUTATION:
            task.cancel()

    async def _operate(self, id: str, request: Request) -> None:
        addressed = f'{{"id":{json.dumps(id)},"type":'

        def deliver(reply: str) -> Awaitable[None]:
            return self._write(f'{addressed}"next","payload":{reply}}}')

        write_now = self._scope.get("extensions", {}).get(WRITE_NOW)
        try_deliver = write_now and partial(write_now, f'{addressed}"next","payload":', "}")

        subscribes = request.kind is OperationType.SUBSCRIPTION
        ending = f'{addressed}"complete"}}'
        try:
            context = await self._api.authenticate(
                self._token, self._scope, request.plan.is_batched
            )
            if subscribes:
                await Subscription(request, context).stream(deliver, try_deliver)
            else:
                reply = await request.execute(context)
                if self._is_wanted(id):
                    await deliver(orjson.dumps(reply).decode())
        except Gone:
            return
        except Exception as error:
            errors = shown(error)
            ending = _error_frame(id, errors)
            if subscribes and is_unavailable(errors):
                # An error frame would make a stock client give this subscription up.
                await self._end(Closing(TRY_AGAIN_LATER, "UNAVAILABLE"))
        if self._is_wanted(id):
            del self._by_id[id]
            with suppress(Gone):
                await self._write(ending)

    def _is_wanted(self, id: str) -> bool:
        return self._by_id.get(id) is asyncio.current_task()

    async def _write(self, text: str) -> None:
        try:
            await self._send({"type": "websocket.send", "text": text})
        except CLOSED_ERRORS:
            raise Gone from None


def _token_in(payload: object) -> str | None:
    """Some clients, such as GraphiQL, put the header under `headers`."""
    if not isinstance(payload, dict):
        return None
    given = {key.lower(): value for key, value in payload.items()}
    if isinstance(headers := given.get("headers"), dict):
        given = {key.lower(): value for key, value in headers.items()} | given
    return bearer_token(given.get("authorization"))


def _error_frame(id: str, errors: list[Json]) -> str:
    return json.dumps({"id": id, "type": "error", "payload": errors})


async def _close(send: Send, closing: Closing) -> None:
    with suppress(TimeoutError, *CLOSED_ERRORS):
        async with asyncio.timeout(CLOSING_SECONDS):
            await send({"type": "websocket.close", "code": closing.code, "reason": closing.reason})
