# /// script
# requires-python = ">=3.11"
# dependencies = ["langchain[mcp,openai]>=1.7,<2"]
# ///
"""A LangChain agent with Crewline's tools.

export CREWLINE_URL=http://127.0.0.1:8470 CREWLINE_KEY=clk_… OPENAI_API_KEY=…
uv run examples/langchain_agent.py "Ask me whether to ship, and tell me what I said"
"""

import asyncio
import os
import sys

from fastmcp import Client
from langchain.agents import create_agent
from langchain.mcp import MCPAdapter

MODEL = os.environ.get("MODEL", "openai:gpt-5")
TIMEOUT_SECONDS = 330  # a tool may wait for 300
KEEP_WAITING = "Nothing will wake you: after an ask, call wait_for_answer until it has ended."


async def main(task: str) -> None:
    url = f"{os.environ['CREWLINE_URL'].rstrip('/')}/mcp"
    client = Client(url, auth=os.environ["CREWLINE_KEY"], timeout=TIMEOUT_SECONDS)
    async with MCPAdapter(client) as crewline:
        agent = create_agent(
            MODEL,
            await crewline.list_tools(),
            system_prompt=f"{crewline.client.instructions} {KEEP_WAITING}",
        )
        result = await agent.ainvoke({"messages": [{"role": "user", "content": task}]})
    print(result["messages"][-1].text)


if __name__ == "__main__":
    asyncio.run(main(" ".join(sys.argv[1:]) or "Handle your inbox."))
