"""The door in front of the toy schema, on a real port."""

import asyncio
import socket
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext

import aiohttp
import pytest
import uvicorn
from starlette.applications import Starlette

from crewline.core.settings import Settings
from crewline.server.graphql.door import Door
from crewline.server.graphql.engine import Engine
from crewline.server.graphql.transports import transport_routes
from tests.graphql.toy import Context, World, schema


@pytest.fixture
def world():
    return World()


@pytest.fixture
async def http():
    async with aiohttp.ClientSession() as session:
        yield session


@asynccontextmanager
async def serving(world, settings):
    async def admit(token, scope):
        if world.outage:
            raise world.outage
        return Context(world, world.callers.get(token))

    app = Starlette(routes=transport_routes(Door(Engine(schema, settings), admit)))
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None))
    server.capture_signals = nullcontext
    with socket.create_server(("127.0.0.1", 0)) as listener:
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/graphql"
        finally:
            world.gate.set()
            # uvicorn's own stop sleeps for a fifth of a second.
            running.cancel()
            for each in getattr(server, "servers", ()):
                each.close()
            for connection in list(server.server_state.connections):
                connection.transport.abort()
            await asyncio.wait([running, *server.server_state.tasks])


@pytest.fixture
async def open_door(world):
    """Starts a server with these settings, and gives its URL."""
    async with AsyncExitStack() as stack:
        yield lambda **settings: stack.enter_async_context(serving(world, Settings(**settings)))


@pytest.fixture
async def url(open_door):
    return await open_door()
