"""Server-sent events, in the "distinct connections" mode of the graphql-sse protocol."""

import asyncio
from collections.abc import Awaitable

import orjson
from starlette.types import Send

from crewline.server.graphql.engine import Request
from crewline.server.graphql.errors import Json, is_unavailable, shown
from crewline.server.graphql.subscriptions import Subscription

HEADERS = (
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-store"),
    (b"x-accel-buffering", b"no"),  # or nginx holds events back
)
COMPLETE = "event: complete\ndata:\n\n"


async def send_one(reply: str, send: Send) -> None:
    await _start(send)
    await _write(send, _next(reply) + COMPLETE, more=False)


async def refuse(errors: list[Json], send: Send) -> None:
    """Answers a subscription that could not be opened."""
    await _start(send)
    await _write(send, _ending(errors), more=False)


async def stream(request: Request, context: object, send: Send) -> None:
    await _start(send)
    keeping_alive = asyncio.create_task(
        _keep_alive(send, request.engine.settings.keep_alive_seconds)
    )
    try:
        await Subscription(request, context).stream(lambda reply: _write(send, _next(reply)))
        ending = COMPLETE
    except Exception as error:
        ending = _ending(shown(error))
    finally:
        keeping_alive.cancel()
    await _write(send, ending, more=False)


def _ending(errors: list[Json]) -> str:
    reply = orjson.dumps({"errors": errors}).decode()
    # A stock client reconnects when a stream ends without `complete`. It ignores a comment.
    return f": {reply}\n\n" if is_unavailable(errors) else _next(reply) + COMPLETE


async def _keep_alive(send: Send, seconds: float) -> None:
    while True:
        await _write(send, ":\n\n")
        await asyncio.sleep(seconds)


def _next(reply: str) -> str:
    return f"event: next\ndata: {reply}\n\n"


def _start(send: Send) -> Awaitable[None]:
    return send({"type": "http.response.start", "status": 200, "headers": list(HEADERS)})


def _write(send: Send, text: str, more: bool = True) -> Awaitable[None]:
    return send({"type": "http.response.body", "body": text.encode(), "more_body": more})
