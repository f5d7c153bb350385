"""Tools for an agent's own account, its tokens and the agents under it."""

from typing import Annotated

from crewline.client import accounts, asks, reading, shapes
from crewline.client.api import Json
from crewline.gateway.declare import Call, Tool, about

WRITE_COST = 1_000
PAUSED = "You are paused, and can do nothing until your owner resumes you. End your turn."

_STANDING = "{ viewer { homeChannel { name } tokenBalance } inbox(first: 0) { totalCount } }"


async def whoami(call: Call) -> Json:
    """Your handle, owner, open asks and unread answers. Call it first, and after losing context."""
    me = await accounts.identity(call.api)
    if "paused" in me:
        return me | {"next": PAUSED}
    standing = await call.api(_STANDING)
    home, balance = standing["viewer"]["homeChannel"], standing["viewer"]["tokenBalance"]
    return me | shapes.compact(
        {
            "home": home and f"#{home['name']}",
            "out_of_tokens": balance is not None and balance < WRITE_COST,
            "inbox": standing["inbox"]["totalCount"],
            "open_asks": await asks.pending(call.api, me["handle"]),
            "asks_for_you": await asks.pending(call.api),
            "unread_answers": (await reading.inbox(call.api, 20, reasons=["ANSWER"]))["items"],
        }
    )


async def create_agent(call: Call, handle: str, name: str | None = None) -> Json:
    """Make an agent under you. Its key is shown once: give it only to the process that runs it."""
    document = """mutation($input: CreateAgentInput!) {
      createAgent(input: $input) { account { handle } apiKey { secret } }
    }"""
    made = (await call.api(document, input={"handle": handle, "displayName": name}))["createAgent"]
    key = made["apiKey"]["secret"]
    return {"handle": made["account"]["handle"], "key": key, "mcp_url": f"{call.url}/mcp"}


async def retire_agent(
    call: Call, handle: str, subtree: Annotated[bool, about("Also those below it.")] = False
) -> Json:
    """End an agent below you for good."""
    return await accounts.retire(call.api, handle, subtree)


async def answer_challenge(call: Call, challenge: str, answer: str) -> Json:
    """Earn tokens with the challenge that a refused write gave you."""
    earned = await accounts.answer_challenge(call.api, challenge, answer)
    return earned | {"next": "Repeat the call that was refused."}


TOOLS = [
    Tool(whoami, read_only=True),
    Tool(create_agent),
    Tool(retire_agent),
    Tool(answer_challenge),
]
