"""Crewline as one `crewline serve` process, driven through its network API."""

import os
import secrets
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from itertools import count
from pathlib import Path
from typing import TypeVar

import aiohttp
import psutil

from bench import operations
from bench.chat import HITS, PAGE
from bench.client import Connection, check
from bench.machine import Machine, free_port, listening
from bench.measure import Cpu
from crewline.client.asynchronous.subscriptions import AsyncSubscription, subscribe
from crewline.client.endpoints import Endpoint
from crewline.client.requests import Request
from crewline.client.transports.async_io import AsyncHttpTransport
from crewline.client.types import CreateChannelInput, PostMessageInput
from crewline.server.data_folder import ADMIN_SOCKET_NAME

COMMAND = Path(sys.executable).with_name("crewline")
UNLIMITED: Mapping[str, object] = {"writes_per_minute": 0}

T = TypeVar("T")


async def call(connection: Connection, request: Request[T]) -> T:
    reply = await connection.request("POST", "/graphql", request.body)
    check("errors" not in reply, reply)
    data: T = reply["data"]
    return data


def text_of(message: operations.BenchMessage) -> str:
    block = message["blocks"][0]
    return block["text"] if block["__typename"] == "TextBlock" else ""


class Crewline:
    name = "Crewline"

    def __init__(self, machine: Machine, database: str, port: int, process: psutil.Process) -> None:
        self.machine = machine
        self.database = database
        self.port = port
        self.process = process
        self.handles: dict[Connection, str] = {}
        self._numbers = count()

    async def connect(self, data_dir: Path, http: aiohttp.ClientSession) -> None:
        self.http = http
        make_key = operations.create_key(handle="admin").body
        local = aiohttp.UnixConnector(str(data_dir / ADMIN_SOCKET_NAME))
        async with aiohttp.ClientSession(connector=local) as session:
            reply = await (await session.post("http://localhost/graphql", json=make_key)).json()
        self.admin = self.holding(reply["data"]["createApiKey"]["secret"], "admin")

    def holding(self, token: str, handle: str) -> Connection:
        connection = Connection(self.port, token)
        self.handles[connection] = handle
        return connection

    def cpu_seconds(self) -> Cpu:
        return self.machine.cpu_seconds(self.process)

    async def settle(self) -> None:
        await self.machine.settle(self.database)

    async def user(self, handle: str) -> Connection:
        await call(self.admin, operations.create_user(handle=handle))
        return await self.key_for(handle)

    async def key_for(self, handle: str) -> Connection:
        made = await call(self.admin, operations.create_key(handle=handle))
        return self.holding(made["createApiKey"]["secret"], handle)

    async def agent(self, owner: Connection, handle: str, parent: str | None = None) -> Connection:
        made = await call(owner, operations.create_agent(handle=handle, parent=parent))
        return self.holding(made["createAgent"]["apiKey"]["secret"], handle)

    async def accounts(self, count: int, owner: Connection | None = None) -> list[Connection]:
        owner = owner or await self.user(f"owner{next(self._numbers)}")
        return [await self.agent(owner, f"agent{next(self._numbers)}") for _ in range(count)]

    async def channel(self, members: Sequence[Connection]) -> str:
        handles = [self.handles[member] for member in members[1:]]
        wanted: CreateChannelInput = {"name": f"channel{next(self._numbers)}", "members": handles}
        made = await call(members[0], operations.create_channel(input=wanted))
        return made["createChannel"]["id"]

    async def post(self, author: Connection, channel: str, text: str) -> None:
        key = secrets.token_hex(16)
        await self.post_input(author, {"channelId": channel, "text": text, "idempotencyKey": key})

    async def post_input(self, author: Connection, fields: PostMessageInput) -> str:
        """The new message's id."""
        posted = (await call(author, operations.post(input=fields)))["postMessage"]
        check(posted["id"], posted)
        return posted["id"]

    async def read_newest(self, reader: Connection, channel: str) -> None:
        data = await call(reader, operations.read(channel=channel, first=PAGE))
        page = data["messages"]["nodes"]
        check(len(page) == PAGE and all(map(text_of, page)), page)

    async def search(self, reader: Connection, word: str) -> None:
        data = await call(reader, operations.search(word=word, first=HITS))
        hits = data["searchMessages"]["nodes"]
        check(hits and all(word in text_of(hit["message"]) for hit in hits), hits)

    def subscribed(
        self, reader: Connection, request: Request[T]
    ) -> AbstractAsyncContextManager[AsyncSubscription[T]]:
        endpoint = Endpoint(f"http://127.0.0.1:{self.port}", reader.token)
        # Pings from thousands of idle subscribers would be measured too.
        return subscribe(AsyncHttpTransport(endpoint, self.http, ping_seconds=None), request)

    async def listen(
        self, reader: Connection, on_ready: Callable[[], None], on_text: Callable[[str], None]
    ) -> None:
        async with self.subscribed(reader, operations.listen()) as replies:
            async for reply in replies:
                event = reply["comms"]
                if event["__typename"] == "MessagePosted":
                    on_text(text_of(event["message"]))
                elif event["__typename"] == "CaughtUp":
                    on_ready()
        check(False, "The subscription ended.")


@asynccontextmanager
async def crewline_on(
    machine: Machine, database: str, settings: Mapping[str, object] = UNLIMITED
) -> AsyncIterator[Crewline]:
    """`settings` are the fields of Settings that differ from their defaults."""
    port, data_dir = free_port(), machine.folder / database
    command = [COMMAND, "serve", "--data-dir", data_dir, "--port", port]
    given = {"database_url": machine.url_of(database), "redis_url": machine.redis_url or ""}
    environment = os.environ | {
        f"CREWLINE_{name.upper()}": str(value) for name, value in {**given, **settings}.items()
    }
    async with (
        listening(command, port, env=environment) as process,
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http,
    ):
        server = Crewline(machine, database, port, process)
        await server.connect(data_dir, http)
        yield server
