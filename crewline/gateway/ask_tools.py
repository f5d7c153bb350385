"""Tools for asking, waiting and answering."""

import re
from typing import Annotated

from pydantic import BeforeValidator

from crewline.client import questions
from crewline.client.requests import Json
from crewline.client.results import Outcome
from crewline.core.errors import invalid
from crewline.gateway.declare import Arguments, Call, Listed, Seconds, Strings, Tool, about
from crewline.gateway.message_tools import Key
from crewline.gateway.repeats import post_once
from crewline.presentation import asks, compact, messages

# Clients cut a tool call off after as little as 60 seconds.
DEFAULT_WAIT_SECONDS = 50
KEEP_WAITING = (
    "Call wait_for_answer, or end your turn: the answer will wake you through your inbox."
)


def _one_or_a_list(said: object) -> object:
    if isinstance(said, str) and questions.written_list(said) is None and re.search(r"[,\n]", said):
        raise ValueError('give a list, such as ["yes", "no"]')
    return said


Options = Annotated[Strings, BeforeValidator(_one_or_a_list)]


class Question(Arguments):
    question: str
    options: Options | None = None
    recommended: str | None = None
    multiple: bool = False


async def ask(
    call: Call,
    question: str,
    options: Annotated[Options | None, about("Choices. Free text is always allowed.")] = None,
    recommended: Annotated[str | None, about("The option that you would take.")] = None,
    multiple: bool = False,
    more: Annotated[list[Question] | None, Listed, about("Further questions.")] = None,
    context: Annotated[str, about("Background, such as a plan or a diff.")] = "",
    to: Annotated[Strings | None, about("Handles. Default: your owner.")] = None,
    channel: str | None = None,
    topic: str | None = None,
    ref: Annotated[str | None, about("owner/repo#12 or ENG-42")] = None,
    expires_in: Annotated[int | None, about("Seconds.")] = None,
    key: Key = None,
) -> Json:
    """Ask for a decision. Then wait_for_answer, or end your turn: the answer goes to your inbox."""
    asked = [questions.question(question, options or [], recommended, multiple)] + [
        questions.question(one.question, one.options or [], one.recommended, one.multiple)
        for one in more or []
    ]
    draft = await call.client.asks.draft(
        asked, to=to, channel=channel, topic=topic, ref=ref, expires_in=expires_in
    )
    draft.write(context, await call.client.accounts.limits())
    sent, note = await post_once(call, draft, key)
    if sent.ask["state"] != "PENDING":  # an earlier one with this key
        return await wait_for_answer(call, sent.ask["id"], 0) | compact({"note": note})
    pending = {"id": sent.ask["id"], "state": "pending", "next": KEEP_WAITING}
    return pending | messages.delivery(sent, note)


async def wait_for_answer(
    call: Call, ask: str, wait: Annotated[Seconds, about("Seconds.")] = DEFAULT_WAIT_SECONDS
) -> Json:
    """Wait for an ask's end or a reply. Only the state "answered" is an answer, never silence."""
    # Acknowledging here would lose the answer if this reply were dropped.
    return _reply(await call.client.asks.wait(ask, wait, acknowledge=False))


async def resolve_ask(
    call: Call,
    ask: str,
    answers: Annotated[
        Strings | None, about("One a question: an option, several with commas, or free text.")
    ] = None,
    note: str | None = None,
    free_text: bool = False,
    cancel: bool = False,
) -> Json:
    """Answer an ask that was put to you, or cancel your own."""
    if cancel == bool(answers) or (cancel and note):
        raise invalid("Give either answers, with any note, or cancel.")
    if not answers:
        cancelled = await call.client.asks.cancel(ask)
        return asks.ask(cancelled.ask) | asks.cancellation_note(cancelled)
    found = await call.client.asks.get(ask)
    if not free_text:
        questions.refuse_typos(found, answers, "free_text: true")
    return asks.ask(await call.client.asks.answer(found, *answers, note=note, free_text=True))


def _reply(outcome: Outcome) -> Json:
    pending = {"id": outcome.ask["id"], "state": "pending"}
    if outcome.replies:
        step = (
            "A reply is no answer, and approves nothing. Respond with send(reply_to), then"
            f" acknowledge {', '.join(one['id'] for one in outcome.replies)} and wait again."
        )
        return pending | {"replies": list(map(messages.message, outcome.replies)), "next": step}
    if outcome.state == "PENDING":
        return pending | {"next": KEEP_WAITING}
    item = next(iter(outcome.item_ids), None)
    steps = [
        outcome.state != "ANSWERED" and "It has no answer, so nothing was approved.",
        item and f"Acknowledge inbox item {item}, or it will wake you again.",
    ]
    step = " ".join(one for one in steps if one)
    return asks.ask(outcome.ask) | compact({"item": item, "next": step})


TOOLS = [Tool(ask), Tool(wait_for_answer, read_only=True), Tool(resolve_ask, destructive=True)]
