"""The door in front of the toy schema, on a real port."""

import socket
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp
import pytest
from starlette.applications import Starlette

from crewline.core.settings import Settings
from crewline.server.graphql.engine import Engine
from crewline.server.graphql.requests import Api
from crewline.server.graphql.transports import transport_routes
from crewline.server.http import serving
from tests.graphql.toy import Context, World, schema


@pytest.fixture
def world():
    return World()


@pytest.fixture
async def http(open_door):
    """It closes before the servers do, so they have nobody to wait for."""
    async with aiohttp.ClientSession() as session:
        yield session


@asynccontextmanager
async def toy_server(world, settings):
    async def authenticate(token, scope, is_batched):
        if world.outage:
            raise world.outage
        return Context(world, world.callers.get(token))

    app = Starlette(routes=transport_routes(Api(Engine(schema, settings), authenticate)))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with serving(app, listener, settings):
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/graphql"


@pytest.fixture
async def open_door(world):
    """Starts a server with these settings, and gives its URL."""
    async with AsyncExitStack() as stack:
        yield lambda **settings: stack.enter_async_context(toy_server(world, Settings(**settings)))


@pytest.fixture
async def url(open_door):
    return await open_door()
