"""uvicorn's protocols, with a bound on what one connection, and all together, can make it hold."""

import asyncio
import time
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import orjson
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import Frame, Opcode

from crewline.core.errors import Code
from crewline.server.counters import CONNECTIONS, CUT_OFF, counters
from crewline.store.rows import FILES_PATH

# An ASGI extension: `write_now(before, after, text)` sends a text frame if the peer keeps up.
WRITE_NOW = "crewline.write_now"
# Another, for downloads: `cut_short()` drops the connection in the middle of a reply.
CUT_SHORT = "crewline.cut_short"

MAX_HEADER_BYTES = 64 * 1024
MAX_PIPELINED = 100
MAX_FRAGMENTS = 4096
MAX_UNREAD_PONGS = 100
# A request up to this size is never turned away because of what others hold.
SMALL_BYTES = 64 * 1024
BUSY = "Too many large requests are arriving at once. Try again."


@dataclass(slots=True)
class Unfinished:
    """The bytes of bodies and websocket messages that have begun to arrive, and not ended."""

    limit: int
    total: int = 0


class _Guarded(asyncio.Protocol):
    def __init__(self, unfinished: Unfinished, **options: Any) -> None:
        super().__init__(**options)
        self._unfinished = unfinished
        self._held = 0

    def connection_lost(self, exc: Exception | None) -> None:
        self._hold(0)
        counters.row[CONNECTIONS] -= 1
        super().connection_lost(exc)

    def _hold(self, size: int) -> bool:
        """Notes how much this connection now holds. False if there is no room for that."""
        unfinished = self._unfinished
        unfinished.total += size - self._held
        self._held = size
        if size <= SMALL_BYTES or unfinished.total <= unfinished.limit:
            return True
        self._hold(0)  # at once, or all the others that are read in this turn would be refused too
        return False


class _HeadWithBody:
    """A request's transport, which sends the reply's head and body in one system call."""

    __slots__ = ("_cycle", "_head", "_transport")

    def __init__(self, cycle: Any) -> None:
        self._cycle = cycle
        self._transport = cycle.transport
        self._head: bytes | None = None

    def write(self, data: bytes) -> None:
        cycle = self._cycle
        if self._head is None and cycle.response_started and cycle.expected_content_length:
            self._head = data
            return
        if cycle.response_started:
            cycle.transport = self._transport  # which also breaks the reference cycle
        self._transport.write(self._head + data if self._head else data)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class HttpConnection(_Guarded, HttpToolsProtocol):
    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        counters.add(CONNECTIONS)  # an upgraded connection is counted off by WebSocketConnection
        self._awaited_since: float | None = time.monotonic()
        self._last_whole: object = None
        self._header_bytes = 0  # or those of trailers: all that came since the last progress
        self._uploaded = 0  # since `_awaited_since` was last moved up

    def data_received(self, data: bytes) -> None:
        if self._awaited_since is None:
            self._awaited_since = time.monotonic()
        self._header_bytes += len(data)
        super().data_received(data)
        if self._header_bytes > MAX_HEADER_BYTES:
            self._refuse("headers", 431, f"The headers are larger than {MAX_HEADER_BYTES:,} bytes.")

    def on_headers_complete(self) -> None:
        self._header_bytes = 0
        if len(self.pipeline) < MAX_PIPELINED:
            super().on_headers_complete()
        else:
            self._refuse("flood", 429, "Too many requests were sent without awaiting a reply.")

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        # The rest of a body that was refused is thrown away.
        if self.cycle is None or self.cycle.response_complete or self.transport.is_closing():
            self._hold(0)
        elif self.scope["path"] == FILES_PATH:
            self._note_uploaded(len(body))
            super().on_body(body)
        elif self._hold(self._held + len(body)):
            super().on_body(body)
        else:
            self._refuse("busy", 503, BUSY)

    def _note_uploaded(self, size: int) -> None:
        """An upload is not held in memory, and may take any time for as long as it keeps coming."""
        self._uploaded += size
        if self._uploaded >= SMALL_BYTES:
            self._awaited_since, self._uploaded = time.monotonic(), 0

    def on_message_complete(self) -> None:
        self._awaited_since, self._last_whole = None, self.scope
        self._hold(0)
        super().on_message_complete()

    def end_if_slower_than(self, seconds: float) -> None:
        """Called now and then, which spares every request a timer."""
        if self._awaited_since is None and self.scope is not self._last_whole:
            self._awaited_since = time.monotonic()  # it began in the same read as the last ended
        since = self._awaited_since
        if since is None or self.pipeline or time.monotonic() - since < seconds:
            return
        if self.scope is None:  # opened ahead of need, as browsers and proxies do
            self.transport.close()
        else:
            self._refuse("slow", 408, f"The request did not arrive within {seconds:g} seconds.")

    def _refuse(self, reason: str, status: int, message: str) -> None:
        if self.transport.is_closing():
            return
        counters.add(CUT_OFF[reason])
        cycle = self.cycle
        answered = cycle and cycle.response_started and cycle.more_body
        # A reply now would be taken for that of an earlier request, or land inside it.
        out_of_turn = self.pipeline or (cycle and not (cycle.more_body or cycle.response_complete))
        if not (answered or out_of_turn):
            code = Code.UNAVAILABLE if status == 503 else Code.INVALID_ARGUMENT
            body = orjson.dumps({"errors": [{"message": message, "extensions": {"code": code}}]})
            headers = b"content-type: application/json\r\nconnection: close\r\ncontent-length: %d"
            self.transport.write(STATUS_LINE[status] + headers % len(body) + b"\r\n\r\n" + body)
        self.transport.close()

    def _start_asgi_task(self, cycle: Any, app: Any) -> None:
        self._running = cycle
        if cycle.scope["method"] == "POST":
            cycle.transport = _HeadWithBody(cycle)
        else:
            cycle.scope["extensions"] = {CUT_SHORT: self._cut_short}
        super()._start_asgi_task(cycle, app)

    def _cut_short(self) -> None:
        self._running.disconnected = True  # or uvicorn would log the unfinished reply as our fault
        self.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        # uvicorn tells only the last of several pipelined requests, and the first would wait on.
        if self.pipeline:
            self._running.disconnected = True
            self._running.message_event.set()
        super().connection_lost(exc)


class WebSocketConnection(_Guarded, WebSocketsSansIOProtocol):
    _unread_pongs = 0
    _unsent = b""

    async def run_asgi(self) -> None:
        self.scope["extensions"][WRITE_NOW] = self._write_now  # type: ignore[assignment]
        await super().run_asgi()

    def _write_now(self, before: str, after: str, text: str) -> bool:
        if self.close_sent or not self.writable.is_set() or len(self._unsent) > SMALL_BYTES:
            return False
        if not self._unsent:
            if not _with_unsent:
                self.loop.call_soon(_flush_all)
            _with_unsent.append(self)
        self._unsent += _text_frame(before, text, after)
        return True

    def flush(self) -> None:
        """The frames of one turn of the event loop share a system call."""
        if self._unsent and not (self.close_sent or self.transport.is_closing()):
            self.transport.write(self._unsent)
        self._unsent = b""

    async def send(self, message: Any) -> None:
        self.flush()
        await super().send(message)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if len(self.frames) > MAX_FRAGMENTS:
            self._refuse("flood", 1009, f"A message may have {MAX_FRAGMENTS:,} fragments.")
        elif not self._hold(len(self.conn.reader.buffer) + sum(map(len, self.frames))):
            self._refuse("busy", 1013, BUSY)

    def handle_ping(self) -> None:
        """uvicorn queues a pong even for a peer that reads nothing."""
        self._unread_pongs = 0 if self.writable.is_set() else self._unread_pongs + 1
        if self._unread_pongs <= MAX_UNREAD_PONGS:
            super().handle_ping()
        elif not self.transport.is_closing():
            counters.add(CUT_OFF["flood"])
            self.transport.abort()

    def _refuse(self, reason: str, code: int, message: str) -> None:
        if not self.transport.is_closing():
            counters.add(CUT_OFF[reason])
            self.conn.fail(code, message)
            self.transport.write(b"".join(self.conn.data_to_send()))
            self.close_sent = True
            self.transport.close()


_with_unsent: list[WebSocketConnection] = []


def _flush_all() -> None:
    while _with_unsent:
        _with_unsent.pop().flush()


@lru_cache(maxsize=4)
def _text_frame(before: str, text: str, after: str) -> bytes:
    """A server's frames are not masked, so subscribers who get the same text share one."""
    return Frame(Opcode.TEXT, f"{before}{text}{after}".encode()).serialize(mask=False)
