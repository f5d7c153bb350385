"""`crewline digest` and `blockers`."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated

import typer

from crewline.cli import rendering
from crewline.cli.credentials import as_account
from crewline.cli.options import AsJson
from crewline.cli.output import show
from crewline.client.types import Blocker, Decision, EndedWork, Stall
from crewline.core.errors import Refusal
from crewline.core.times import TIME_EXAMPLES, typed_time
from crewline.presentation import digest as shown
from crewline.presentation import mentions


def _start(text: str) -> datetime:
    with suppress(Refusal):
        if (start := typed_time(text)) <= datetime.now().astimezone():
            return start
    raise typer.BadParameter(f"Write a past time like {TIME_EXAMPLES}.")


def digest(
    since: Annotated[
        datetime | None,
        typer.Option(
            parser=_start, metavar="TIME", help="Such as 8h, 22:30 or 2027-01-31. Default: 24h."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print what is stuck, and what was decided, finished and failed while you were away."""
    found = as_account().fleet.digest(since or _start("24h"))
    parts = [
        *_stuck(found["blockers"], found["stalls"]),
        _listed("Failed", list(map(_work, found["failed"])), found["failedCount"]),
        _listed("Decisions", list(map(_decision, found["decisions"])), found["decisionCount"]),
        _listed("Finished", list(map(_work, found["finished"])), found["finishedCount"]),
    ]
    nothing = "Nothing was decided, finished or failed, and nothing is stuck."
    body = "\n\n".join(filter(None, parts)) or nothing
    show(shown.digest(found), as_json, f"Since {rendering.local_time(found['since'])}\n\n{body}")


def blockers(as_json: AsJson = False) -> None:
    """Print what is stalled, and who is blocked on whom."""
    fleet = as_account().fleet
    blocked, stalls = fleet.blockers(), fleet.stalls()
    text = "\n\n".join(filter(None, _stuck(blocked, stalls))) or "Nobody is blocked."
    show(shown.stuck(blocked, stalls), as_json, text)


def _stuck(blocked: list[Blocker], stalls: list[Stall]) -> list[str]:
    stalled = [
        rendering.section(f"Since {rendering.local_time(one['since'])}:", [one["description"]])
        for one in stalls
    ]
    return [
        _listed("Stalled", stalled, len(stalls)),
        _listed("Blocked", list(map(_blocker, blocked)), len(blocked)),
    ]


def _listed(heading: str, entries: list[str], total: int) -> str:
    count = f"{total:,}" if total == len(entries) else f"the newest {len(entries)} of {total:,}"
    return rendering.section(f"{heading} ({count})", entries) if entries else ""


def _blocker(one: Blocker) -> str:
    on = mentions(account["handle"] for account in one["on"])
    if absent := one["absentAgent"]:
        on = f"@{absent['handle']} ({'retired' if absent['retired'] else 'unknown'})"
    on = on or ("something outside" if one["reason"] == "WAITING" else "nobody in particular")
    why = f"ask {one['ask']['id']}" if one["ask"] else one["reason"].lower()
    why += ", in a cycle" if one["inCycle"] else ""
    since = rendering.local_time(one["since"])
    heading = f"@{one['agent']['handle']} on {on} since {since} ({why})"
    return rendering.section(heading, [one["what"], one["ref"]])


def _decision(one: Decision) -> str:
    at = rendering.local_time(one["answeredAt"] or one["expiresAt"] or "")
    outcome = f"@{by['handle']} answered" if (by := one["answeredBy"]) else "Nobody answered"
    answers = [
        rendering.section(asked["text"], [asked["answer"] and f"Answer: {rendering.answer(asked)}"])
        for asked in one["questions"]
    ]
    return rendering.section(
        f"{at} {outcome} @{one['author']['handle']} [ask {one['id']}]", answers
    )


def _work(one: EndedWork) -> str:
    by = f" @{one['assignee']['handle']}" if one["assignee"] else ""
    heading = f"{rendering.local_time(one['updatedAt'])}{by} [work item {one['id']}]"
    return rendering.section(heading, [one["title"], one["note"]])
