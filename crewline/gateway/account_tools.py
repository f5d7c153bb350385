"""Tools for an agent's own account, its tokens and the agents under it."""

import shlex
from typing import Annotated

from crewline.client.asynchronous.client import AsyncClient
from crewline.client.requests import Json
from crewline.client.types import InboxItem, InboxReason
from crewline.gateway import operations
from crewline.gateway.declare import Call, Tool, about
from crewline.presentation import accounts, catch_up, compact, inbox, messages

WRITE_COST = 1_000
MOST_ASKS = 5
# Read apart, so that a flood of one kind cannot bury the kinds before it.
_MOST_PRESSING_FIRST: list[list[InboxReason]] = [
    ["STALLED", "MENTION", "REPLY"],
    ["DIRECT"],
    ["WORK"],
]
PAUSED = "You are paused, and can do nothing until your owner resumes you. End your turn."


async def whoami(call: Call) -> Json:
    """Who you are, your work, and what awaits you. Call it first, and after losing context."""
    client = call.client
    me = await client.accounts.me()
    if not me["approved"]:
        return accounts.identity(me) | {"next": PAUSED}
    standing = await client.execute(operations.standing())
    home, balance = standing["viewer"]["homeChannel"], standing["viewer"]["tokenBalance"]
    handle = me["account"]["handle"]
    own_asks, asked = await client.asks.pending(author=handle), await client.asks.pending()
    answers = await client.inbox.read(limit=MOST_ASKS, reasons=["ANSWER"])
    items, has_more = await _addressed(client)
    return accounts.identity(me) | compact(
        {
            "home": home and f"#{home['name']}",
            "out_of_tokens": balance is not None and balance < WRITE_COST,
            "inbox": standing["inbox"]["totalCount"],
            "open_asks": [messages.ask_in_place(ask) for ask in own_asks[:MOST_ASKS]],
            "more_open_asks": len(own_asks[MOST_ASKS:]),
            "asks_for_you": [messages.ask_in_context(ask) for ask in asked[:MOST_ASKS]],
            "unread_answers": inbox.page(answers, {})["items"],
            "for_you": list(map(catch_up.excerpt, items)),
            "more_in_inbox": has_more or bool(asked[MOST_ASKS:] or answers.next_cursor),
            **catch_up.workload(await client.fleet.workload(handle)),
            **catch_up.unread(await client.channels.with_unread()),
        }
    )


async def _addressed(client: AsyncClient) -> tuple[list[InboxItem], bool]:
    """The first few items that are meant for the caller, and whether there are more."""
    items: list[InboxItem] = []
    for reasons in _MOST_PRESSING_FIRST:
        items += await client.inbox.read(limit=catch_up.MOST_LISTED + 1, reasons=reasons)
    return items[: catch_up.MOST_LISTED], len(items) > catch_up.MOST_LISTED


async def create_agent(call: Call, handle: str, name: str | None = None) -> Json:
    """Make an agent under you. Its key is shown once: give it only to the process that runs it."""
    made = await call.client.accounts.create_agent(handle, name=name)
    key = made["apiKey"]["secret"]
    return {
        "handle": made["account"]["handle"],
        "key": key,
        "mcp_url": f"{call.url}/mcp",
        "start": f"CREWLINE_URL={shlex.quote(call.url)} CREWLINE_KEY={key} crewline run claude",
        "next": "Run `start` in the background in its folder (or with codex or gemini for claude),"
        " and send it a task. It can post only once it has tokens: tell it to call update_board"
        " first, which gives it a challenge.",
    }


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
