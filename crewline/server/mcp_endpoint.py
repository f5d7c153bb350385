"""`/mcp`: learns who is calling, and lends the gateway the GraphQL engine as that account."""

import asyncio
from collections.abc import AsyncIterator
from importlib import import_module
from typing import NoReturn

from starlette.datastructures import Headers
from starlette.types import Receive, Scope, Send

from crewline.client.requests import Json
from crewline.client.uploads import Body
from crewline.core.errors import Refusal
from crewline.resolvers.root import schema
from crewline.schema.context import Context
from crewline.schema.services import Services
from crewline.server.attachments import downloads, uploads
from crewline.server.graphql.engine import Engine
from crewline.server.graphql.origins import may_connect
from crewline.server.graphql.requests import bearer_token


class _InProcessTransport:
    """Carries the client's requests straight to the engine."""

    def __init__(self, engine: Engine, context: Context, token: str | None) -> None:
        self._engine = engine
        self._context = context
        self._token = token

    async def post(self, body: Json) -> Json:
        reply = await self._engine.execute(body["query"], body["variables"], self._context)
        is_paused = any(error["extensions"].get("paused") for error in reply.get("errors", ()))
        if is_paused and self._token:  # a wait tries again, and must see the resumption
            services = self._context.services
            self._context = Context(services, await services.identify(self._token), "mcp")
        return reply

    async def download(self, path: str, start: int, end: int) -> bytes:
        return await downloads.read(self._context, path.rpartition("/")[2], start, end)

    async def upload(self, body: Body) -> Json:
        async def pieces() -> AsyncIterator[bytes]:
            for piece in body.pieces():
                yield piece

        return await uploads.take(self._context, body.name, body.size, pieces())

    def websocket(self) -> NoReturn:
        raise NotImplementedError("No tool subscribes.")

    async def close(self) -> None:
        pass


class McpEndpoint:
    """Any Host is served, as behind a proxy: only the bearer grants anything."""

    def __init__(self, services: Services) -> None:
        self.services = services
        self.engine = Engine(schema, services.settings)
        self.loaded = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self.loaded:
            # The SDK takes most of a second to load, which neither a start nor /graphql waits for.
            await asyncio.to_thread(import_module, "crewline.gateway.transport")
            self.loaded = True
        from crewline.client.asynchronous.client import AsyncClient
        from crewline.gateway import transport
        from crewline.gateway.declare import Call

        services, settings = self.services, self.services.settings
        if not may_connect(scope, settings):
            refusal = transport.error_response(403, "This origin is not allowed.")
            return await refusal(scope, receive, send)
        token = bearer_token(Headers(scope=scope).get("authorization"))
        try:
            caller = await services.identify(token) if token else None
        except Refusal as outage:
            return await transport.error_response(503, outage.message)(scope, receive, send)
        in_process = _InProcessTransport(self.engine, Context(services, caller, "mcp"), token)
        client = AsyncClient(transport=in_process, retry_for=0, on_retry=lambda _: None)
        respond = transport.serve if caller else transport.turn_away
        call = Call(client, settings.public_url or "")
        return await respond(call, settings.max_request_bytes, scope, receive, send)
