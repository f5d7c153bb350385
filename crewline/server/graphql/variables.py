"""Checking and coercing a request's variables."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from graphql import (
    GraphQLError,
    GraphQLInputObjectType,
    GraphQLInputType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLSchema,
    OperationDefinitionNode,
    Undefined,
    get_variable_values,
    is_required_input_field,
)
from graphql.execution.get_variable_signature import get_variable_signature
from graphql.execution.values import VariableValues, VariableValueSource
from graphql.utilities.coerce_input_value import coerce_default_value

from crewline.core.errors import invalid
from crewline.server.graphql.errors import BadRequest, Json

DEEPEST_VALUE = 32
MOST_VALUES = 20_000
MOST_ERRORS = 10

_SURROGATE = re.compile("[\ud800-\udfff]")

Coerce = Callable[[Any], Any]


def is_storable(text: str) -> bool:
    return "\0" not in text and (text.isascii() or not _SURROGATE.search(text))


def check_text(text: str, what: str) -> None:
    if not is_storable(text):
        raise invalid(f"{what} holds a NUL or a lone surrogate, which no string may.")


def _check_values(values: Any, path: tuple[str | int, ...], allowance: int) -> int:
    """Refuses bad strings and huge or deep values. Returns what is left of `allowance`."""
    allowance -= len(values)
    if allowance < 0:
        raise invalid(f"The variables hold more than {MOST_VALUES:,} values.")
    if len(path) > DEEPEST_VALUE:
        raise invalid(f"The variables are nested more than {DEEPEST_VALUE} deep.")
    for key, value in values.items() if isinstance(values, dict) else enumerate(values):
        if isinstance(key, str):
            check_text(key, "A name in the variables")
        if isinstance(value, str):
            if not is_storable(value):
                check_text(value, f"Variable ${'.'.join(map(str, (*path, key))):.200}")
        elif isinstance(value, (dict, list, tuple)):
            allowance = _check_values(value, (*path, key), allowance)
    return allowance


class VariableReader:
    """Coerces well-formed values itself, and has graphql-core judge all others."""

    def __init__(self, schema: GraphQLSchema, operation: OperationDefinitionNode) -> None:
        self._schema = schema
        self._definitions = operation.variable_definitions or ()
        signatures = (get_variable_signature(schema, node) for node in self._definitions)
        self._declared = [
            (signature, _coercer(signature.type))
            for signature in signatures
            if not isinstance(signature, GraphQLError)  # validation has ruled these out
        ]

    def read(self, given: Json) -> VariableValues:
        _check_values(given, (), MOST_VALUES)
        try:
            return self._read_well_formed(given)
        except Exception:
            judged = get_variable_values(self._schema, self._definitions, given, MOST_ERRORS)
        if isinstance(judged, list):
            raise BadRequest(judged)
        return judged

    def _read_well_formed(self, given: Json) -> VariableValues:
        sources, coerced = {}, {}
        for signature, coerce in self._declared:
            name = signature.name
            value = given.get(name, Undefined)
            sources[name] = VariableValueSource(signature, value)
            if value is not Undefined:
                coerced[name] = coerce(value)
            elif signature.default is not None:
                coerced[name] = coerce_default_value(signature)
            elif isinstance(signature.type, GraphQLNonNull):
                raise ValueError
        return VariableValues(sources, coerced)


def _coercer(type_: GraphQLInputType) -> Coerce:
    """A function that coerces a value of `type_`, or raises any exception."""
    required = isinstance(type_, GraphQLNonNull)
    inner = type_.of_type if isinstance(type_, GraphQLNonNull) else type_
    coerce: Coerce
    if isinstance(inner, GraphQLList):
        coerce = _list_coercer(_coercer(inner.of_type))
    elif isinstance(inner, GraphQLInputObjectType):
        coerce = _object_coercer(inner)
    else:
        coerce = inner.coerce_input_value

    def coerce_or_null(value: Any) -> Any:
        coerced = (Undefined if required else None) if value is None else coerce(value)
        if coerced is Undefined:
            raise ValueError
        return coerced

    return coerce_or_null


def _list_coercer(coerce: Coerce) -> Coerce:
    return lambda items: [coerce(item) for item in items] if type(items) is list else Undefined


@cache
def _object_coercer(type_: GraphQLInputObjectType) -> Coerce:
    required = {name for name, field in type_.fields.items() if is_required_input_field(field)}
    defaults = {
        name: default
        for name, field in type_.fields.items()
        if (default := coerce_default_value(field)) is not Undefined
    }

    @cache  # on first use, since an input type may hold itself
    def coercers() -> dict[str, Coerce]:
        return {name: _coercer(field.type) for name, field in type_.fields.items()}

    def coerce(given: Any) -> Any:
        if type_.is_one_of or not required <= given.keys():
            return Undefined
        fields, coerced = coercers(), defaults.copy()
        for name, value in given.items():
            coerced[name] = fields[name](value)
        return type_.out_type(coerced)

    return coerce
