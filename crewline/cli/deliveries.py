"""What `crewline repo` and `crewline webhook` share."""

import sys

import typer

from crewline.cli.connection import Connection
from crewline.cli.input import decoded, plain
from crewline.cli.output import show, table
from crewline.client.api import Json

STATUS = """status {
  health problem lastSuccessAt waitingCount failureCount
  failures { kind ref itemId error attempts failedAt nextAttemptAt }
}"""


def read_secret(prompt: str) -> str:
    """Never from an argument, which other users and the shell's history could read."""
    if sys.stdin.isatty():
        return str(typer.prompt(prompt, hide_input=True, err=True))
    return plain(decoded(sys.stdin.buffer.read(), "Standard input"))


def listed(rows: list[list[str]], statuses: list[Json | None]) -> str:
    """A line for each row, with its failures under it."""
    headings = table([*row, _summary(one)] for row, one in zip(rows, statuses, strict=True))
    lines = []
    for heading, status in zip(headings.splitlines(), statuses, strict=True):
        lines += [heading, *(f"  {line}" for line in _details(status))]
    return "\n".join(lines)


def retry(server: Connection, destination: Json, as_json: bool) -> None:
    document = "mutation($id: ID!) { retryDeliveries(id: $id) }"
    count = server.call(document, id=destination["id"])["retryDeliveries"]
    text = f"Trying {count} again." if count else "Nothing has failed."
    show({"id": destination["id"], "retried": count}, as_json, text)


def _summary(status: Json | None) -> str:
    if status is None:
        return ""
    waiting = f", {status['waitingCount']} waiting" if status["waitingCount"] else ""
    return f"{status['health'].lower().replace('_', ' ')}{waiting}"


def _details(status: Json | None) -> list[str]:
    if status is None:
        return []
    lines = [status["problem"]] if status["health"] == "WRONG_KEY" else []
    for failure in status["failures"]:
        subject = f"{failure['kind'].lower()} {failure['ref'] or failure['itemId'] or ''}".strip()
        due = failure["nextAttemptAt"]
        outlook = f"next try {due[:19].replace('T', ' ')} UTC" if due else "given up"
        lines.append(f"{subject} ({outlook}): {failure['error']}")
    if more := status["failureCount"] - len(status["failures"]):
        lines.append(f"and {more} more")
    return lines
