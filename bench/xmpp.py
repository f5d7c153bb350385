"""An XMPP client as light as the JSON one: it cuts the stream at closing tags, and builds no tree.

That is enough for the few kinds of stanza that the benchmark's ejabberd sends.
"""

import asyncio
import re
from collections.abc import Callable
from typing import cast

from bench.client import WrongReply

_OPEN = (
    "<stream:stream to='localhost' version='1.0' xmlns='jabber:client'"
    " xmlns:stream='http://etherx.jabber.org/streams'>"
)
_SIGN_IN = "<auth xmlns='urn:ietf:params:xml:ns:xmpp-sasl' mechanism='ANONYMOUS'/>"
_BIND = "<iq type='set' id='bind'><bind xmlns='urn:ietf:params:xml:ns:xmpp-bind'/></iq>"
_STANZA_END = re.compile(rb"</(?:message|presence|iq|stream:features|failure)>|<success ")
_PATIENCE_SECONDS = 60


def body_of(stanza: bytes) -> bytes:
    """Still escaped, and empty when there is none."""
    return stanza.partition(b"<body>")[2].partition(b"</body>")[0]


class XmppConnection(asyncio.Protocol):
    """One request at a time. `on_stanza` also hears what nobody asked for."""

    def __init__(self) -> None:
        self.on_stanza: Callable[[bytes], None] | None = None
        self._unfinished = b""
        self._reply: asyncio.Future[bytes] | None = None

    async def sign_in(self, port: int) -> None:
        await asyncio.get_running_loop().create_connection(lambda: self, "127.0.0.1", port)
        async with asyncio.timeout(_PATIENCE_SECONDS):
            await self.request(_OPEN, until=b"ANONYMOUS")
            await self.request(_SIGN_IN, until=b"")  # a failure raises
            await self.request(_OPEN, until=b"xmpp-bind")
            await self.request(_BIND, until=b"<jid>")

    def request(self, stanza: str, until: bytes) -> "asyncio.Future[bytes]":
        """The first stanza that holds `until`."""
        self._until, self._reply = until, asyncio.get_running_loop().create_future()
        self._transport.write(stanza.encode())
        return self._reply

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        *stanzas, self._unfinished = _STANZA_END.split(self._unfinished + data)
        for stanza in stanzas:
            if self.on_stanza:
                self.on_stanza(stanza)
            if self._reply and not self._reply.done():
                if b"type='error'" in stanza or b"<failure" in stanza:
                    self._reply.set_exception(WrongReply(stanza))
                elif self._until in stanza:
                    self._reply.set_result(stanza)

    def connection_lost(self, error: Exception | None) -> None:
        if self._reply and not self._reply.done():
            self._reply.set_exception(error or ConnectionError(self._unfinished))
