"""Turns planned fields into functions that build the reply.

graphql-core decides again, for every value, what its field and type call for. Here that is
decided once for each document, and what is left for a plain field is one `getattr`.
"""

from collections.abc import Callable
from datetime import datetime
from enum import Enum
from typing import Any

import orjson
import strawberry
from graphql import (
    GraphQLEnumType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    GraphQLOutputType,
    GraphQLScalarType,
    Undefined,
    default_type_resolver,
    get_named_type,
    get_nullable_type,
)
from graphql.pyutils import is_awaitable, is_iterable

from crewline.server.graphql.calls import Call, argument_values, resolver_call
from crewline.server.graphql.execution import Complete, Run
from crewline.server.graphql.plan import Field, declaration

# A value of exactly this class goes into the reply as it is, an id as its digits. orjson writes a
# datetime as `isoformat` does, ten times faster.
READY_CLASSES = {"String": str, "ID": int, "Boolean": bool, "DateTime": datetime}

BYTES_A_VALUE = 32  # how text counts against the size of a reply

# The classes met so far whose instances are neither null, an exception nor awaitable.
_ordinary: set[type] = set()

Choose = Callable[[Any, Run], GraphQLObjectType]


class Compiler:
    def __init__(self, schema: strawberry.Schema) -> None:
        self._schema = schema

    def root(self, fields: list[Field]) -> Complete:
        return self._object(fields, None, None)

    def value(self, field: Field, type_: GraphQLOutputType) -> Complete:
        """Completes a value that `field` resolved to, or an item of it."""
        inner = get_nullable_type(type_)
        special = _special(field, required=isinstance(type_, GraphQLNonNull))
        if isinstance(inner, GraphQLList):
            return _list(field, self.value(field, inner.of_type), special)
        if isinstance(inner, GraphQLScalarType | GraphQLEnumType):
            return _leaf(inner, special)
        if isinstance(inner, GraphQLObjectType):
            return self._object(
                field.selections[inner], special, field if inner.is_type_of else None
            )
        return self._abstract(field, special)

    def _step(self, field: Field) -> tuple[str, str | None, type | None, Complete]:
        """The key, the attribute to read, the class that needs no more work, and that work."""
        complete = self.value(field, field.definition.type)
        if field.declared and field.metadata("long", False):
            return field.key, field.declared.python_name, None, _long_text(complete)
        if field.declared and field.declared.is_basic_field:
            inner = get_nullable_type(field.definition.type)
            ready = READY_CLASSES.get(inner.name) if isinstance(inner, GraphQLScalarType) else None
            if _selects_only_scalars(field):
                complete = _once_an_object(complete)
            return field.key, field.declared.python_name, ready, complete
        if field.definition.subscribe:
            return field.key, None, None, complete  # the source is the event
        call = resolver_call(self._schema, field)
        if characters := field.metadata("characters", None):
            call, complete = _paid_in_advance(call, field, characters), _paid_up(complete)

        def resolve(source: Any, run: Run, holder: Any, slot: Any) -> Any:
            return complete(call(source, run), run, holder, slot)

        return field.key, None, None, resolve

    def _object(
        self, fields: list[Field], special: "Special | None", checked: Field | None
    ) -> Complete:
        """`checked` is the field whose values must pass their type's `is_type_of`."""
        steps = [self._step(field) for field in fields if field.name != "__typename"]
        # Copying a dict is quicker than growing one, and keeps the keys in the document's order.
        blank = {one.key: one.parent.name if one.name == "__typename" else None for one in fields}

        def complete(source: Any, run: Run, holder: Any, slot: Any) -> Any:
            if type(source) not in _ordinary and special and _is_special(source):
                return special(source, run, holder, slot, complete)
            if checked:
                _check_type(checked, get_named_type(checked.definition.type), source, run)
            data: dict[str, Any] = blank.copy()
            for key, attribute, ready, work in steps:
                try:
                    value = getattr(source, attribute) if attribute else source
                    if type(value) is not ready:
                        data[key] = work(value, run, data, key)
                    else:
                        data[key] = f"{value}" if ready is int else value
                except Exception as error:
                    data[key] = run.fail(error)
            return data

        return complete

    def _abstract(self, field: Field, special: "Special") -> Complete:
        choose = type_chooser(field)
        members = {
            type_: (self._object(fields, None, None), fields)
            for type_, fields in field.selections.items()
        }
        by_class = {
            getattr(declaration(type_).origin, "row_class", None): member
            for type_, member in members.items()
        }

        def complete(value: Any, run: Run, holder: Any, slot: Any) -> Any:
            if type(value) not in _ordinary and _is_special(value):
                return special(value, run, holder, slot, complete)
            build, fields = by_class.get(type(value)) or members[choose(value, run)]
            data = build(value, run, holder, slot)
            run.chosen[id(data)] = fields
            return data

        return complete


def type_chooser(field: Field) -> Choose:
    """Finds which of the field's object types a value has. `is_type_of` may not be async."""
    named: Any = get_named_type(field.definition.type)
    if isinstance(named, GraphQLObjectType):
        return lambda value, run: named
    tests = [(declaration(type_).is_type_of, type_) for type_ in field.selections]
    if not all(test for test, _ in tests) or getattr(declaration(named), "resolve_type", None):
        tests = []
    by_name = {type_.name: type_ for type_ in field.selections}

    def choose(value: Any, run: Run) -> GraphQLObjectType:
        info = run.info(field)
        for is_type_of, type_ in tests:
            if is_type_of(value, info):
                return type_
        name: Any = (named.resolve_type or default_type_resolver)(value, info, named)
        _check_type(field, by_name.get(name), value, run)
        return by_name[name]

    return choose


def _check_type(field: Field, type_: Any, value: Any, run: Run) -> None:
    if type_ is None or (type_.is_type_of and not type_.is_type_of(value, run.info(field))):
        raise _unfit(field, value)


def _list(field: Field, complete_item: Complete, special: "Special") -> Complete:
    width = max((_width(fields) for fields in field.selections.values()), default=1)

    def complete(value: Any, run: Run, holder: Any, slot: Any) -> Any:
        if type(value) is not list:
            if _is_special(value):
                return special(value, run, holder, slot, complete)
            if not is_iterable(value):
                raise _unfit(field, value)
        items = [*value]
        run.spend(len(items) * width)
        for index, item in enumerate(items):
            try:
                items[index] = complete_item(item, run, items, index)
            except Exception as error:
                items[index] = run.fail(error)
        return items

    return complete


def _selects_only_scalars(field: Field) -> bool:
    return isinstance(get_nullable_type(field.definition.type), GraphQLObjectType) and all(
        one.declared
        and one.declared.is_basic_field
        and not one.selections
        and not one.declared.metadata
        for fields in field.selections.values()
        for one in fields
    )


def _once_an_object(complete: Complete) -> Complete:
    """The rows of a page often hold the very same object, such as their author."""

    def remembered(source: Any, run: Run, holder: Any, slot: Any) -> Any:
        if known := run.built.get(key := (id(source), complete)):
            return known[0]
        data = complete(source, run, holder, slot)
        if data is not None and not run.failed:
            run.built[key] = data, source  # keeping the source keeps its id from being reused
        return data

    return remembered


def _long_text(complete: Complete) -> Complete:
    def counted(text: Any, run: Run, holder: Any, slot: Any) -> Any:
        if type(text) is not str:
            return complete(text, run, holder, slot)
        if len(text) > BYTES_A_VALUE * 8:  # shorter ones are within the field's own cost
            run.spend(len(orjson.dumps(text)) // BYTES_A_VALUE)
        return text

    return counted


def _paid_up(complete: Complete) -> Complete:
    """Counts the bytes by which a loaded text is longer in JSON than its characters."""

    def counted(text: Any, run: Run, holder: Any, slot: Any) -> Any:
        if type(text) is str and len(text) > BYTES_A_VALUE * 8:
            run.spend((len(orjson.dumps(text)) - len(text)) // BYTES_A_VALUE)
        if is_awaitable(text):
            return run.waiting.append((text, counted, holder, slot))
        return complete(text, run, holder, slot)

    return counted


def _paid_in_advance(call: Call, field: Field, characters: Callable[..., int]) -> Call:
    """Counts the text that a resolver is about to load, so that too much is never loaded."""

    def paid(source: Any, run: Run) -> Any:
        run.spend(max(characters(source, **argument_values(field, run)), 0) // BYTES_A_VALUE)
        return call(source, run)

    return paid


def _width(fields: list[Field]) -> int:
    """How many values an object adds to the reply, leaving out what its lists hold."""
    return len(fields) + sum(
        max(map(_width, field.selections.values()), default=0)
        for field in fields
        if not isinstance(get_nullable_type(field.definition.type), GraphQLList)
    )


def _leaf(type_: GraphQLScalarType | GraphQLEnumType, special: "Special") -> Complete:
    serialize = type_.coerce_output_value
    quick_class: type | None = None
    quick: Callable[[Any], Any] = str
    if type_.name == "ID":
        quick_class = int
    elif isinstance(type_, GraphQLEnumType) and (declared := declaration(type_)):
        members: type[Enum] = declared.wrapped_cls
        quick_class, quick = members, {member: serialize(member) for member in members}.__getitem__

    def complete(value: Any, run: Run, holder: Any, slot: Any) -> Any:
        if type(value) is quick_class:
            return quick(value)
        if type(value) not in _ordinary and _is_special(value):
            return special(value, run, holder, slot, complete)
        serialized = serialize(value)
        if serialized is None or serialized is Undefined:
            raise TypeError(f"{type_} serialized a value as null.")
        return serialized

    return complete


Special = Callable[[Any, Run, Any, Any, Complete], None]


def _is_special(value: Any) -> bool:
    if value is None or value is Undefined or isinstance(value, Exception) or is_awaitable(value):
        return True
    _ordinary.add(type(value))
    return False


def _special(field: Field, required: bool) -> Special:
    """Deals with a null, an exception or an awaitable in place of a value."""

    def special(value: Any, run: Run, holder: Any, slot: Any, complete: Complete) -> None:
        if value is None or value is Undefined:
            if required:
                raise _unfit(field, value)
        elif isinstance(value, Exception):
            raise value
        else:
            run.waiting.append((value, complete, holder, slot))

    return special


def _unfit(field: Field, value: object) -> TypeError:
    error = TypeError()
    # The log shows notes, but not an exception's text.
    error.add_note(f"{field.parent}.{field.name} cannot be a {type(value).__name__}.")
    return error
