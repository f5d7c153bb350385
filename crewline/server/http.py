"""uvicorn on a socket that is already bound, without its signal handlers and its slow stop."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

import uvicorn
from starlette.types import ASGIApp

from crewline.core.settings import Settings
from crewline.server.connections import HttpConnection, Unfinished, WebSocketConnection

GRACE_SECONDS = 5
# Longer than clients and proxies keep an idle connection, so that they never reuse a closing one.
KEEP_ALIVE_SECONDS = 120


@asynccontextmanager
async def serving(app: ASGIApp, listener: socket.socket, settings: Settings) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        http=HttpConnection,
        ws=WebSocketConnection,
        ws_max_size=settings.max_request_bytes,
        # It would compress each event once for every subscriber.
        ws_per_message_deflate=False,
        lifespan="on",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=settings.trusted_proxies,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
    )
    config.load()
    unfinished = Unfinished(max(settings.max_unfinished_bytes, 2 * settings.max_request_bytes))
    config.http_protocol_class = partial(HttpConnection, unfinished)  # type: ignore[assignment]
    config.ws_protocol_class = partial(WebSocketConnection, unfinished)  # type: ignore[assignment]
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    await server.startup([listener])
    chores = [
        asyncio.create_task(server.main_loop()),  # it keeps the Date header current
        asyncio.create_task(_end_slow_requests(server, settings.slow_client_seconds)),
    ]
    try:
        yield
    finally:
        for chore in chores:
            chore.cancel()
        await _drain(server)
        await server.lifespan.shutdown()


async def _end_slow_requests(server: uvicorn.Server, seconds: float) -> None:
    while True:
        await asyncio.sleep(seconds / 10)
        for connection in list(server.server_state.connections):
            if isinstance(connection, HttpConnection):
                connection.end_if_slower_than(seconds)


async def _drain(server: uvicorn.Server) -> None:
    """Lets the requests under way finish, and then cuts off whoever is left."""
    state = server.server_state
    for listening in server.servers:
        listening.close()
    with suppress(TimeoutError):
        async with asyncio.timeout(GRACE_SECONDS):
            while True:
                # Each turn also finds connections that were being accepted or upgraded.
                await asyncio.sleep(0.002)
                if not (state.connections or state.tasks):
                    return
                for connection in list(state.connections):
                    if not connection.transport.is_closing():
                        connection.shutdown()
    for connection in list(state.connections):
        connection.transport.abort()
    for task in state.tasks:
        task.cancel()
    await asyncio.gather(*state.tasks, return_exceptions=True)
