"""`crewline ask`, `wait` and `answer`."""

from typing import Annotated

import typer

from crewline.cli import rendering
from crewline.cli.agent_shells import require_person
from crewline.cli.connection import CommandClient
from crewline.cli.credentials import as_account
from crewline.cli.messages import drafting
from crewline.cli.messages.drafting import Files, Key, Topic
from crewline.cli.messages.waiting import NOTHING_YET, timing_out_if_paused
from crewline.cli.options import AsJson, Timeout, duration
from crewline.cli.output import note, report, show
from crewline.client import questions
from crewline.client.blocks import parts_of
from crewline.client.results import Outcome
from crewline.client.types import AskState, AskWithReplies
from crewline.core.errors import Refusal, invalid
from crewline.presentation import asks, messages

EXIT_CODES: dict[AskState, int] = {
    "ANSWERED": 0,
    "CANCELLED": 3,
    "EXPIRED": 4,
    "PENDING": NOTHING_YET,
}
REPLIED = 6  # somebody replied, and the ask is still pending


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
    client = as_account().patient
    asked = [questions.question(" ".join(words), options or [], recommended, multiple)]
    draft = client.asks.draft(
        asked, to=to or None, channel=channel, topic=topic, ref=ref, expires_in=expires
    )
    sent = drafting.send(client, draft, None if context == "-" else context, files or [], key)
    made = sent.ask
    drafting.explain(sent)
    if not wait and timeout is None:
        shown = asks.ask(made) | messages.delivery(sent, messages.repeat_note(sent))
        return show(shown, as_json, f"Ask {made['id']} is {made['state'].lower()}.")
    note(f"Waiting for the answer to ask {made['id']}.")
    return _await_end(client, made["id"], timeout, as_json)


def wait(
    ask: Annotated[str, typer.Argument(metavar="ASK", help="The ask's id.")],
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Wait for an ask's answer. It prints and exits as `ask --wait` does."""
    _await_end(as_account().patient, ask.strip(), timeout, as_json)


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
    client = as_account()
    if (cancel and (replies or not ask)) or ((remark or free_text) and not replies):
        raise invalid("Give an ask's id, and then either its answers or --cancel.")
    if ask is None:
        waiting = client.asks.pending()
        text = "\n".join(map(rendering.ask_with_replies, waiting)) or "No ask awaits your answer."
        show({"asks": list(map(messages.ask_with_replies, waiting))}, as_json, text)
    elif cancel:
        cancelled = client.asks.cancel(ask)
        shown = messages.ask_in_context(cancelled.ask) | asks.cancellation_note(cancelled)
        report(shown, as_json, rendering.ask_in_context(cancelled.ask))
    elif replies:
        answered = _answer(client, ask, replies, remark, free_text)
        show(messages.ask_with_replies(answered), as_json, rendering.ask_with_replies(answered))
    else:
        _show_whole(client, ask, as_json)


def _answer(
    client: CommandClient, ask_id: str, replies: list[str], remark: str | None, free_text: bool
) -> AskWithReplies:
    found = client.asks.get(ask_id)
    require_person(client, "answer an ask")
    replies = [" ".join(replies)] if len(found["questions"]) == 1 else replies
    if not free_text:
        questions.refuse_typos(found, replies, "--text")
    return client.asks.answer(found, *replies, note=remark, free_text=True)


def _show_whole(client: CommandClient, ask_id: str, as_json: bool) -> None:
    found = client.asks.get(ask_id)
    around = found["message"]
    whole = client.messages.get(around["id"]) if parts_of(around).files else None
    shown = messages.ask_with_replies(found, whole)
    show(shown, as_json, rendering.ask_with_replies(found, whole))


def _await_end(client: CommandClient, ask_id: str, timeout: float | None, as_json: bool) -> None:
    go_on = f"Go on waiting with: crewline wait {ask_id}"
    with timing_out_if_paused({"id": ask_id}, as_json, go_on):
        outcome = client.asks.wait(ask_id, timeout, acknowledge=False)
    _show_outcome(outcome, go_on, as_json)
    # It has been printed, so it need wake nobody. A failure here must not hide the answer.
    try:
        if outcome.item_ids:
            client.inbox.acknowledge(*outcome.item_ids)
    except Refusal as refusal:
        note(f"crewline: It stays in your inbox. {refusal.message}")
    raise typer.Exit(REPLIED if outcome.replies else EXIT_CODES[outcome.state])


def _show_outcome(outcome: Outcome, go_on: str, as_json: bool) -> None:
    found, shown = outcome.ask, messages.ask_in_place(outcome.ask)
    if outcome.replies:
        shown["replies"] = list(map(messages.message, outcome.replies))
        # With its heading, so that a script cannot take a reply of "yes" for the answer.
        show(shown, as_json, rendering.messages(outcome.replies))
        note(
            f"That is a reply, not an answer: ask {found['id']} is still pending."
            f" Respond with: crewline send --reply-to {outcome.replies[-1]['id']} TEXT\n{go_on}"
        )
    elif outcome.state == "ANSWERED":
        show(shown, as_json, "\n".join(map(rendering.answer, found["questions"])))
    elif outcome.state == "PENDING":
        show(shown, as_json, "")
        note(f"Still pending. {go_on}")
    else:
        show(shown, as_json, "")
        ending = f"Ask {found['id']} is {outcome.state.lower()}, with no answer."
        note(f"{ending} {asks.why_cancelled(found) or ''}".rstrip())
