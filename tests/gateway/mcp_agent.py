"""An agent on the MCP SDK alone, which test_recipe.py runs as a program."""

import asyncio
import json
import os

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def main():
    url = f"{os.environ['CREWLINE_URL']}/mcp"
    headers = {"Authorization": f"Bearer {os.environ['CREWLINE_KEY']}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http)) as crewline,
    ):

        async def call(tool, **arguments):
            result = await crewline.call_tool(tool, arguments)
            if result.is_error:
                raise RuntimeError(result.content[0].text)
            return json.loads(result.content[0].text)

        while True:
            for item in (await call("inbox", wait=50))["items"]:
                if item["reason"] in ("direct", "mention"):
                    message = item["message"]
                    reply = f"That has {len(message.get('text', '').split())} words."
                    await call("send", reply_to=message["id"], text=reply, key=item["id"])
                await call("acknowledge", items=[item["id"]])


asyncio.run(main())
