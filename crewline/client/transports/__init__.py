"""The only code that is written twice: how to reach a server, sleep, and work in the background.

`sync_io` does it with urllib3, websockets and threads, and `async_io` with aiohttp and asyncio.
Their names match but for the prefix `Async`. This module holds what both say about a reply.
"""

import json
from contextlib import suppress
from urllib.parse import urlencode

from crewline.client.endpoints import Endpoint
from crewline.client.requests import Json, data_of
from crewline.client.retries import Unreachable
from crewline.client.uploads import Body
from crewline.core.errors import Code, Refusal, invalid

CONNECT_SECONDS = 10
REPLY_SECONDS = 30  # beyond any wait that the request asks for
UPLOAD_SECONDS = 600  # for the server to store what it has been sent
PING_SECONDS = 20
SUBPROTOCOL = "graphql-transport-ws"
JSON_HEADERS = {"Content-Type": "application/json", "Accept": "application/json"}

_BAD_CREDENTIAL = (
    "{url} does not accept this credential: it is mistyped, revoked or expired, or its agent is"
    " retired. Set CREWLINE_KEY to a valid key, or unset it and run `crewline login`."
)


def encoded(body: Json) -> bytes:
    try:
        return json.dumps(body, ensure_ascii=False).encode()
    except UnicodeEncodeError:  # Python keeps an argument's stray bytes as lone surrogates
        raise invalid("An argument is not UTF-8 text, so nothing was sent.") from None


def reply_timeout(body: Json) -> float:
    """By convention a document calls the variable of its `waitSeconds` argument `wait`."""
    return REPLY_SECONDS + float(body["variables"].get("wait") or 0)


def graphql_reply(endpoint: Endpoint, status: int, content: bytes) -> Json:
    """Raises Refusal if the response came from something other than Crewline."""
    try:
        reply = json.loads(content)
    except ValueError:
        reply = None
    if not isinstance(reply, dict) or not ("data" in reply or "errors" in reply):
        raise foreign_reply(endpoint, status)
    return reworded(endpoint, reply)


def upload_path(body: Body) -> str:
    return "/files?" + urlencode({"name": body.name}, errors="replace")


def upload_headers(body: Body) -> dict[str, str]:
    return {"Content-Type": "application/octet-stream", "Content-Length": str(body.size)}


def upload_reply(endpoint: Endpoint, status: int, content: bytes) -> Json:
    with suppress(ValueError):
        if status == 200 and isinstance(reply := json.loads(content), dict) and "id" in reply:
            return reply
    raise _refusal(endpoint, status, content)


def range_header(start: int, end: int) -> dict[str, str]:
    return {"Range": f"bytes={start}-{end - 1}"}


def range_reply(endpoint: Endpoint, status: int, content: bytes) -> bytes:
    if status != 206:
        raise _refusal(endpoint, status, content)
    return content


def _refusal(endpoint: Endpoint, status: int, content: bytes) -> Refusal:
    try:
        data_of(graphql_reply(endpoint, status, content))
    except Refusal as refusal:
        return refusal
    return foreign_reply(endpoint, status)


def reworded(endpoint: Endpoint, reply: Json) -> Json:
    """The server asks for an Authorization header, which is no help to one who has sent it."""
    for error in reply.get("errors", ()):
        if endpoint.key and error.get("extensions", {}).get("code") == Code.UNAUTHENTICATED:
            error["message"] = _BAD_CREDENTIAL.format(url=endpoint.url)
    return reply


def foreign_reply(endpoint: Endpoint, status: int) -> Refusal:
    if status == 413:
        return invalid(f"A proxy in front of {endpoint.url} refuses a request of this size.")
    # A proxy answers with 502 or the like while the server behind it restarts.
    code = Code.UNAVAILABLE if status >= 500 else Code.INVALID_ARGUMENT
    return Refusal(
        code, f"{endpoint.url} answered {status}, and not as Crewline does. Check the address."
    )


def unreachable(endpoint: Endpoint, error: BaseException, was_made: bool = True) -> Refusal:
    reason = getattr(error, "strerror", None) or str(error) or "no reply in time"
    message = f"Cannot reach {endpoint.url}: {reason}. Is `crewline serve` running?"
    return Unreachable(message, was_made)
