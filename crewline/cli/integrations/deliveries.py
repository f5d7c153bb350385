"""What `crewline repo` and `crewline webhook` share."""

import sys

import typer

from crewline.cli.connection import CommandClient
from crewline.cli.input import decoded, plain
from crewline.cli.integrations import operations
from crewline.cli.integrations.operations import Status
from crewline.cli.output import show, table


def read_secret(prompt: str) -> str:
    """Reads a prompt or a pipe. An argument would show in `ps` and in the shell's history."""
    if sys.stdin.isatty():
        return str(typer.prompt(prompt, hide_input=True, err=True))
    return plain(decoded(sys.stdin.buffer.read(), "Standard input"))


def listed(rows: list[list[str]], statuses: list[Status | None]) -> str:
    """A line for each row, with its failures under it."""
    headings = table([*row, _summary(one)] for row, one in zip(rows, statuses, strict=True))
    lines = []
    for heading, status in zip(headings.splitlines(), statuses, strict=True):
        lines += [heading, *(f"  {line}" for line in _details(status))]
    return "\n".join(lines)


def retry(client: CommandClient, destination_id: str, as_json: bool) -> None:
    count = client.execute(operations.retry_deliveries(id=destination_id))["retryDeliveries"]
    text = f"Trying {count} again." if count else "Nothing has failed."
    show({"id": destination_id, "retried": count}, as_json, text)


def _summary(status: Status | None) -> str:
    if status is None:
        return ""
    waiting = f", {status['waitingCount']} waiting" if status["waitingCount"] else ""
    return f"{status['health'].lower().replace('_', ' ')}{waiting}"


def _details(status: Status | None) -> list[str]:
    if status is None:
        return []
    lines = [status["problem"]] if status["problem"] and status["health"] == "WRONG_KEY" else []
    for failure in status["failures"]:
        subject = f"{failure['kind'].lower()} {failure['ref'] or failure['itemId'] or ''}".strip()
        due = failure["nextAttemptAt"]
        outlook = f"next try {due[:19].replace('T', ' ')} UTC" if due else "given up"
        lines.append(f"{subject} ({outlook}): {failure['error']}")
    if more := status["failureCount"] - len(status["failures"]):
        lines.append(f"and {more} more")
    return lines
