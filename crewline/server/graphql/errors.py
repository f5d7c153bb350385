"""What a caller is shown of an exception, and what the log is."""

import logging
import traceback
from collections.abc import Iterable
from typing import Any

from graphql import GraphQLError

from crewline.core.errors import Code, Refusal
from crewline.server.counters import ERRORS, counters

logger = logging.getLogger("crewline.graphql")

Json = dict[str, Any]

LONGEST_MESSAGE = 1_000  # graphql-core quotes the input that it refuses


class BadRequest(Exception):
    """Faults that graphql-core found in a document, its variables or its arguments."""

    def __init__(self, errors: Iterable[GraphQLError]) -> None:
        self.errors = list(errors)


def shown(error: Exception) -> list[Json]:
    """The GraphQL errors that stand for `error`. An unexpected one is logged and masked."""
    if isinstance(error, Refusal):
        counters.add(ERRORS[error.code])
        return [{"message": error.message, "extensions": error.extensions}]
    if isinstance(error, BadRequest):
        counters.add(ERRORS[Code.INVALID_ARGUMENT])
        extensions = {"code": Code.INVALID_ARGUMENT.value}
        return [
            {**each.formatted, "message": each.message[:LONGEST_MESSAGE], "extensions": extensions}
            for each in error.errors
        ]
    _log(error)
    counters.add(ERRORS[Code.INTERNAL])
    return [{"message": "Internal error.", "extensions": {"code": Code.INTERNAL.value}}]


def is_unavailable(errors: list[Json]) -> bool:
    return any(error["extensions"]["code"] == Code.UNAVAILABLE for error in errors)


def _log(error: Exception) -> None:
    """An exception's text can quote a message or a secret, so it is left out.

    The exceptions to that are those which speak only of our own code or SQL.
    """
    sqlstate = getattr(error, "sqlstate", None) or ""
    about_code = isinstance(error, AttributeError | NameError) or sqlstate.startswith("42")
    logger.error(
        "Unexpected %s %s\n%s",
        type(error).__name__,
        error if about_code else sqlstate,
        "".join([*traceback.format_tb(error.__traceback__), *getattr(error, "__notes__", ())]),
    )
