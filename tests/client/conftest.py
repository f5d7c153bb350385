"""Each test of the client runs twice: on `Client`, in threads, and on `AsyncClient`."""

import asyncio
import inspect
from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from crewline import AsyncClient, Client
from tests.support.waiting import PATIENCE


async def call(method, *arguments, **options):
    """Calls a method of either client."""
    async with asyncio.timeout(PATIENCE):
        if inspect.iscoroutinefunction(method):
            return await method(*arguments, **options)
        return await asyncio.to_thread(method, *arguments, **options)


async def step(iterator):
    """The next item of either client's iterator."""

    async def advance():
        return await anext(iterator)

    return await (call(advance) if inspect.isasyncgen(iterator) else call(next, iterator))


async def stop(iterator):
    await (iterator.aclose() if inspect.isasyncgen(iterator) else call(iterator.close))


@asynccontextmanager
async def entered(manager):
    """Either client's context manager."""
    if hasattr(manager, "__aenter__"):
        async with manager as value:
            yield value
        return
    value = await call(manager.__enter__)
    try:
        yield value
    except Exception as error:
        await call(manager.__exit__, type(error), error, error.__traceback__)
        raise
    await call(manager.__exit__, None, None, None)


@pytest.fixture(params=[Client, AsyncClient])
async def client_of(request):
    """Makes a client for an account of the test. Its `retried` lists the refusals that it met."""
    made = []

    def make(account, url=None, **options):
        retried = []
        made.append(
            request.param(url or account.url, account.token, on_retry=retried.append, **options)
        )
        made[-1].retried = retried
        return made[-1]

    yield make
    for client in made:
        await call(client.close)


@pytest.fixture
async def crew(client_of, scout):
    return client_of(scout)


@pytest.fixture
async def lossy_proxy(server):
    """The address of a proxy that passes everything on, but loses every other reply to a write."""
    writes = 0

    async def forward(request):
        nonlocal writes
        body = await request.json()
        headers = {"Authorization": request.headers["Authorization"]}
        async with server.http.post(f"{server.url}/graphql", json=body, headers=headers) as reply:
            content = await reply.json()
        if body["query"].startswith("mutation") and (writes := writes + 1) % 2:
            request.transport.abort()
        return web.json_response(content)

    app = web.Application()
    app.router.add_post("/graphql", forward)
    async with TestServer(app) as proxy:
        yield str(proxy.make_url(""))
