"""Tools for asking, waiting and answering."""

import re
from typing import Annotated

from pydantic import BeforeValidator

from crewline.client import asks, posts, shapes
from crewline.client.api import Json, written_list
from crewline.core.errors import invalid
from crewline.gateway.declare import Arguments, Call, Listed, Seconds, Strings, Tool, about
from crewline.gateway.message_tools import Key
from crewline.gateway.repeats import post_once

# Clients cut a tool call off after as little as 60 seconds.
DEFAULT_WAIT_SECONDS = 50


def _one_or_a_list(said: object) -> object:
    if isinstance(said, str) and written_list(said) is None and re.search(r"[,\n]", said):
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
    questions = [asks.question(question, options or [], recommended, multiple)] + [
        asks.question(one.question, one.options or [], one.recommended, one.multiple)
        for one in more or []
    ]
    draft = await asks.start(
        call.api, questions, to=to, channel=channel, topic=topic, ref=ref, expires_in=expires_in
    )
    posts.write(draft, context, await posts.limits(call.api))
    message, remark = await post_once(call, draft, key)
    made = asks.held_by(message)
    reached = posts.outcome(draft, message, remark)
    if made["state"] != "PENDING":
        reached = shapes.compact({"note": remark})
    return await _outcome(call, made) | reached


async def wait_for_answer(
    call: Call, ask: str, wait: Annotated[Seconds, about("Seconds.")] = DEFAULT_WAIT_SECONDS
) -> Json:
    """Wait for an ask's end or a reply. Only the state "answered" is an answer, never silence."""
    return await _outcome(call, await asks.follow(call.api, ask, wait))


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
        ended, remark = await asks.cancel(call.api, ask)
        return shapes.ask(ended) | remark
    found, switch = await asks.find(call.api, ask), None if free_text else "free_text: true"
    return shapes.ask(await asks.answer(call.api, found, answers, note, switch))


async def _outcome(call: Call, found: Json) -> Json:
    if replies := found.get("unread"):
        step = (
            "A reply is no answer, and approves nothing. Respond with send(reply_to), then"
            f" acknowledge {', '.join(one['id'] for one in replies)} and wait again."
        )
        return {"id": found["id"], "state": "pending", "replies": replies, "next": step}
    if found["state"] == "PENDING":
        step = (
            "Call wait_for_answer, or end your turn: the answer will wake you through your inbox."
        )
        return {"id": found["id"], "state": "pending", "next": step}
    # Acknowledging here would lose the answer if this reply were dropped.
    item = await asks.answer_item(call.api, found["id"])
    steps = [
        found["state"] != "ANSWERED" and "It has no answer, so nothing was approved.",
        item and f"Acknowledge inbox item {item}, or it will wake you again.",
    ]
    step = " ".join(one for one in steps if one)
    return shapes.ask(found) | shapes.compact({"item": item, "next": step})


TOOLS = [Tool(ask), Tool(wait_for_answer, read_only=True), Tool(resolve_ask)]
