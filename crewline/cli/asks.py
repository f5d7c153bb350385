"""`crewline ask`, `wait` and `answer`."""

from itertools import chain
from typing import Annotated

import typer

from crewline.cli import drafting, render
from crewline.cli.access import as_account
from crewline.cli.agent_shells import require_person
from crewline.cli.connection import Connection
from crewline.cli.drafting import Files, Key, Topic
from crewline.cli.options import NOTHING_YET, AsJson, Timeout, duration
from crewline.cli.output import note, report, show
from crewline.cli.retrying import persist, poll
from crewline.client import asks, reading, shapes
from crewline.core.errors import Refusal, invalid

EXIT_CODES = {"answered": 0, "cancelled": 3, "expired": 4, "pending": NOTHING_YET}
REPLIED = 6  # somebody replied, and the ask is still pending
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
    context: Annotated[
        str, typer.Option(metavar="TEXT", help="Background to show first; - is standard input.")
    ] = "",
    files: Files = None,
    ref: Annotated[str | None, typer.Option(help="Such as owner/repo#12 or ENG-42.")] = None,
    expires: Annotated[float | None, duration("End it unanswered after this long.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait, and print the answer.")] = False,
    timeout: Timeout = None,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Ask a question.

    With --wait it exits with 0 when answered, 3 when cancelled, 4 when expired, 5 when time is up,
    and 6 when somebody replies without answering. 0 means an answer, not a yes: read what is
    printed.

    \b
    crewline ask "Deploy now?" -o yes -o no --wait --timeout 10m
    """
    server = as_account()
    question = asks.question(" ".join(words), options or [], recommended, multiple)
    draft = drafting.patiently(
        server,
        asks.start,
        [question],
        to=to or None,
        channel=channel,
        topic=topic,
        ref=ref,
        expires_in=expires,
    )
    drafting.fill(server, draft, None if context == "-" else context, files or [])
    message, outcome = drafting.send_once(server, draft, key)
    made = shapes.ask(asks.held_by(message))
    drafting.explain(outcome)
    if not wait and timeout is None:
        return show(made | outcome, as_json, f"Ask {made['id']} is {made['state']}.")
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
    free_text: Annotated[
        bool, typer.Option("--text", help="Send it as free text, though it looks like a typo.")
    ] = False,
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
    if (cancel and (replies or not ask)) or ((remark or free_text) and not replies):
        raise invalid("Give an ask's id, and then either its answers or --cancel.")
    if ask is None:
        waiting = server.run(asks.pending)
        text = "\n".join(map(render.ask, waiting)) or "No ask awaits your answer."
        return show({"asks": waiting}, as_json, text)
    found, unchanged = server.run(asks.cancel, ask) if cancel else (server.run(asks.find, ask), {})
    if replies:
        require_person(server, "answer an ask")
        replies = [" ".join(replies)] if len(found["questions"]) == 1 else replies
        found = server.run(asks.answer, found, replies, remark, None if free_text else "--text")
    shown = shapes.ask_in_context(found) | unchanged
    shown["replies"] = [shapes.message(one) for one in found.get("replies", ())]
    if "files" in shown and not (replies or cancel):
        whole = server.run(reading.whole_message, shown["message"], 0, reading.WHOLE)
        shown |= {"context": whole.get("text"), "files": whole.get("files"), "cut": None}
    return report(shapes.compact(shown), as_json, render.ask(shapes.compact(shown)))


def _await_end(server: Connection, ask_id: str, timeout: float | None, as_json: bool) -> None:
    found = poll(lambda wait: server.run(asks.follow, ask_id, wait), asks.ends_a_wait, timeout)
    go_on = f"Go on waiting with: crewline wait {ask_id.strip()}"
    if found is None:
        show({"id": ask_id.strip(), "paused": True}, as_json, "")
        note(go_on)
        raise typer.Exit(NOTHING_YET)
    shown = shapes.ask_in_place(found)
    if replies := found["unread"]:
        # With its heading, so that a script cannot take a reply of "yes" for the answer.
        show(shown | {"replies": replies}, as_json, render.messages(replies))
        note(
            f"That is a reply, not an answer: ask {shown['id']} is still pending."
            f" Respond with: crewline send --reply-to {replies[-1]['id']} TEXT\n{go_on}"
        )
        _acknowledge_printed(server, [one["id"] for one in replies], None)
        raise typer.Exit(REPLIED)
    answered = shown["questions"] if shown["state"] == "answered" else []
    show(shown, as_json, "\n".join(map(render.answer, answered)))
    if shown["state"] == "pending":
        note(f"Still pending. {go_on}")
    else:
        if not answered:
            why = f" {shown['why']}" if "why" in shown else ""
            note(f"Ask {shown['id']} is {shown['state']}, with no answer.{why}")
        _acknowledge_printed(server, [shown["id"]], ["ANSWER"])
    raise typer.Exit(EXIT_CODES[shown["state"]])


def _acknowledge_printed(server: Connection, ids: list[str], reasons: list[str] | None) -> None:
    """It has been printed, so it need wake nobody. A failure here must not hide the answer."""

    def acknowledge() -> None:
        if items := [*chain(*server.run(reading.items_about, ids, reasons).values())]:
            server.run(reading.acknowledge, items)

    try:
        persist(acknowledge, ACKNOWLEDGE_SECONDS)
    except Refusal as refusal:
        note(f"crewline: It stays in your inbox. {refusal.message}")
