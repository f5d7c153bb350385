"""The GraphQL API over HTTP. It is on http.client, which loads in a fraction of httpx's time."""

import http.client
import json
import socket
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast
from urllib.parse import urlsplit

from crewline.client.api import Api, Json, data_of
from crewline.core.errors import Code, Refusal, invalid, unauthenticated
from crewline.core.names import clean_handle
from crewline.server.socket_paths import connectable

P = ParamSpec("P")
T = TypeVar("T")

PATIENCE_SECONDS = 30  # beyond any wait that the request asks for


@dataclass(frozen=True)
class Connection:
    url: str  # the server's address, as links and set-ups give it
    key: str | None = field(default=None, repr=False)
    socket_path: Path | None = None  # with this, requests go to admin.sock
    path: str = "/graphql"

    def call(self, document: str, /, **variables: Any) -> Json:
        """The reply's data. Raises Refusal, as UNAVAILABLE when no reply came."""
        body = {"query": document, "variables": variables}
        reply = self.request(self.path, body, variables.get("wait", 0))
        try:
            return data_of(reply)
        except Refusal as refusal:
            raise self.explained(refusal) from None

    def run(
        self,
        step: Callable[Concatenate[Api, P], Coroutine[Any, Any, T]],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        """Runs a function of `crewline.client`. Calls block, so it needs no event loop."""

        async def api(document: str, /, **variables: Any) -> Json:
            return self.call(document, **variables)

        try:
            step(api, *args, **kwargs).send(None)
        except StopIteration as finished:
            return cast(T, finished.value)
        raise RuntimeError(f"{step.__name__} awaited something other than the API.")

    def as_owner_of(self, handle: str) -> "Connection":
        """On the local socket, acts as this user or this agent's owner. Elsewhere, as before."""
        if self.socket_path is None:
            return self
        return replace(self, path=f"/owner-of/{clean_handle(handle)}/graphql")

    def explained(self, refusal: Refusal) -> Refusal:
        if refusal.code is Code.UNAUTHENTICATED and self.key:
            return unauthenticated(
                f"{self.url} does not accept this credential: it is mistyped, revoked or expired,"
                " or its agent is retired. Set CREWLINE_KEY to a valid key, or unset it and run"
                " `crewline login`."
            )
        return refusal

    def request(self, path: str, body: Json | None = None, wait: float = 0) -> Json:
        """Posts the body, or without one gets the path."""
        status, media_type, content = self.exchange(path, body, wait)
        if "json" in media_type:
            reply: Json = json.loads(content)
            if body is None or "data" in reply or "errors" in reply:
                return reply
        # A proxy answers like this while the server behind it restarts.
        code = Code.UNAVAILABLE if status >= 500 else Code.INVALID_ARGUMENT
        raise Refusal(
            code, f"{self.url} answered {status}, and not as Crewline does. Check the address."
        )

    def exchange(
        self, path: str, body: Json | None, wait: float = 0, accept: str = "*/*"
    ) -> tuple[int, str, bytes]:
        """The status, media type and content of one request."""
        headers = {"Content-Type": "application/json", "Accept": f"application/json, {accept}"}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        method, payload = ("POST", _encoded(body)) if body else ("GET", None)
        link, prefix = self._link(PATIENCE_SECONDS + wait)
        try:
            link.request(method, prefix + path, payload, headers)
            response = link.getresponse()
            return response.status, response.getheader("Content-Type", ""), response.read()
        except (OSError, http.client.HTTPException) as error:
            raise self.unreachable(error) from None
        finally:
            link.close()

    def unreachable(self, error: Exception) -> Refusal:
        reason = getattr(error, "strerror", None) or error
        return Refusal(
            Code.UNAVAILABLE,
            f"Cannot reach {self.socket_path or self.url}: {reason}. Is `crewline serve` running?",
        )

    def _link(self, timeout: float) -> tuple[http.client.HTTPConnection, str]:
        if self.socket_path:
            return _UnixLink(self.socket_path, timeout), ""
        parts = urlsplit(self.url)
        secure = parts.scheme == "https"
        kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        return kind(parts.netloc, timeout=timeout), parts.path


def _encoded(body: Json) -> bytes:
    try:
        return json.dumps(body, ensure_ascii=False).encode()
    except UnicodeEncodeError:  # Python keeps an argument's stray bytes as lone surrogates
        raise invalid("An argument is not UTF-8 text, so nothing was sent.") from None


class _UnixLink(http.client.HTTPConnection):
    def __init__(self, socket_path: Path, timeout: float) -> None:
        super().__init__("localhost", timeout=timeout)
        self.socket_path = socket_path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        with connectable(self.socket_path) as path:
            self.sock.connect(str(path))
