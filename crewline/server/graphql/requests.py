"""What the transports have in common: reading a request, and learning who sent it."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from starlette.types import Scope

from crewline.core.errors import invalid
from crewline.server.graphql.engine import Engine
from crewline.server.graphql.errors import Json

Parameters = tuple[str, Json | None, str | None]  # document, variables, operation name


@dataclass(frozen=True, slots=True)
class Api:
    engine: Engine
    # (bearer token, connection, Plan.is_batched) -> the resolvers' context
    authenticate: Callable[[str | None, Scope, bool], Awaitable[Any]]


def bearer_token(authorization: object) -> str | None:
    words = authorization.split() if isinstance(authorization, str) else []
    if len(words) == 2 and words[0].lower() == "bearer" and _is_plain(words[1]):
        return words[1]
    return None


def _is_plain(token: str) -> bool:
    return token.isascii() and token.isprintable()


def read_json(text: str | bytes, what: str) -> Any:
    """Not by orjson: for one lone surrogate it refuses the whole text, without saying where."""
    try:
        return json.loads(text)
    except ValueError as error:
        raise invalid(f"{what} is not valid JSON: {error}.") from None
    except RecursionError:
        raise invalid(f"{what} is nested too deeply.") from None


def read_parameters(given: object) -> Parameters:
    if not isinstance(given, dict):
        raise invalid('A request is one JSON object, such as {"query": "{ __typename }"}.')
    document, variables, name = (
        given.get("query"),
        given.get("variables"),
        given.get("operationName"),
    )
    if not isinstance(document, str):
        raise invalid("`query` must be a string that holds a GraphQL document.")
    if name is not None and not isinstance(name, str):
        raise invalid("`operationName` must be a string or null.")
    for key in ("variables", "extensions"):
        if (value := given.get(key)) is not None and not isinstance(value, dict):
            raise invalid(f"`{key}` must be a JSON object or null.")
    return document, variables, name or None
