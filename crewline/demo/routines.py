"""What the fleet does while the visitor watches."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import count, cycle

from crewline import AsyncClient, Refusal
from crewline.client.questions import chosen_labels
from crewline.client.types import InboxItem, WorkItem
from crewline.demo.opening import NOTES_TASK, RELEASE, REPOSITORY, Crew

_REVIEWS = (
    "It retries on a timeout but not on a reset connection. I have asked for both, with a test.",
    "Approved. The cart's total is now computed once, in `Cart.total`, and nowhere else.",
    "One note: the new query has **no limit**, so a large account would load every order.",
)
# Who asks what, with the options. The first is recommended.
_ASKS = (
    ("reviewer", "May I merge the cart clean-up before 2.4?", ("After the release", "Merge now")),
    ("lead", "Who gets 2.4 first?", ("One customer in ten", "Staff only", "Everybody")),
    ("builder", "The old retry flag is unused. Shall I delete it?", ("Delete it", "Keep it")),
    ("writer", "Shall I email the 14 refunded customers?", ("Draft it for me", "No")),
)
_MOST_ASKS_PENDING = 4
_ASK_LASTS_SECONDS = 600
_SECONDS_BETWEEN_ASKS = 30
_SECONDS_BETWEEN_REVIEWS = 40
_SECONDS_A_WORD = 0.12


async def keep_working(crew: Crew) -> None:
    async with asyncio.TaskGroup() as group:
        for agent in crew.agents.values():
            group.create_task(_repeat(partial(_attend, agent)))
        numbers = count(483)
        group.create_task(_repeat(lambda: _review(crew, next(numbers))))
        asks = cycle(_ASKS)
        group.create_task(_repeat(lambda: _ask(crew, *next(asks))))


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
        board = await agent.fleet.update_board(clear_halt=True)
        if any(task["key"] == NOTES_TASK for task in board["tasks"]):
            await agent.fleet.update_board({"key": NOTES_TASK, "waiting": []})
    elif ask["state"] == "ANSWERED" and (answer := ask["questions"][0]["answer"]):
        chosen = chosen_labels(ask["questions"][0])
        text = f"Thanks. Going with “{chosen[0] if chosen else answer['text']}”."
        await agent.fleet.set_activity("Acting on your answer")
    else:
        text = "No answer, so I will leave things as they are."
    if message:
        await _type_out(agent, text, reply_to=message["id"])


async def _ask(crew: Crew, handle: str, question: str, options: tuple[str, ...]) -> None:
    """Only while few are pending, so that they do not pile up with nobody there."""
    agent = crew.agents[handle]
    pending = await crew.owner.asks.pending()
    is_pending = any(one["questions"][0]["text"] == question for one in pending)
    if len(pending) < _MOST_ASKS_PENDING and not is_pending:
        draft = await agent.asks.draft(
            [
                {
                    "text": question,
                    "options": [{"label": one} for one in options],
                    "recommended": "o1",
                }
            ],
            to=[],
            channel=RELEASE,
            topic="decisions",
            expires_in=_ASK_LASTS_SECONDS,
        )
        await agent.messages.post(draft)
    await asyncio.sleep(_SECONDS_BETWEEN_ASKS)


async def _next_review(crew: Crew, ref: str) -> WorkItem:
    """What the visitor has given the reviewer, or a pause has left it with, comes first."""
    lead = crew.agents["lead"]
    for item in await lead.work.page(RELEASE, assignee="reviewer"):
        if item["ready"] or item["state"] == "CLAIMED":
            return item
    return await lead.work.add(f"Review {ref}", channel=RELEASE, assignee="reviewer")


async def _review(crew: Crew, number: int) -> None:
    reviewer, ref = crew.agents["reviewer"], f"acme/shop#{number}"
    await reviewer.fleet.set_activity(f"Reading {ref}")
    await reviewer.fleet.update_board({"key": "read", "primaryRef": ref}, focus="read")
    item_id = (await _next_review(crew, ref))["id"]
    await reviewer.work.claim(item_id)
    lease = await reviewer.leases.take(REPOSITORY, "cart", note="Small fixes from reviews")
    await asyncio.sleep(_SECONDS_BETWEEN_REVIEWS)
    text = f"I have read {ref}. {_REVIEWS[number % len(_REVIEWS)]}"
    await _type_out(reviewer, text, to=RELEASE, topic="reviews")
    await reviewer.leases.release(lease["id"])
    await reviewer.work.update(item_id, "DONE", note="See the topic reviews")


async def _type_out(agent: AsyncClient, text: str, **where: str) -> None:
    """Word by word, as a model does."""
    async with agent.stream(**where) as writer:
        for word in text.split(" "):
            writer.write(f"{word} ")
            await asyncio.sleep(_SECONDS_A_WORD)
