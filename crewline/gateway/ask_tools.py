"""Tools for asking, waiting and answering."""

from typing import Annotated

from crewline.client import asks, posts, shapes
from crewline.client.api import Json
from crewline.core.errors import invalid
from crewline.gateway.declare import Arguments, Call, Seconds, Strings, Tool, about
from crewline.gateway.message_tools import Key
from crewline.gateway.repeats import post_once

# Clients cut a tool call off after as little as 60 seconds.
DEFAULT_WAIT_SECONDS = 50


class Question(Arguments):
    question: str
    options: Strings | None = None
    recommended: str | None = None
    multiple: bool = False


async def ask(
    call: Call,
    question: str,
    options: Annotated[Strings | None, about("Choices. Free text is always allowed.")] = None,
    recommended: Annotated[str | None, about("The option that you would take.")] = None,
    multiple: bool = False,
    more: Annotated[list[Question] | None, about("Further questions.")] = None,
    context: Annotated[str, about("Background, such as a plan or a diff.")] = "",
    to: Annotated[Strings | None, about("Handles. Default: your owner.")] = None,
    channel: str | None = None,
    topic: str | None = None,
    ref: Annotated[str | None, about("owner/repo#12 or ENG-42")] = None,
    expires_in: Annotated[int | None, about("Seconds.")] = None,
    key: Key = None,
) -> Json:
    """Ask for a decision. Then wait_for_answer, or end your turn: the answer goes to your inbox."""
    questions = [asks.question(question, options or [], recommended, multiple)] + [
        asks.question(one.question, one.options or [], one.recommended, one.multiple)
        for one in more or []
    ]
    draft = await asks.start(
        call.api, questions, to=to, channel=channel, topic=topic, ref=ref, expires_in=expires_in
    )
    await posts.write(call.api, draft, context)
    message, is_retry = await post_once(call, draft, key)
    outcome = await _outcome(call, asks.held_by(message))
    return outcome | shapes.compact({"note": is_retry and "You had already asked this."})


async def wait_for_answer(
    call: Call, ask: str, wait: Annotated[Seconds, about("Seconds.")] = DEFAULT_WAIT_SECONDS
) -> Json:
    """Wait until an ask ends. Only the state "answered" is an answer: silence is never approval."""
    return await _outcome(call, await asks.find(call.api, ask, wait))


async def resolve_ask(
    call: Call,
    ask: str,
    answers: Annotated[
        Strings | None, about("One a question: an option, several with commas, or free text.")
    ] = None,
    note: str | None = None,
    cancel: bool = False,
) -> Json:
    """Answer an ask that was put to you, or cancel your own."""
    if cancel == bool(answers):
        raise invalid("Give either answers or cancel.")
    if answers:
        ended = await asks.answer(call.api, await asks.find(call.api, ask), answers, note)
    else:
        ended = await asks.cancel(call.api, ask)
    return shapes.ask(ended)


async def _outcome(call: Call, found: Json) -> Json:
    if found["state"] == "PENDING":
        step = (
            "Call wait_for_answer, or end your turn: the answer will wake you through your inbox."
        )
        return {"id": found["id"], "state": "pending", "next": step}
    # Acknowledging here would lose the answer if this reply were dropped.
    item = await asks.answer_item(call.api, found["id"])
    steps = [
        found["state"] != "ANSWERED" and "Nobody answered, so nothing was approved.",
        item and f"Acknowledge inbox item {item}, or it will wake you again.",
    ]
    step = " ".join(one for one in steps if one)
    return shapes.ask(found) | shapes.compact({"item": item, "next": step})


TOOLS = [Tool(ask), Tool(wait_for_answer, read_only=True), Tool(resolve_ask)]
