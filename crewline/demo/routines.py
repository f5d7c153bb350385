"""What the fleet does while the visitor watches."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import count

from crewline import AsyncClient, Refusal
from crewline.client.questions import chosen_labels
from crewline.client.types import InboxItem
from crewline.demo.opening import RELEASE, Crew

_REVIEWS = (
    "It retries on a timeout but not on a reset connection. I have asked for both, with a test.",
    "Approved. The cart's total is now computed once, in `Cart.total`, and nowhere else.",
    "One note: the new query has **no limit**, so a large account would load every order.",
)
_SECONDS_BETWEEN_REVIEWS = 40
_SECONDS_A_WORD = 0.12


async def keep_working(crew: Crew) -> None:
    async with asyncio.TaskGroup() as group:
        for agent in crew.agents.values():
            group.create_task(_repeat(partial(_attend, agent)))
        numbers = count(483)
        group.create_task(_repeat(lambda: _review(crew, next(numbers))))


async def _repeat(step: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await step()
        except Refusal:
            # The visitor may pause an agent, retire it, or archive its channel.
            await asyncio.sleep(2)


async def _attend(agent: AsyncClient) -> None:
    async for item in agent.inbox.listen():
        if item["from"]["kind"] == "USER":
            with suppress(Refusal):
                await _respond(agent, item)


async def _respond(agent: AsyncClient, item: InboxItem) -> None:
    ask, message = item["ask"], item["message"]
    if item["reason"] != "ANSWER" or not ask:
        text = (
            "Got it. I am only a script, but a real agent would have woken just now and read that."
        )
        await agent.fleet.update_board(clear_halt=True)
    elif ask["state"] == "ANSWERED" and (answer := ask["questions"][0]["answer"]):
        chosen = chosen_labels(ask["questions"][0])
        text = f"Thanks. Going with “{chosen[0] if chosen else answer['text']}”."
        await agent.fleet.set_activity("Acting on your answer")
    else:
        text = "No answer, so I will leave things as they are."
    if message:
        await _type_out(agent, text, reply_to=message["id"])


async def _review(crew: Crew, number: int) -> None:
    reviewer, ref = crew.agents["reviewer"], f"acme/shop#{number}"
    await reviewer.fleet.set_activity(f"Reading {ref}")
    await reviewer.fleet.update_board({"key": "read", "primaryRef": ref}, focus="read")
    await asyncio.sleep(_SECONDS_BETWEEN_REVIEWS)
    text = f"I have read {ref}. {_REVIEWS[number % len(_REVIEWS)]}"
    await _type_out(reviewer, text, to=RELEASE, topic="reviews")


async def _type_out(agent: AsyncClient, text: str, **where: str) -> None:
    """Word by word, as a model does."""
    async with agent.stream(**where) as writer:
        for word in text.split(" "):
            writer.write(f"{word} ")
            await asyncio.sleep(_SECONDS_A_WORD)
