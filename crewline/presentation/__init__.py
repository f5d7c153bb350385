"""The API's data as compact JSON: the replies of the MCP tools, and the output of `--json`.

Agents pay for every token, so whatever is empty or usual is left out. Text that an account wrote
is always a value, beside that account's handle and kind. A `note` says what a call did not do.
Nothing here calls the server.
"""

from collections.abc import Iterable

from crewline.client.requests import Json


def compact(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}


def moment(timestamp: str | None) -> str | None:
    """To the second. The server's times are in UTC."""
    return timestamp and f"{timestamp[:19]}Z"


def mentions(handles: Iterable[str]) -> str:
    return ", ".join(f"@{handle}" for handle in handles)
