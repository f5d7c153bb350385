"""`crewline boards` and `roster`."""

from typing import Annotated

import typer

from crewline.cli import rendering
from crewline.cli.credentials import as_account
from crewline.cli.options import AsJson
from crewline.cli.output import report, show, table
from crewline.client.enums import HALT_KIND, TASK_STATE, WAITING_ON
from crewline.client.types import BoardFilter
from crewline.presentation import accounts, fleet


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
    client = as_account()
    wanted: BoardFilter = {
        "handles": agents or None,
        "text": text or None,
        "ref": ref or None,
        "state": TASK_STATE.parse(state or None, "--state"),
        "waiting": WAITING_ON.parse(waiting or None, "--waiting"),
        "halt": HALT_KIND.parse(halt or None, "--halt"),
    }
    views = client.fleet.boards(wanted)
    unknown = client.accounts.unknown(fleet.without_a_board(agents, views))
    shown = {"boards": [fleet.board(view) for view in views]} | accounts.unknown(unknown)
    report(shown, as_json, "\n".join(map(rendering.board, views)) or "No boards.")


def roster(as_json: AsJson = False) -> None:
    """List your agents, or your owner's, with their presence."""
    entries = as_account().fleet.roster()
    rows = [
        [
            f"@{one['agent']['handle']}",
            one["presence"].lower() if one["approved"] else "paused",
            f"under @{one['parent']['handle']}" if one["parent"] else "",
            one["activity"] or "",
        ]
        for one in entries
    ]
    show({"agents": list(map(fleet.roster_entry, entries))}, as_json, table(rows) or "No agents.")
