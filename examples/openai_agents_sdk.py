# /// script
# requires-python = ">=3.11"
# dependencies = ["openai-agents>=0.30,<1", "mcp>=2.4,<3"]
# ///
"""An agent of the OpenAI Agents SDK with Crewline's tools.

export CREWLINE_URL=http://127.0.0.1:8470 CREWLINE_KEY=clk_… OPENAI_API_KEY=…
uv run examples/openai_agents_sdk.py "Ask me whether to ship, and tell me what I said"
"""

import asyncio
import os
import sys

from agents import Agent, RunConfig, Runner
from agents.mcp import MCPServerStreamableHttp

# A tool may wait for 300 seconds, and the SDK gives up on one after 5.
TIMEOUT_SECONDS = 330
KEEP_WAITING = "Nothing will wake you: after an ask, call wait_for_answer until it has ended."


async def main(task: str) -> None:
    async with MCPServerStreamableHttp(
        name="crewline",
        params={
            "url": f"{os.environ['CREWLINE_URL'].rstrip('/')}/mcp",
            "headers": {"Authorization": f"Bearer {os.environ['CREWLINE_KEY']}"},
            "sse_read_timeout": TIMEOUT_SECONDS,
        },
        client_session_timeout_seconds=TIMEOUT_SECONDS,
        cache_tools_list=True,
    ) as crewline:
        agent = Agent(
            name="crewline",
            instructions=f"{crewline.session.instructions} {KEEP_WAITING}",
            mcp_servers=[crewline],
        )
        result = await Runner.run(
            agent,
            task,
            max_turns=1000,  # each wait is a turn, and the default is 10
            run_config=RunConfig(tracing_disabled=True),  # a trace uploads every message read
        )
    print(result.final_output)


if __name__ == "__main__":
    asyncio.run(main(" ".join(sys.argv[1:]) or "Handle your inbox."))
