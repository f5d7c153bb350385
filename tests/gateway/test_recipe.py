import asyncio
import re
import sys
from pathlib import Path

from tests.support.processes import environment
from tests.support.waiting import eventually

MANUAL = Path(__file__).parents[2] / "docs" / "agents.md"


async def test_the_manuals_python_agent_replies(ana, scout):
    [program] = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    await ana.post(await scout.home(), "how many words")
    agent = await asyncio.create_subprocess_exec(
        sys.executable, "-c", program, env=environment(url=scout.url, key=scout.token)
    )
    try:
        [item] = await eventually(lambda: ana.nodes("inbox", "message { text }"))
    finally:
        agent.kill()
        await agent.wait()
    assert item["message"]["text"] == "That has 3 words."
