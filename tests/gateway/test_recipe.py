import asyncio
import sys
from pathlib import Path

from tests.support.processes import environment
from tests.support.waiting import eventually

AGENT = Path(__file__).with_name("mcp_agent.py")


async def test_an_agent_on_the_mcp_sdk_replies(ana, scout):
    await ana.post(await scout.home(), "how many words")
    agent = await asyncio.create_subprocess_exec(
        sys.executable, AGENT, env=environment(url=scout.url, key=scout.token)
    )
    try:
        [item] = await eventually(lambda: ana.nodes("inbox", "message { text }"))
    finally:
        agent.kill()
        await agent.wait()
    assert item["message"]["text"] == "That has 3 words."
