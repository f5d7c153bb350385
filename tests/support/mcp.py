"""The MCP tools, called over HTTP by the SDK's own client."""

import json
import ssl
from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.clients import Refused

NO_HANDSHAKE = "2026-07-28"
# Loading the system's certificates for each client would take longer than its call.
_HTTP = {"timeout": 60, "trust_env": False, "verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)}


@asynccontextmanager
async def connected(account, mode="auto", **headers):
    async with (
        httpx2.AsyncClient(headers=account.headers | headers, **_HTTP) as http,
        Client(streamable_http_client(f"{account.url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


def reply_of(result):
    """What the tool said. Raises Refused, whose `extensions` hold all of a refusal."""
    [content] = result.content
    reply = json.loads(content.text)
    if result.is_error:
        raise Refused(
            {"message": reply["message"], "extensions": {"code": reply["error"], **reply}}
        )
    return reply


async def use(account, tool, /, meta=None, **arguments):
    """One call, on a connection of its own."""
    async with connected(account, NO_HANDSHAKE) as client:
        result = await client.call_tool(tool, arguments, meta=meta)
    return reply_of(result)
