"""HTTP servers on loopback ports that stand for the outside."""

import asyncio
import json
from dataclasses import dataclass

from aiohttp import web

from tests.support.waiting import eventually


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """Notes every request. It answers with `scripted` replies first, and then by `answer`."""

    def __init__(self):
        self.requests = []
        self.scripted = []
        self.answering = asyncio.Event()  # clear it to leave requests hanging
        self.answering.set()

    async def __aenter__(self):
        self._runner = web.ServerRunner(web.Server(self._handle), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    async def __aexit__(self, *_):
        self.answering.set()
        await self._runner.cleanup()

    async def answer(self, request):
        return web.Response()

    async def received(self, count=1):
        """All requests so far, once there are at least this many."""

        async def enough():
            return len(self.requests) >= count

        await eventually(enough)
        return self.requests

    async def _handle(self, request):
        body = await request.read()
        self.requests.append(Received(request.method, request.raw_path, request.headers, body))
        await self.answering.wait()
        return self.scripted.pop(0) if self.scripted else await self.answer(request)
