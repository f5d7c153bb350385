"""The Python client as commands use it: over HTTP with a credential, or on the local socket."""

import json
import socket
from pathlib import Path
from typing import Any, Self

from urllib3 import HTTPConnectionPool
from urllib3.connection import HTTPConnection

from crewline.cli.output import note
from crewline.client.endpoints import Endpoint
from crewline.client.synchronous.client import Client
from crewline.client.transports import CONNECT_SECONDS, foreign_reply
from crewline.client.transports.sync_io import HttpTransport
from crewline.core.errors import Refusal
from crewline.core.names import clean_handle

RESTART_SECONDS = 30


class CommandClient(Client):
    """A call fails at once when the server is away. Those of `patient` outlast a restart."""

    def __init__(self, url: str, key: str | None = None, local: "LocalTransport | None" = None):
        self.url = url  # the server's address, as links and set-ups give it
        self.key = key
        self.local = local
        self.http = local or HttpTransport(Endpoint(url, key))
        super().__init__(transport=self.http, retry_for=0, on_retry=_report_retry)

    @property
    def patient(self) -> Self:
        return self.retrying_for(RESTART_SECONDS)

    def as_owner_of(self, handle: str) -> "CommandClient":
        """On the local socket, acts as this user or this agent's owner. Otherwise unchanged."""
        if not self.local:
            return self
        path = f"/owner-of/{clean_handle(handle)}/graphql"
        return CommandClient(self.url, local=LocalTransport(self.local.socket_path, path))


class LocalTransport(HttpTransport):
    """Sends requests to admin.sock, where the caller is the bootstrap admin."""

    def __init__(self, socket_path: Path, path: str = "/graphql") -> None:
        self.socket_path = socket_path
        super().__init__(Endpoint(str(socket_path), path=path))

    def addresses(self) -> tuple[str, str]:
        """The server's public URL, and the one on which it listens."""
        status, content = self.fetch("/addresses")
        if status != 200:
            raise foreign_reply(self.endpoint, status)
        found = json.loads(content)
        return found["publicUrl"], found["url"]

    def _new_pool(self) -> HTTPConnectionPool:
        return _UnixPool("localhost", socket_path=self.socket_path)

    def _target(self, path: str) -> str:
        return path


class _UnixConnection(HTTPConnection):
    def __init__(self, *, socket_path: Path, **options: Any) -> None:
        super().__init__(**options)
        self._socket_path = socket_path

    def connect(self) -> None:
        from crewline.server.socket_paths import connectable

        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(CONNECT_SECONDS)
        with connectable(self._socket_path) as path:
            self.sock.connect(str(path))


class _UnixPool(HTTPConnectionPool):
    ConnectionCls = _UnixConnection


def _report_retry(refusal: Refusal) -> None:
    note(f"crewline: {refusal.message} Trying again.")
