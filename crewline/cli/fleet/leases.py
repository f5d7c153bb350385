"""`crewline lease`."""

import math
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from crewline.cli.credentials import as_account
from crewline.cli.messages.waiting import NOTHING_YET
from crewline.cli.options import AsJson, Organization, command_group, duration
from crewline.cli.output import report, show, table
from crewline.client.checkouts import checkout_at, unquoted
from crewline.client.types import Lease
from crewline.core.errors import invalid
from crewline.presentation import moment, work

app = command_group("Say which paths you are editing, and see who else is.")

Scope = Annotated[
    str | None, typer.Option(envvar="CREWLINE_SCOPE", help="Default: this repository's name.")
]
AnyScope = Annotated[str | None, typer.Option(help="Only in this scope.")]


@app.command()
def take(
    paths: Annotated[
        list[str], typer.Argument(metavar="GLOB...", help="Such as src/api or 'docs/**/*.md'.")
    ],
    scope: Scope = None,
    lasting: Annotated[float | None, duration("Default: while an agent is present, or 1h.")] = None,
    note: Annotated[str | None, typer.Option("--note", "-m", help="What it is for.")] = None,
    wait: Annotated[float | None, duration("If it is held, queue and wait this long.")] = None,
    channel: Annotated[
        str | None, typer.Option("--channel", "-c", help="Share it with other owners there.")
    ] = None,
    organization: Organization = None,
    as_json: AsJson = False,
) -> None:
    """Take or renew a lease. Exits with 5 if it is still queued after --wait."""
    client = as_account().patient
    lease = client.leases.take(
        _scope(scope),
        *map(_from_top, paths),
        seconds=None if lasting is None else math.ceil(lasting),
        note=note,
        channel=channel,
        organization_id=client.accounts.organization_id(organization),
        queue=wait is not None,
        wait=wait or 0,
    )
    report(work.taken(lease), as_json, table([_row(lease)]))
    if not lease["granted"]:
        raise typer.Exit(NOTHING_YET)


@app.command()
def release(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Default: yours in the scope.")
    ] = None,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """End leases, or leave their queue."""
    leases = as_account().leases
    if not (ids := ids or [one["id"] for one in leases.own(_scope(scope))]):
        raise invalid(f"You have no lease in {_scope(scope)}.")
    for id in ids:
        leases.release(id)
    show({"released": ids}, as_json, f"Released {', '.join(ids)}.")


@app.command("list")
def list_leases(scope: AnyScope = None, as_json: AsJson = False) -> None:
    """List the leases that you see."""
    found = as_account().leases.visible(scope)
    show({"leases": list(map(work.lease, found))}, as_json, table(map(_row, found)) or "No leases.")


@app.command()
def check(
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATH]...",
            help="As git prints them, from the top; - reads them. Default: the staged files.",
        ),
    ] = None,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Fail if another account holds any of these files. For a git pre-commit hook."""
    if paths == ["-"]:
        listed = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")
        files = listed.split("\0") if "\0" in listed else map(unquoted, listed.splitlines())
    elif paths:
        files = [_from_top(one) if Path(one).is_absolute() else unquoted(one) for one in paths]
    elif checkout := checkout_at(Path.cwd()):
        files = checkout.staged()
    else:
        raise invalid("This is no git repository, so name the paths.")
    found = as_account().leases.conflicts(_scope(scope), list(filter(None, files)))
    show(work.conflicts(found), as_json, "\n".join(map(work.conflict_sentence, found)))
    if found:
        raise typer.Exit(1)


def _scope(given: str | None) -> str:
    if given:
        return given
    if checkout := checkout_at(Path.cwd()):
        return checkout.scope
    raise invalid("This is no git repository, so give --scope.")


def _from_top(path: str) -> str:
    """Within a checkout a path starts from the current folder, as the shell completes it."""
    if not (checkout := checkout_at(Path.cwd())):
        return path
    relative = Path(os.path.relpath(Path(path).resolve(), checkout.top)).as_posix()
    return f"{relative}/" if path.endswith("/") else relative


def _row(lease: Lease) -> list[str]:
    return [
        lease["id"],
        f"@{lease['holder']['handle']}",
        lease["scope"],
        " ".join(lease["paths"]),
        f"until {moment(lease['expiresAt'])}" if lease["granted"] else "queued",
        lease["note"] or "",
    ]
