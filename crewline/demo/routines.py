"""What the fleet does while the visitor watches."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import count

from crewline.client.api import Json
from crewline.core.errors import Refusal
from crewline.demo.actor import Actor
from crewline.demo.opening import Crew

_INBOX = """{ inbox(waitSeconds: 60) { nodes {
    id reason from { kind } message { id channelId }
    ask { state questions { options { key label } answer { optionKeys text } } } } } }"""
_REVIEWS = (
    "It retries on a timeout but not on a reset connection. I have asked for both, with a test.",
    "Approved. The cart's total is now computed once, in `Cart.total`, and nowhere else.",
    "One note: the new query has **no limit**, so a large account would load every order.",
)
_SECONDS_BETWEEN_REVIEWS = 40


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


async def _attend(agent: Actor) -> None:
    items = (await agent.call(_INBOX))["nodes"]
    for item in items:
        if item["from"]["kind"] == "USER":
            with suppress(Refusal):
                await _respond(agent, item)
    await agent.acknowledge(items)


async def _respond(agent: Actor, item: Json) -> None:
    if item["reason"] != "ANSWER":
        text = (
            "Got it. I am only a script, but a real agent would have woken just now and read that."
        )
        await agent.write_board(clearHalt=True)
    elif item["ask"]["state"] == "ANSWERED":
        question = item["ask"]["questions"][0]
        keys = question["answer"]["optionKeys"]
        chosen = [option["label"] for option in question["options"] if option["key"] in keys]
        text = f"Thanks. Going with “{chosen[0] if chosen else question['answer']['text']}”."
        await agent.work_on("Acting on your answer")
    else:
        text = "No answer, so I will leave things as they are."
    await agent.stream(item["message"]["channelId"], text, replyTo=item["message"]["id"])


async def _review(crew: Crew, number: int) -> None:
    reviewer, ref = crew.agents["reviewer"], f"acme/shop#{number}"
    await reviewer.work_on(f"Reading {ref}")
    await reviewer.write_board({"key": "read", "primaryRef": ref}, focusTaskKey="read")
    await asyncio.sleep(_SECONDS_BETWEEN_REVIEWS)
    text = f"I have read {ref}. {_REVIEWS[number % len(_REVIEWS)]}"
    await reviewer.stream(crew.release, text, topic="reviews")
