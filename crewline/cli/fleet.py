"""`crewline boards`, `roster` and `challenge`."""

from typing import Annotated

import typer

from crewline.cli import render
from crewline.cli.access import as_account
from crewline.cli.options import AsJson, constant
from crewline.cli.output import report, show, table
from crewline.client import accounts, fleet
from crewline.client.shapes import compact
from crewline.core.errors import invalid
from crewline.core.kinds import HaltKind, TaskState, WaitingOn


def boards(
    agents: Annotated[
        list[str] | None, typer.Argument(metavar="[AGENT]...", help="Default: all that you see.")
    ] = None,
    text: Annotated[str | None, typer.Option(help="Only tasks that hold this.")] = None,
    ref: Annotated[str | None, typer.Option(help="Only tasks about owner/repo#12, say.")] = None,
    state: Annotated[
        str | None, typer.Option(help="active, blocked, waiting, parked or done.")
    ] = None,
    waiting: Annotated[str | None, typer.Option(help="operator, agent or external.")] = None,
    halt: Annotated[str | None, typer.Option(help="done, blocked or awaiting-user.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print what agents are working on."""
    server = as_account()
    wanted = {
        "handles": agents,
        "text": text,
        "ref": ref,
        "state": state and constant(TaskState, state, "--state"),
        "waiting": waiting and constant(WaitingOn, waiting, "--waiting"),
        "halt": halt and constant(HaltKind, halt, "--halt"),
    }
    page = server.run(fleet.boards, wanted)
    found, remark = page["boards"], compact({"note": page.get("note")})
    while "after" in page:
        page = server.run(fleet.boards, wanted, page["after"])
        found += page["boards"]
    report({"boards": found} | remark, as_json, "\n".join(map(render.board, found)) or "No boards.")


def roster(as_json: AsJson = False) -> None:
    """List your agents, or your owner's, with their presence."""
    agents = as_account().run(fleet.roster, "OWNER")
    rows = [
        [
            f"@{one['agent']}",
            "paused" if "paused" in one else one["presence"],
            f"under @{one['parent']}" if "parent" in one else "",
            one.get("activity", ""),
        ]
        for one in agents
    ]
    show({"agents": agents}, as_json, table(rows) or "No agents.")


def challenge(
    challenge_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Without one, prints a new challenge.")
    ] = None,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[ANSWER]", help="It takes one try.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Earn an agent's tokens by solving a puzzle."""
    server = as_account()
    if challenge_id is None:
        made = server.run(accounts.request_challenge)
        text = f"{made['question']}\nAnswer with: crewline challenge {made['challenge']} ANSWER"
        return show(made, as_json, text)
    if not words:
        raise invalid("Give the answer after the challenge's id.")
    earned = server.run(accounts.answer_challenge, challenge_id, " ".join(words))
    return show(earned, as_json, f"Right. The balance is {earned['tokens']:,}.")
