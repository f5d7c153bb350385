"""A loopback proxy that stands for a network: a slow one, or one that has lost its connections.

    async with Proxy.before(database.url) as proxy:
        await deployment.start(database_url=proxy.url)
        proxy.silence()

`python -m tests.support.proxy PORT TARGET_PORT DELAY` runs one in a process of its own.
"""

import asyncio
import selectors
import sys
from collections import deque

from sqlalchemy import make_url


class Proxy:
    """`target` is a port on this machine, a (host, port) pair, or the path of a Unix socket.

    `delay` is the seconds added to each round trip, and may be changed at any time.
    `round_trips` counts each time that a client speaks first, or again after a reply.
    """

    def __init__(self, target, delay=0.0, port=0):
        self.target = ("127.0.0.1", target) if isinstance(target, int) else target
        self.delay = delay
        self.port = port
        self.round_trips = 0
        self._links = set()

    @classmethod
    def before(cls, database_url, delay=0.0):
        """A proxy for PostgreSQL. Once it is entered, `url` leads to the database through it."""
        url = make_url(database_url)
        host, port = url.query.get("host", url.host), int(url.query.get("port", url.port or 5432))
        proxy = cls(f"{host}/.s.PGSQL.{port}" if host.startswith("/") else (host, port), delay)
        proxy._url = url.difference_update_query(["host", "port"])
        return proxy

    @property
    def url(self):
        return self._url.set(host="127.0.0.1", port=self.port).render_as_string(hide_password=False)

    def silence(self):
        """Neither end of an existing connection hears any more, even of a close. New ones work."""
        for link in self._links:
            link.silent = True

    async def __aenter__(self):
        self._server = await asyncio.get_running_loop().create_server(
            lambda: _Link(self).client, "127.0.0.1", self.port
        )
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for link in list(self._links):
            link.abort()


class _Link:
    """One client's connection, and the one to the target that goes with it."""

    def __init__(self, proxy):
        self.proxy = proxy
        self.silent = False
        self.client = _End(self._from_client)
        self.server = _End(self._from_server)
        self._awaits_reply = False
        self._replies = deque()
        self._connecting = asyncio.create_task(self._connect())
        proxy._links.add(self)

    async def _connect(self):
        loop, target = asyncio.get_running_loop(), self.proxy.target
        try:
            if isinstance(target, tuple):
                await loop.create_connection(lambda: self.server, *target)
            else:
                await loop.create_unix_connection(lambda: self.server, str(target))
        except OSError:
            self.server.connection_lost(None)

    def _from_client(self, data):
        if data and not self._awaits_reply and not self.silent:
            self._awaits_reply = True
            self.proxy.round_trips += 1
        self._pass_on(self.server, data)

    def _from_server(self, data):
        # The whole delay falls on the reply, which takes half the timers.
        self._replies.append(data)
        if self.proxy.delay:
            asyncio.get_running_loop().call_later(self.proxy.delay, self._release_reply)
        else:
            self._release_reply()

    def _release_reply(self):
        self._awaits_reply = False
        self._pass_on(self.client, self._replies.popleft())

    def _pass_on(self, end, data):
        if not self.silent:
            end.send(data)
        if self.client.closed and self.server.closed:
            self.proxy._links.discard(self)

    def abort(self):
        self._connecting.cancel()
        for end in (self.client, self.server):
            if end.transport:
                end.transport.abort()


class _End(asyncio.Protocol):
    """Empty bytes stand for a close, in both directions."""

    def __init__(self, on_data):
        self.transport = None
        self.closed = False
        self._on_data = on_data
        self._early = []

    def send(self, data):
        if self.transport is None:
            self._early.append(data)
        elif not data:
            self.transport.close()
        elif not self.transport.is_closing():
            self.transport.write(data)

    def connection_made(self, transport):
        self.transport = transport
        for data in self._early:
            self.send(data)

    def data_received(self, data):
        self._on_data(data)

    def connection_lost(self, error):
        self.closed = True
        self._on_data(b"")


async def _serve(port, target_port, delay):
    async with Proxy(int(target_port), float(delay), int(port)):
        await asyncio.Future()


if __name__ == "__main__":
    # select() times to the microsecond, where epoll rounds up to a millisecond.
    loop = asyncio.SelectorEventLoop(selectors.SelectSelector())
    loop.run_until_complete(_serve(*sys.argv[1:]))
