"""One run of a compiled plan.

The reply is built in place. A value that is not there yet is filled in by a later wave, and one
that failed is marked where it stands. Paths and the spread of nulls are worked out at the end,
only if something failed, so a run that goes well pays for neither.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, cast

from graphql import (
    GraphQLList,
    GraphQLNonNull,
    GraphQLOutputType,
    GraphQLResolveInfo,
    GraphQLSchema,
    OperationType,
    get_nullable_type,
)
from graphql.execution.values import VariableValues
from graphql.pyutils import is_awaitable

from crewline.core.errors import Refusal, invalid
from crewline.server.graphql.documents import Operation
from crewline.server.graphql.errors import Json, shown
from crewline.server.graphql.plan import Field

MOST_ERRORS = 100

# (value, run, holder, slot) -> what to put in holder[slot]. It raises if the value is unfit.
Complete = Callable[[Any, "Run", Any, Any], Any]
Path = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Failure:
    error: Exception


class _NullSpreads(Exception):
    """A position that may not be null failed, so the one that holds it fails too."""


class Run:
    __slots__ = (
        "allowance", "arguments", "built", "chosen", "context", "errors", "failed", "infos",
        "operation", "schema", "variables", "waiting",
    )  # fmt: skip

    def __init__(
        self,
        schema: GraphQLSchema,
        operation: Operation,
        variables: VariableValues,
        context: object,
        allowance: int,
    ) -> None:
        self.schema = schema
        self.operation = operation
        self.variables = variables
        self.context = context
        self.allowance = allowance  # how many more values the reply may hold
        self.waiting: list[tuple[Awaitable[Any], Complete, Any, Any]] = []
        self.arguments: dict[Field, Json] = {}
        self.infos: dict[Field, GraphQLResolveInfo[Any]] = {}
        self.chosen: dict[int, list[Field]] = {}  # by the id of a union's or interface's object
        self.built: dict[tuple[int, Complete], tuple[Json, object]] = {}
        self.failed = False
        self.errors: list[Json] = []

    def info(self, field: Field) -> GraphQLResolveInfo[Any]:
        """One for all the rows of a field, so it has no path."""
        if field not in self.infos:
            absent = cast(Any, None)
            self.infos[field] = GraphQLResolveInfo(
                field.name, field.nodes, field.definition.type, field.parent, absent, self.schema,
                self.operation.fragments, None, self.operation.node, self.variables, self.context,
                is_awaitable, None, absent,
            )  # fmt: skip
        return self.infos[field]

    def spend(self, values: int) -> None:
        """The cost cap has to guess how long lists and texts are. This holds if it guessed low."""
        self.allowance -= values
        if self.allowance < 0:
            raise self.too_large()

    def too_large(self) -> Refusal:
        if self.operation.node.operation is OperationType.MUTATION:
            return invalid(
                "The change was made, but its reply would be too large. Do not repeat it."
            )
        return invalid(
            "The reply would be too large. Ask for fewer nested lists, or for less text."
        )

    def fail(self, error: Exception) -> Failure:
        self.failed = True
        return Failure(error)

    async def settle(self) -> None:
        """Fills in what is awaited, a wave at a time, so that loaders see whole batches."""
        while wave := self.waiting:
            self.waiting = []
            if self.allowance < 0:
                _abandon(wave, self)
                return
            values = await _outcomes([awaited for awaited, _, _, _ in wave])
            for value, (_, complete, holder, slot) in zip(values, wave, strict=True):
                try:
                    holder[slot] = complete(value, self, holder, slot)
                except Exception as error:
                    holder[slot] = self.fail(error)

    def finish(self, data: Json, fields: list[Field]) -> Json | None:
        """Turns the failures in `data` into nulls and `errors`."""
        if self.failed:
            try:
                self._clear_object(data, fields, ())
            except _NullSpreads:
                return None
        return data

    def reply(self, data: Json | None) -> Json:
        return {"data": data, "errors": self.errors} if self.errors else {"data": data}

    def _clear_object(self, data: Json, fields: list[Field], path: Path) -> None:
        for field in fields:
            key = field.key
            data[key] = self._cleared(data[key], field, field.definition.type, (*path, key))

    def _cleared(self, value: Any, field: Field, type_: GraphQLOutputType, path: Path) -> Any:
        inner = get_nullable_type(type_)
        try:
            if isinstance(value, Failure):
                self._report(value.error, field, path)
                raise _NullSpreads
            if value is not None and isinstance(inner, GraphQLList):
                for index, item in enumerate(value):
                    value[index] = self._cleared(item, field, inner.of_type, (*path, index))
            elif value is not None and field.selections:
                fields = field.selections.get(cast(Any, inner))
                self._clear_object(
                    value, self.chosen[id(value)] if fields is None else fields, path
                )
        except _NullSpreads:
            if isinstance(type_, GraphQLNonNull):
                raise
            return None
        return value

    def _report(self, error: Exception, field: Field, path: Path) -> None:
        if len(self.errors) >= MOST_ERRORS:
            return
        places = (node.loc for node in field.nodes if node.loc)
        locations = [place.source.get_location(place.start).formatted for place in places]
        self.errors += (
            {"locations": locations, **each, "path": list(path)} for each in shown(error)
        )


async def _outcomes(awaited: list[Awaitable[Any]]) -> list[Any]:
    """Each one's result or exception. They run together; one alone needs no task."""
    if len(awaited) > 1:
        awaited = [asyncio.ensure_future(each) for each in awaited]
    outcomes = []
    for each in awaited:
        try:
            outcomes.append(await each)
        except Exception as error:
            outcomes.append(error)
        except asyncio.CancelledError:
            started = [other for other in awaited if asyncio.isfuture(other)]
            for other in started:
                other.cancel()
            await asyncio.gather(*started, return_exceptions=True)
            raise
    return outcomes


def _abandon(wave: list[tuple[Awaitable[Any], Complete, Any, Any]], run: Run) -> None:
    """Loads nothing more for a reply that is already too large."""
    for awaited, _, holder, slot in wave:
        asyncio.ensure_future(awaited).cancel()
        holder[slot] = run.fail(run.too_large())
