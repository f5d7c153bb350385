"""Calling a field's resolver with the arguments that Strawberry would give it.

Strawberry converts the arguments and builds an Info for every call. Here that is done once for
all the rows of a field, by converters that are built once for each type.
"""

import dataclasses
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import strawberry
from graphql import GraphQLError, get_argument_values
from strawberry.relay import GlobalID
from strawberry.scalars import is_scalar
from strawberry.types import get_object_definition
from strawberry.types.arguments import convert_argument
from strawberry.types.base import StrawberryList, StrawberryOptional
from strawberry.types.enum import StrawberryEnumDefinition

from crewline.server.graphql.errors import BadRequest, Json
from crewline.server.graphql.execution import Run
from crewline.server.graphql.plan import Field, declaration

Call = Callable[[Any, Run], Any]  # (source, run) -> the resolver's result
Convert = Callable[[Any], Any]


def resolver_call(schema: strawberry.Schema, field: Field) -> Call:
    declared = field.declared
    if not declared or not declared.base_resolver or declared.extensions:
        return _wrapped_call(field)
    resolver = declared.base_resolver
    function = resolver.wrapped_func
    assert callable(function)
    info_name = resolver.info_parameter and resolver.info_parameter.name
    takes_source = (resolver.self_parameter, resolver.root_parameter, resolver.parent_parameter)
    source_names = [parameter.name for parameter in takes_source if parameter]
    converters = _argument_converters(schema, field.definition.args.items())

    def call(source: Any, run: Run) -> Any:
        arguments = run.arguments.get(field)
        if arguments is None:
            arguments = _converted(argument_values(field, run), converters, {})
            if info_name:
                arguments[info_name] = schema.config.info_class(run.info(field), declared)
            run.arguments[field] = arguments
        for name in source_names:
            arguments[name] = source
        return function(**arguments)

    return call


def _wrapped_call(field: Field) -> Call:
    """Introspection, and fields with extensions, are called as graphql-core calls them."""
    resolve = field.definition.subscribe or field.definition.resolve
    assert resolve
    return lambda source, run: resolve(source, run.info(field), **argument_values(field, run))


def argument_values(field: Field, run: Run) -> Json:
    try:
        return get_argument_values(field.definition, field.nodes[0], run.variables)
    except GraphQLError as error:
        raise BadRequest([error]) from None


Converters = dict[str, tuple[str, Convert | None]]  # GraphQL name -> Python name, converter


def _argument_converters(schema: strawberry.Schema, arguments: Any) -> Converters:
    declared = ((name, declaration(argument)) for name, argument in arguments)
    return {name: (each.python_name, _converter(schema, each.type)) for name, each in declared}


def _converted(values: Json, converters: Converters, into: Json) -> Json:
    for name, value in values.items():
        python_name, convert = converters[name]
        into[python_name] = convert(value) if convert else value
    return into


def _converter(schema: strawberry.Schema, type_: Any) -> Convert | None:
    """None where the value is passed as it is."""
    scalars = schema.schema_converter.scalar_registry
    if type(type_) is StrawberryOptional:
        return _converter(schema, type_.of_type)
    if isinstance(type_, StrawberryList):
        convert = _converter(schema, type_.of_type)
        return lambda items: (
            None if items is None else [*(map(convert, items) if convert else items)]
        )
    definition = get_object_definition(type_)
    if definition and definition.from_input is None:
        return _input_converter(schema, type_)
    if isinstance(type_, StrawberryEnumDefinition) or (
        is_scalar(type_, scalars) and type_ is not GlobalID
    ):
        return None
    return partial(convert_argument, type_=type_, scalar_registry=scalars, config=schema.config)


@cache
def _input_converter(schema: strawberry.Schema, type_: type) -> Convert:
    definition = get_object_definition(type_, strict=True)
    without_default = {
        field.python_name: None
        for field in definition.fields
        if field.default_value is field.default_factory is dataclasses.MISSING
    }

    @cache  # on first use, since an input type may hold itself
    def converters() -> Converters:
        return {
            schema.config.name_converter.from_field(field): (
                field.python_name,
                _converter(schema, field.resolve_type(type_definition=definition)),
            )
            for field in definition.fields
        }

    def convert(values: Json | None) -> Any:
        if values is None:
            return None
        return type_(**_converted(values, converters(), without_default.copy()))

    return convert
