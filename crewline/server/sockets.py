"""The listening sockets, bound before anything slow so that a taken port is reported at once."""

import errno
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crewline.core.errors import StartupError


def listen_on_tcp(host: str, port: int, unread_seconds: float) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        *_, address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError) as error:
        raise StartupError(
            f"The host {host!r} is not an address or a known name. Choose another with --host."
        ) from error
    try:
        listener = socket.create_server(
            address, family=family, dualstack_ipv6=host == "::" and socket.has_dualstack_ipv6()
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = f"Port {port} on {host} is taken. Choose another with --port."
        else:
            reason = os.strerror(error.errno or errno.EINVAL)
            message = f"Cannot listen on {host} port {port}: {reason}. Check --host and --port."
        raise StartupError(message) from error
    # Connections inherit this. asyncio sets it only on sockets that it has made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if sys.platform == "linux":
        # The kernel drops a peer that takes none of what is waiting for it.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(unread_seconds * 1000))
    return listener


@contextmanager
def listen_on_path(path: Path) -> Iterator[socket.socket]:
    """The caller holds the data folder's lock, so a socket already there is a leftover."""
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            path.unlink(missing_ok=True)
            listener.bind(str(path))
            path.chmod(0o600)
        except OSError as error:
            raise StartupError(
                f"Cannot make the socket {path}: {error.strerror}."
                " Choose another folder with --data-dir."
            ) from error
        listener.listen()
        try:
            yield listener
        finally:
            path.unlink(missing_ok=True)


def url_of(host: str, port: int) -> str:
    """Where this machine reaches a server that listens on the host."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
