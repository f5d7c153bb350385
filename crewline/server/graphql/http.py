"""GraphQL over HTTP, as plain ASGI: Strawberry's view costs more than a whole post should."""

import asyncio
import gzip
from collections.abc import Coroutine
from typing import Any

import orjson
from graphql import OperationType
from starlette.datastructures import QueryParams
from starlette.requests import ClientDisconnect
from starlette.responses import HTMLResponse
from starlette.types import Receive, Scope, Send

from crewline.core.errors import Code, Refusal
from crewline.server.graphql import graphiql, media, sse
from crewline.server.graphql.errors import Json, shown
from crewline.server.graphql.requests import (
    Api,
    Parameters,
    bearer_token,
    read_json,
    read_parameters,
)

Headers = dict[bytes, bytes]

STATUS_BY_CODE = {Code.UNAVAILABLE: 503, Code.INTERNAL: 500}
CONTENT_TYPES = {
    name: (b"content-type", f"{name}; charset=utf-8".encode())
    for name in (media.JSON, media.GRAPHQL_JSON)
}
NO_STORE = (b"cache-control", b"no-store")
# A smaller reply is sent sooner than it is packed. A browser may be on a phone's slow link.
GZIP_FROM_BYTES = 48 * 1024
GZIP_FOR_BROWSERS_FROM_BYTES = 8 * 1024


class HttpRefusal(Refusal):
    """The request is not GraphQL over HTTP at all."""

    def __init__(self, status: int, message: str, *headers: tuple[bytes, bytes]) -> None:
        super().__init__(Code.INVALID_ARGUMENT, message)
        self.status = status
        self.headers = headers


class HttpEndpoint:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._largest_body = api.engine.settings.max_request_bytes
        self._page = graphiql.page()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers: Headers = dict(scope["headers"])
        accepted = media.accepted(headers.get(b"accept", b""))
        if accepted.page and _asks_for_page(scope):
            page = HTMLResponse(self._page, headers={"x-frame-options": "DENY", "vary": "accept"})
            return await page(scope, receive, send)
        try:
            parameters = await self._read(scope, receive, headers)
            await self._answer(parameters, scope, receive, send, headers, accepted)
        except HttpRefusal as refusal:
            body = orjson.dumps({"errors": shown(refusal)})
            await _respond(send, refusal.status, accepted.reply, body, *refusal.headers)
        except ClientDisconnect:
            pass

    async def _answer(
        self,
        parameters: Parameters,
        scope: Scope,
        receive: Receive,
        send: Send,
        headers: Headers,
        accepted: media.Accepted,
    ) -> None:
        status, is_subscription = 200, False
        try:
            request = self._api.engine.prepare(*parameters)
            _check_kind(request.kind, scope["method"], accepted)
            is_subscription = request.kind is OperationType.SUBSCRIPTION
            token = bearer_token(headers.get(b"authorization", b"").decode("latin-1"))
            context = await self._api.authenticate(token, scope, request.plan.is_batched)
            if is_subscription:
                await while_connected(sse.stream(request, context, send), receive)
                return
            if request.plan.may_wait and request.kind is OperationType.QUERY:
                body = orjson.dumps(await while_connected(request.execute(context), receive))
            else:
                body = orjson.dumps(await request.execute(context))
        except (HttpRefusal, ClientDisconnect):
            raise
        except Exception as error:
            errors = shown(error)
            if is_subscription and accepted.reply == media.EVENT_STREAM:
                await sse.refuse(errors, send)
                return
            body = orjson.dumps({"errors": errors})
            # Under application/json, a client reads the errors only if the status is 200.
            if accepted.reply == media.GRAPHQL_JSON:
                status = STATUS_BY_CODE.get(errors[0]["extensions"]["code"], 400)
        if accepted.reply == media.EVENT_STREAM:
            await sse.send_one(body.decode(), send)
        elif _is_worth_packing(body, headers):
            packed = await asyncio.to_thread(gzip.compress, body, 1)
            await _respond(send, status, accepted.reply, packed, (b"content-encoding", b"gzip"))
        else:
            await _respond(send, status, accepted.reply, body)

    async def _read(self, scope: Scope, receive: Receive, headers: Headers) -> Parameters:
        try:
            if scope["method"] == "POST":
                # A page on another origin can send the other types without asking first.
                given_type = headers.get(b"content-type", b"").partition(b";")[0]
                if given_type.strip().lower() != b"application/json":
                    raise HttpRefusal(415, "Send the header `Content-Type: application/json`.")
                return read_parameters(read_json(await self._body(receive, headers), "The body"))
            if scope["method"] == "GET":
                return read_parameters(_query_string(scope))
        except HttpRefusal:
            raise
        except Refusal as refusal:
            raise HttpRefusal(400, refusal.message) from None
        raise HttpRefusal(405, "Use GET or POST.", (b"allow", b"GET, POST"))

    async def _body(self, receive: Receive, headers: Headers) -> bytes:
        self._require_fits(int(headers.get(b"content-length", 0)))
        size, chunks = 0, []
        while True:
            message = await receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            chunks.append(chunk := message.get("body", b""))
            size += len(chunk)
            self._require_fits(size)
            if not message.get("more_body"):
                return b"".join(chunks)

    def _require_fits(self, size: int) -> None:
        if size > self._largest_body:
            raise HttpRefusal(413, f"The request is larger than {self._largest_body:,} bytes.")


def _asks_for_page(scope: Scope) -> bool:
    return scope["method"] == "GET" and "query" not in QueryParams(scope["query_string"])


def _query_string(scope: Scope) -> Json:
    given: Json = dict(QueryParams(scope["query_string"]))
    for key in ("variables", "extensions"):
        given[key] = read_json(given.get(key) or "null", f"`{key}`")
    return given


def _check_kind(kind: OperationType, method: str, accepted: media.Accepted) -> None:
    if kind is OperationType.MUTATION and method != "POST":
        raise HttpRefusal(405, "Send a mutation with POST.", (b"allow", b"POST"))
    if kind is OperationType.SUBSCRIPTION:
        if not accepted.stream:
            raise HttpRefusal(406, f"Subscribe on a websocket, or accept {media.EVENT_STREAM}.")
    elif accepted.reply is None:
        raise HttpRefusal(406, f"Accept {media.GRAPHQL_JSON} or {media.JSON}.")


async def while_connected(work: Coroutine[Any, Any, Any], receive: Receive) -> Any:
    """The result of `work`, which is cancelled if the client goes away first."""
    working, gone = asyncio.create_task(work), asyncio.create_task(_disconnection(receive))
    try:
        await asyncio.wait((working, gone), return_when=asyncio.FIRST_COMPLETED)
    finally:
        gone.cancel()
        if working.cancel():
            await asyncio.wait((working,))
    if working.cancelled():
        raise ClientDisconnect
    return working.result()


async def _disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _respond(
    send: Send, status: int, media_type: str | None, body: bytes, *more: tuple[bytes, bytes]
) -> None:
    content_type = CONTENT_TYPES.get(media_type or media.JSON) or CONTENT_TYPES[media.JSON]
    headers = [content_type, (b"content-length", b"%d" % len(body)), NO_STORE, *more]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


def _is_worth_packing(body: bytes, headers: Headers) -> bool:
    least = GZIP_FOR_BROWSERS_FROM_BYTES if b"origin" in headers else GZIP_FROM_BYTES
    return len(body) > least and b"gzip" in headers.get(b"accept-encoding", b"")
