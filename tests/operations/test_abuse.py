"""Each abuse is refused by a real server, under a memory cap, while another caller is served."""

import asyncio
import json
import socket
import sys
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from itertools import chain

import psutil
import pytest

from crewline.core.settings import Settings
from tests.operations.helpers import WHO, metrics
from tests.support.processes import ServerProcess
from tests.support.waiting import PATIENCE, eventually

MIB = 1024 * 1024
MEMORY_CAP = 100 * MIB  # above what the server held when the abuse began
LARGEST = Settings.model_fields["max_request_bytes"].default
POST = b"POST /graphql HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\n"
CHUNKED = POST + b"Transfer-Encoding: chunked\r\n\r\n"
UPGRADE = (
    b"GET /graphql HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
    b"Sec-WebSocket-Protocol: graphql-transport-ws\r\n"
)
CONTINUATION, TEXT, PING, FINAL = 0, 1, 9, 0x80


@asynccontextmanager
async def abused(cluster, folders, **limits):
    async with (
        cluster.migrated_database() as database,
        ServerProcess(folders.mktemp("abused"), database_url=database.url, **limits) as process,
    ):
        yield process
    assert '"level": "error"' not in process.stderr, process.stderr


@pytest.fixture(scope="module")
async def server(cluster, tmp_path_factory):
    limits = {"max_unfinished_bytes": 8 * MIB, "failures_per_ten_minutes": 2}
    async with abused(cluster, tmp_path_factory, **limits) as process:
        yield process


@pytest.fixture(scope="module")
async def ana(server):
    return await server.user("ana")


@pytest.fixture(autouse=True)
async def bystander(server, ana, request):
    process = psutil.Process(server.process.pid)
    channel = await ana.channel(f"c{abs(hash(request.node.name))}")
    memory, over = [process.memory_info().rss], asyncio.Event()

    async def keep_posting():
        while not over.is_set():
            await ana.post(channel, "still here")
            memory.append(process.memory_info().rss)
            await asyncio.sleep(0.02)

    posting = asyncio.create_task(keep_posting())
    yield
    over.set()
    await asyncio.wait_for(posting, PATIENCE)
    assert max(memory) - memory[0] < MEMORY_CAP


class Peer:
    """A bare socket, which reads only when told to."""

    def __init__(self, server):
        self.port = server.port
        self.loop = asyncio.get_running_loop()

    async def __aenter__(self):
        self.socket = socket.socket()
        self.socket.setblocking(False)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        await self.loop.sock_connect(self.socket, ("127.0.0.1", self.port))
        return self

    async def __aexit__(self, *_):
        self.socket.close()

    async def send(self, data, times=1):
        """False if the server cut it off."""
        with suppress(ConnectionError):
            async with asyncio.timeout(PATIENCE):
                for _ in range(times):
                    await self.loop.sock_sendall(self.socket, data)
                    await asyncio.sleep(0)
            return True
        return False

    async def read(self, until=None):
        """Without `until`, to the connection's end."""
        received = b""
        with suppress(ConnectionError):
            async with asyncio.timeout(PATIENCE):
                while not (until and until in received):
                    if not (chunk := await self.loop.sock_recv(self.socket, 65536)):
                        break
                    received += chunk
        return received

    async def upgrade(self, client=None):
        credential = f"Authorization: Bearer {client.token}\r\n".encode() if client else b""
        await self.send(UPGRADE + credential + b"\r\n")
        await self.read(until=b"\r\n\r\n")
        if client:
            await self.send(message(type="connection_init"))
            await self.read(until=b"connection_ack")


def frame(first_byte, payload=b"", size=None):
    """Masked with zeros."""
    size = len(payload) if size is None else size
    length = bytes([0x80 + size]) if size < 126 else b"\xff" + size.to_bytes(8)
    return bytes([first_byte]) + length + bytes(4) + payload


def message(**fields):
    return frame(FINAL | TEXT, json.dumps(fields).encode())


def close_code(received):
    assert received[:1] == b"\x88", received
    return int.from_bytes(received[2:4])


def sized(length):
    return POST + b"Content-Length: %d\r\n\r\n" % length


async def exchange(server, start):
    async with Peer(server) as peer:
        await peer.send(start)
        return await peer.read()


@pytest.mark.parametrize(
    ("start", "repeated", "status", "cause"),
    [
        (sized(10**10), b"x" * MIB, 413, b"larger than 2,097,152 bytes"),
        (CHUNKED, b"100000\r\n" + b"x" * MIB + b"\r\n", 413, b"larger than 2,097,152 bytes"),
        (POST + b"X: ", b"x" * MIB, 431, b"headers are larger"),
        (POST, b"X: x\r\n" * 170_000, 431, b"headers are larger"),
        (b"GET /", b"x" * MIB, 431, b"headers are larger"),
        (CHUNKED + b"0\r\n", b"X: x\r\n" * 170_000, 431, b"headers are larger"),
    ],
    ids=["body", "chunks", "header", "headers", "address", "trailers"],
)
async def test_a_huge_request(server, start, repeated, status, cause):
    async with Peer(server) as peer:
        await peer.send(start)
        await peer.send(repeated, 200)
        reply = await peer.read(until=b"}]}")
    assert reply.startswith(b"HTTP/1.1 %d " % status)
    assert cause in reply


async def test_many_large_messages_at_once(server, ana):
    async def first_refusal(start, client=None):
        """Of 80 peers that each send all but the last few bytes."""
        async with AsyncExitStack() as stack:
            peers = [await stack.enter_async_context(Peer(server)) for _ in range(80)]
            for peer in peers if client else ():
                await peer.upgrade(client)
            await asyncio.gather(*(peer.send(start) for peer in peers))
            await asyncio.gather(*(peer.send(b" " * (LARGEST // 8 - 1), 8) for peer in peers))
            reads = [asyncio.create_task(peer.read()) for peer in peers]
            ended, given_room = await asyncio.wait(reads, return_when=asyncio.FIRST_COMPLETED)
            for read in given_room:
                read.cancel()
            await asyncio.wait(reads)
        assert given_room
        return ended.pop().result()

    assert (await first_refusal(sized(LARGEST))).startswith(b"HTTP/1.1 503 ")
    assert close_code(await first_refusal(frame(FINAL | TEXT, size=LARGEST), ana)) == 1013

    async def room_again():
        reply = await ana.send(f"{{ viewer {{ {WHO} }} }}", padding="x" * MIB)
        # The server may not yet have seen the other connections close.
        codes = [error["extensions"]["code"] for error in reply.get("errors", ())]
        return codes != ["UNAVAILABLE"] and reply

    assert "data" in await eventually(room_again)


@pytest.mark.parametrize(
    ("start", "repeated"),
    [
        (frame(FINAL | TEXT, size=10**10), b"x" * MIB),
        (frame(TEXT), frame(CONTINUATION, b"x" * MIB)),
        (frame(TEXT), frame(CONTINUATION) * 10_000),
    ],
    ids=["frame", "fragments", "empty fragments"],
)
async def test_a_huge_websocket_message(server, ana, start, repeated):
    async with Peer(server) as peer:
        await peer.upgrade(ana)
        await peer.send(start)
        assert not await peer.send(repeated, 200)
        assert close_code(await peer.read()) == 1009


async def test_floods_whose_replies_are_never_read(server, ana):
    async with Peer(server) as peer:
        await peer.upgrade(ana)
        assert not await peer.send(frame(FINAL | PING, b"x" * 125) * 8000, 200)
    async with Peer(server) as peer:
        assert not await peer.send(b"GET /healthz HTTP/1.1\r\n\r\n" * 40_000, 200)
    assert (await metrics(server.admin))["crewline_cut_off_total flood"] >= 1


async def test_documents_that_are_deep_wide_or_bombs(server, ana):
    def many(count, template):
        return " ".join(template.format(n=n, next=n + 1) for n in range(count))

    link = "fragment F{n} on Account {{ a: owner {{ ...F{next} }} b: owner {{ ...F{next} }} }}"
    last = "fragment F13 on Account { id }"
    causes = {
        "{ viewer { account { " + "owner { " * 20 + "id" + " }" * 23: "15 fields deep",
        "{ a " * 2_000: "too deeply",
        "{ viewer { " + "tokenBalance " * 6_000 + "} }": "5000",
        f'{{ account(handle: "ana") {{ ...F0 }} }} {many(13, link)} {last}': "5,000 selections",
        "{" + many(400, "a{n}: viewer {{ tokenBalance }}") + "}": "cost",
    }
    for document, cause in causes.items():
        for reply in await asyncio.gather(*(server.client().send(document) for _ in range(3))):
            [error] = reply["errors"]
            assert error["extensions"]["code"] == "INVALID_ARGUMENT"
            assert cause in error["message"]


async def test_a_flood_of_sign_ins(server):
    document = 'mutation($h: String!) { signIn(handle: $h, password: "a guess") { token } }'

    async def guess_on(handle):
        return [await server.client().send(document, h=handle) for _ in range(8)]

    replies = chain(*await asyncio.gather(*(guess_on(f"u{n}") for n in range(25))))
    codes = [reply["errors"][0]["extensions"]["code"] for reply in replies]
    assert set(codes) == {"UNAUTHENTICATED", "RATE_LIMITED"}
    assert codes.count("UNAUTHENTICATED") <= 20


class TestTimeLimits:
    """On a server of their own, so that no other abuse has to outrun these short limits."""

    @pytest.fixture(scope="class")
    @classmethod
    async def server(cls, cluster, tmp_path_factory):
        limits = {"slow_client_seconds": 1, "socket_sign_in_seconds": 2}
        async with abused(cluster, tmp_path_factory, **limits) as process:
            yield process

    @pytest.fixture(scope="class")
    @classmethod
    async def ana(cls, server):
        return await server.user("ana")

    async def test_requests_and_sockets_that_never_finish(self, server):
        async def trickle():
            async with Peer(server) as peer:
                await peer.send(POST + b"X: ")
                for _ in range(PATIENCE * 20):
                    if not await peer.send(b"x"):
                        return await peer.read()
                    await asyncio.sleep(0.05)
            return None

        async def without_a_credential(*frames):
            async with Peer(server) as peer:
                await peer.upgrade()
                await peer.send(b"".join(frames))
                return close_code(b"\x88" + (await peer.read(until=b"\x88")).partition(b"\x88")[2])

        unsigned, anonymous, silent, second, *slow = await asyncio.gather(
            asyncio.gather(*(without_a_credential() for _ in range(100))),
            without_a_credential(message(type="connection_init")),
            exchange(server, b""),
            exchange(server, b"GET /healthz HTTP/1.1\r\n\r\n" + POST),
            trickle(),
            *(exchange(server, start) for start in [POST, sized(99) + b"{", CHUNKED] * 30),
        )
        assert (set(unsigned), anonymous, silent) == ({4408}, 4403, b"")
        assert second.startswith(b"HTTP/1.1 200 ")
        for reply in [second, *slow]:
            assert b"HTTP/1.1 408 " in reply
            assert b"did not arrive within 1 seconds" in reply

    async def test_a_long_wait_is_not_taken_for_a_slow_request(self, server):
        waiter = await server.user("waiter")
        assert await waiter.nodes("inbox", "id", waitSeconds=2) == []

    @pytest.mark.skipif(sys.platform != "linux", reason="needs TCP_USER_TIMEOUT")
    async def test_a_subscriber_that_never_reads_is_dropped(self, server, ana):
        channel = await ana.channel("firehose")
        document = "subscription { comms { ... on MessagePosted { message { text } } } }"

        async def has_listeners(count):
            return (await metrics(server.admin))["crewline_listeners"] == count

        async with Peer(server) as peer:
            await peer.upgrade(ana)
            for id in range(20):
                await peer.send(message(type="subscribe", id=str(id), payload={"query": document}))
            await eventually(lambda: has_listeners(20))
            for _ in range(50):
                await ana.post(channel, "x" * 4000)
            await eventually(lambda: has_listeners(0))
