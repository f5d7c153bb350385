"""Crewline as one `crewline serve` process, driven through its network API."""

import os
import secrets
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path
from typing import Any

import aiohttp
import orjson
import psutil

from bench.chat import HITS, PAGE
from bench.client import Connection, check
from bench.machine import Machine, free_port, listening
from bench.measure import Cpu
from crewline.server.data_folder import ADMIN_SOCKET_NAME

COMMAND = Path(sys.executable).with_name("crewline")
UNLIMITED: Mapping[str, object] = {"writes_per_minute": 0}

MESSAGE = """
    id createdAt author { id handle displayName } topic { id name }
    blocks { __typename ... on TextBlock { text } }
"""
POST = "mutation($input: PostMessageInput!) { postMessage(input: $input) { id } }"
READ = f"""query($channel: ID!, $after: String) {{
    messages(channelId: $channel, first: {PAGE}, after: $after) {{
        nodes {{ {MESSAGE} }} pageInfo {{ hasNextPage endCursor }} }} }}"""
SEARCH = f"""query($word: String!) {{
    searchMessages(query: $word, first: {HITS}) {{
        nodes {{ highlights message {{ {MESSAGE} }} }} }} }}"""
LISTEN = f"""subscription($after: String) {{ comms(after: $after) {{
    __typename cursor ... on MessagePosted {{ message {{ channelId {MESSAGE} }} }} }} }}"""


async def call(connection: Connection, document: str, /, **variables: object) -> Any:
    """The value of the document's first root field."""
    body = {"query": document, "variables": variables}
    reply = await connection.request("POST", "/graphql", body)
    check("errors" not in reply, reply)
    return next(iter(reply["data"].values()))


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
        make_key = {"query": 'mutation { createApiKey(handle: "admin") { secret } }'}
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
        make = "mutation($h: String!) { createUser(input: {handle: $h}) { id } }"
        await call(self.admin, make, h=handle)
        return await self.key_for(handle)

    async def key_for(self, handle: str) -> Connection:
        make = "mutation($h: String!) { createApiKey(handle: $h) { secret } }"
        return self.holding((await call(self.admin, make, h=handle))["secret"], handle)

    async def agent(self, owner: Connection, handle: str, parent: str | None = None) -> Connection:
        make = """mutation($h: String!, $parent: String) {
            createAgent(input: {handle: $h, parent: $parent}) { apiKey { secret } }
            grantTokens(handle: $h) }"""
        made = await call(owner, make, h=handle, parent=parent)
        return self.holding(made["apiKey"]["secret"], handle)

    async def accounts(self, count: int, owner: Connection | None = None) -> list[Connection]:
        owner = owner or await self.user(f"owner{next(self._numbers)}")
        return [await self.agent(owner, f"agent{next(self._numbers)}") for _ in range(count)]

    async def channel(self, members: Sequence[Connection]) -> str:
        make = "mutation($input: CreateChannelInput!) { createChannel(input: $input) { id } }"
        handles = [self.handles[member] for member in members[1:]]
        wanted = {"name": f"channel{next(self._numbers)}", "members": handles}
        return str((await call(members[0], make, input=wanted))["id"])

    async def post(self, author: Connection, channel: str, text: str) -> None:
        key = secrets.token_hex(16)
        await self.post_input(author, channelId=channel, text=text, idempotencyKey=key)

    async def post_input(self, author: Connection, **fields: object) -> str:
        """Posts with these fields of PostMessageInput, and gives the message's id."""
        posted = await call(author, POST, input=fields)
        check(posted["id"], posted)
        return str(posted["id"])

    async def read_newest(self, reader: Connection, channel: str) -> None:
        page = (await call(reader, READ, channel=channel))["nodes"]
        check(len(page) == PAGE and all(message["blocks"][0]["text"] for message in page), page)

    async def search(self, reader: Connection, word: str) -> None:
        hits = (await call(reader, SEARCH, word=word))["nodes"]
        check(hits and all(word in hit["message"]["blocks"][0]["text"] for hit in hits), hits)

    @asynccontextmanager
    async def subscribed(
        self, reader: Connection, document: str = LISTEN, **variables: object
    ) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        async with self.http.ws_connect(
            f"ws://127.0.0.1:{self.port}/graphql",
            protocols=["graphql-transport-ws"],
            headers={"Authorization": f"Bearer {reader.token}"},
        ) as socket:
            await socket.send_json({"type": "connection_init"})
            await socket.receive()
            payload = {"query": document, "variables": variables}
            await socket.send_json({"type": "subscribe", "id": "1", "payload": payload})
            yield socket

    async def listen(
        self, reader: Connection, on_ready: Callable[[], None], on_text: Callable[[str], None]
    ) -> None:
        async with self.subscribed(reader) as socket:
            while True:
                event = await next_event(socket)
                if event["__typename"] == "MessagePosted":
                    on_text(event["message"]["blocks"][0]["text"])
                elif event["__typename"] == "CaughtUp":
                    on_ready()


async def next_event(socket: aiohttp.ClientWebSocketResponse) -> Any:
    return event_in((await socket.receive()).data)


def event_in(text: str) -> Any:
    frame = orjson.loads(text)
    check(frame["type"] == "next" and "errors" not in frame["payload"], frame)
    return frame["payload"]["data"]["comms"]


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
