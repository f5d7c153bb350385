"""The tools on the MCP SDK's stateless streamable HTTP."""

import asyncio
import json
import time
from base64 import b64encode
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import mcp.types as types
import orjson
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from crewline.client.requests import Json
from crewline.client.retries import is_pause
from crewline.core.errors import Refusal, invalid
from crewline.gateway.attachments import IMAGES
from crewline.gateway.declare import Call, Tool
from crewline.gateway.tools import BAD_KEY, INSTRUCTIONS, TOOLS, explain

PROGRESS_SECONDS = 10
PAUSE_POLL_SECONDS = 0.5
# A call past the request limit is still read, up to this many times the limit. `send` attaches its
# text, and other calls are refused as a tool error: clients keep an HTTP error from the model.
OVERSIZE_FACTOR = 8
# Where Claude Code and Codex put the id that the model gave its call.
_CALL_ID_FIELDS = ("claudecode/toolUseId", "callId")

_Context = ServerRequestContext[Any, Request]


async def serve(call: Call, max_bytes: int, scope: Scope, receive: Receive, send: Send) -> None:
    most_read = max_bytes * OVERSIZE_FACTOR
    if int(Headers(scope=scope).get("content-length", 0)) > most_read:
        return await error_response(413, _too_large(most_read))(scope, receive, send)
    return await _handle(call, most_read, {**scope, "crewline.max_bytes": max_bytes}, receive, send)


async def _handle(call: Call, most_read: int, scope: Scope, receive: Receive, send: Send) -> None:
    # A stateless manager holds nothing, so each request gets its own, and no lifespan is needed.
    manager = StreamableHTTPSessionManager(_SERVER, stateless=True, max_request_body_size=most_read)
    async with manager.run():
        await manager.handle_request({**scope, "crewline.call": call}, receive, send)


def _too_large(max_bytes: int) -> str:
    return (
        f"The call is larger than {max_bytes:,} bytes, so nothing was done."
        " Send the part that matters, or attach the whole with `crewline send --file`."
    )


async def turn_away(call: Call, max_bytes: int, scope: Scope, receive: Receive, send: Send) -> None:
    """Replies 401, but to a tool call with a tool error: clients hide a 401 from the model."""
    opening = [await receive()]
    if b'"tools/call"' in opening[0].get("body", b""):

        async def from_the_start() -> Message:
            return opening.pop() if opening else await receive()

        return await _handle(call, max_bytes, scope, from_the_start, send)
    message = f"Send `Authorization: Bearer <API key>`. {BAD_KEY}"
    refusal = error_response(401, message)
    refusal.headers["WWW-Authenticate"] = 'Bearer realm="crewline"'
    return await refusal(scope, receive, send)


def error_response(status: int, message: str) -> JSONResponse:
    error = {"code": types.INVALID_REQUEST, "message": message}
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, status)


async def _list_tools(_: _Context, __: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=_LISTED)


async def _call_tool(
    context: _Context, params: types.CallToolRequestParams
) -> types.CallToolResult:
    if (tool := TOOLS.get(params.name)) is None:
        raise MCPError(types.INVALID_PARAMS, f"No such tool. There are: {', '.join(TOOLS)}.")
    assert context.request
    meta: Json = dict(context.meta or {})
    call_id = next((str(meta[name]) for name in _CALL_ID_FIELDS if meta.get(name)), None)
    call = replace(context.request.scope["crewline.call"], id=call_id)
    max_bytes = context.request.scope.get("crewline.max_bytes")
    try:
        if max_bytes and _size_of(params) > max_bytes:
            raise invalid(_too_large(max_bytes))
        reply, refused = await _run(context, tool, call, tool.read(params.arguments or {})), False
    except Refusal as refusal:
        reply, refused = await explain(call, tool, refusal), True
    pictures = [
        types.ImageContent(data=b64encode(one.content).decode(), mime_type=one.media_type)
        for one in reply.pop(IMAGES, ())
    ]
    # Only as text: a model that is given structured content too pays for both.
    content = types.TextContent(type="text", text=orjson.dumps(reply).decode())
    return types.CallToolResult(content=[content, *pictures], is_error=refused)


def _size_of(params: types.CallToolRequestParams) -> int:
    """Without the text of `send`, which is attached if it is long."""
    arguments = (params.arguments or {}) | ({"text": ""} if params.name == "send" else {})
    return len(json.dumps(arguments, ensure_ascii=False).encode(errors="replace"))


async def _run(context: _Context, tool: Tool, call: Call, arguments: Json) -> Json:
    """Runs the tool in its own task: anyio cancels at every await, and would break its cleanup."""
    work = asyncio.ensure_future(_outlasting_a_pause(tool, call, arguments))
    started, total = time.monotonic(), arguments.get("wait")
    try:
        while not work.done():
            if total:
                waited = round(time.monotonic() - started)
                await context.session.report_progress(waited, total, "Waiting")
            await asyncio.wait([work], timeout=PROGRESS_SECONDS)
        return work.result()
    finally:
        work.cancel()


async def _outlasting_a_pause(tool: Tool, call: Call, arguments: Json) -> Json:
    """A tool that waits is refused for a pause only once its time is up."""
    deadline = time.monotonic() + arguments.get("wait", 0)
    while True:
        try:
            return await tool.function(call, **arguments)
        except Refusal as refusal:
            if not is_pause(refusal) or (left := round(deadline - time.monotonic())) <= 0:
                raise
        arguments = arguments | {"wait": left}
        await asyncio.sleep(PAUSE_POLL_SECONDS)


def _annotations(tool: Tool) -> types.ToolAnnotations:
    """Left out, they would mean that a tool destroys things, and acts outside this server."""
    if tool.read_only:
        return types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
    return types.ToolAnnotations(destructive_hint=tool.destructive, open_world_hint=False)


_LISTED = [
    types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema,
        annotations=_annotations(tool),
    )
    for tool in TOOLS.values()
]
_SERVER: Server[Any] = Server(
    "crewline",
    version=version("crewline"),
    instructions=INSTRUCTIONS,
    on_list_tools=_list_tools,
    on_call_tool=_call_tool,
)
