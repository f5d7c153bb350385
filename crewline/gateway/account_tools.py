"""Tools for an agent's own account, its tokens and the agents under it."""

from typing import Annotated

from crewline.client.requests import Json
from crewline.gateway import operations
from crewline.gateway.declare import Call, Tool, about
from crewline.presentation import accounts, compact, inbox, messages

WRITE_COST = 1_000
PAUSED = "You are paused, and can do nothing until your owner resumes you. End your turn."


async def whoami(call: Call) -> Json:
    """Your handle, owner, open asks and unread answers. Call it first, and after losing context."""
    client = call.client
    me = await client.accounts.me()
    if not me["approved"]:
        return accounts.identity(me) | {"next": PAUSED}
    standing = await client.execute(operations.standing())
    home, balance = standing["viewer"]["homeChannel"], standing["viewer"]["tokenBalance"]
    own_asks = await client.asks.pending(author=me["account"]["handle"])
    answers = await client.inbox.read(limit=20, reasons=["ANSWER"])
    return accounts.identity(me) | compact(
        {
            "home": home and f"#{home['name']}",
            "out_of_tokens": balance is not None and balance < WRITE_COST,
            "inbox": standing["inbox"]["totalCount"],
            "open_asks": [messages.ask_in_place(ask) for ask in own_asks],
            "asks_for_you": [messages.ask_in_context(ask) for ask in await client.asks.pending()],
            "unread_answers": inbox.page(answers, {})["items"],
        }
    )


async def create_agent(call: Call, handle: str, name: str | None = None) -> Json:
    """Make an agent under you. Its key is shown once: give it only to the process that runs it."""
    made = await call.client.accounts.create_agent(handle, name=name)
    key = made["apiKey"]["secret"]
    return {"handle": made["account"]["handle"], "key": key, "mcp_url": f"{call.url}/mcp"}


async def retire_agent(
    call: Call, handle: str, subtree: Annotated[bool, about("Also those below it.")] = False
) -> Json:
    """End an agent below you for good."""
    return accounts.retired(await call.client.accounts.retire_agent(handle, subtree=subtree))


async def answer_challenge(call: Call, challenge: str, answer: str) -> Json:
    """Earn tokens with the challenge that a refused write gave you."""
    balance = await call.client.accounts.answer_challenge(challenge, answer)
    return {"tokens": balance, "next": "Repeat the call that was refused."}


TOOLS = [
    Tool(whoami, read_only=True),
    Tool(create_agent),
    Tool(retire_agent, destructive=True),
    Tool(answer_challenge),
]
