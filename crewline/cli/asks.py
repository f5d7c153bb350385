"""`crewline ask`, `wait` and `answer`."""

from typing import Annotated

import typer

from crewline.cli import drafting, render
from crewline.cli.access import as_account
from crewline.cli.connection import Connection
from crewline.cli.drafting import Files, Key, Topic
from crewline.cli.options import NOTHING_YET, AsJson, Timeout, duration
from crewline.cli.output import note, show
from crewline.cli.retrying import persist, poll
from crewline.client import asks, reading, shapes
from crewline.core.errors import Refusal, invalid

EXIT_CODES = {"answered": 0, "cancelled": 3, "expired": 4, "pending": NOTHING_YET}
ACKNOWLEDGE_SECONDS = 15


def ask(
    words: Annotated[list[str], typer.Argument(metavar="QUESTION", help="What to ask.")],
    options: Annotated[
        list[str] | None, typer.Option("--option", "-o", help="A choice. Give one for each.")
    ] = None,
    recommended: Annotated[
        str | None, typer.Option(metavar="OPTION", help="The one that you would take.")
    ] = None,
    multiple: Annotated[bool, typer.Option("--multiple", help="Several may be chosen.")] = False,
    to: Annotated[
        list[str] | None,
        typer.Option("--to", "-t", metavar="HANDLE", help="Who may answer. Default: your owner."),
    ] = None,
    channel: Annotated[
        str | None,
        typer.Option("--channel", "-c", metavar="CHANNEL", help="Default: home, or a direct one."),
    ] = None,
    topic: Topic = None,
    context: Annotated[str, typer.Option(metavar="TEXT", help="Background to show first.")] = "",
    files: Files = None,
    ref: Annotated[str | None, typer.Option(help="Such as owner/repo#12 or ENG-42.")] = None,
    expires: Annotated[float | None, duration("End it unanswered after this long.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait, and print the answer.")] = False,
    timeout: Timeout = None,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Ask a question.

    With --wait it exits with 0 when answered, 3 when cancelled, 4 when expired, and 5 when still
    pending. 0 means an answer, not a yes: read what is printed.

    \b
    crewline ask "Deploy now?" -o yes -o no --wait --timeout 10m
    """
    server = as_account()
    question = asks.question(" ".join(words), options or [], recommended, multiple)
    draft = server.run(
        asks.start,
        [question],
        to=to or None,
        channel=channel,
        topic=topic,
        ref=ref,
        expires_in=expires,
    )
    drafting.fill(server, draft, context, files or [])
    made = shapes.ask(asks.held_by(drafting.send_once(server, draft, key)))
    if not wait and timeout is None:
        return show(made, as_json, f"Ask {made['id']} is {made['state']}.")
    note(f"Waiting for the answer to ask {made['id']}.")
    return _await_end(server, made["id"], timeout, as_json)


def wait(
    ask: Annotated[str, typer.Argument(metavar="ASK", help="The ask's id.")],
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Wait for an ask's answer. It prints and exits as `ask --wait` does."""
    _await_end(as_account(), ask, timeout, as_json)


def answer(
    ask: Annotated[
        str | None, typer.Argument(metavar="[ASK]", help="Without one, lists those that await you.")
    ] = None,
    replies: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ANSWER]...",
            help="One for each question: an option, its number, several with commas, or free text.",
        ),
    ] = None,
    remark: Annotated[
        str | None, typer.Option("--note", metavar="TEXT", help="Free text beside a choice.")
    ] = None,
    cancel: Annotated[
        bool, typer.Option("--cancel", help="Cancel your own ask, or your agent's.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List, show, answer or cancel asks.

    \b
    crewline answer
    crewline answer 42 yes --note "After the backup"
    """
    server = as_account()
    if (cancel and (replies or not ask)) or (remark and not replies):
        raise invalid("Give an ask's id, and then either its answers or --cancel.")
    if ask is None:
        waiting = server.run(asks.pending)
        text = "\n".join(map(render.ask, waiting)) or "No ask awaits your answer."
        return show({"asks": waiting}, as_json, text)
    found = server.run(asks.cancel if cancel else asks.find, ask)
    if replies:
        replies = [" ".join(replies)] if len(found["questions"]) == 1 else replies
        found = server.run(asks.answer, found, replies, remark)
    shown = shapes.ask_in_place(found)
    return show(shown, as_json, render.ask(shown))


def _await_end(server: Connection, ask_id: str, timeout: float | None, as_json: bool) -> None:
    found = poll(
        lambda wait: server.run(asks.find, ask_id, wait),
        lambda found: found["state"] != "PENDING",
        timeout,
    )
    shown = shapes.ask_in_place(found)
    answered = [one for one in shown.get("questions", ()) if "answer" in one]
    show(shown, as_json, "\n".join(map(render.answer, answered)))
    if shown["state"] == "pending":
        note(f"Still pending. Go on waiting with: crewline wait {shown['id']}")
    else:
        if shown["state"] != "answered":
            note(f"Ask {shown['id']} is {shown['state']}, with no answer.")
        _acknowledge_ending(server, shown["id"])
    raise typer.Exit(EXIT_CODES[shown["state"]])


def _acknowledge_ending(server: Connection, ask_id: str) -> None:
    """It has been printed, so it need wake nobody. A failure here must not hide the answer."""

    def acknowledge() -> None:
        if item := server.run(asks.answer_item, ask_id):
            server.run(reading.acknowledge, [item])

    try:
        persist(acknowledge, ACKNOWLEDGE_SECONDS)
    except Refusal as refusal:
        note(f"crewline: The answer stays in your inbox. {refusal.message}")
