"""Python types for GraphQL selections, inputs and enums."""

import keyword
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from graphql import (
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLEnumType,
    GraphQLInputObjectType,
    GraphQLList,
    GraphQLNamedType,
    GraphQLNonNull,
    GraphQLObjectType,
    GraphQLScalarType,
    GraphQLSchema,
    GraphQLType,
    InlineFragmentNode,
    SelectionSetNode,
    assert_abstract_type,
    get_named_type,
    is_required_input_field,
)

_SCALARS = {
    "Boolean": "bool",
    "DateTime": "str",
    "Float": "float",
    "ID": "str",
    "Int": "int",
    "Long": "int",
    "String": "str",
}


class _Selected(NamedTuple):
    node: FieldNode
    is_conditional: bool  # under @include or @skip


class TypeWriter:
    """Declares each type once, before its first use. `take` hands over what is new."""

    def __init__(
        self, schema: GraphQLSchema, fragments: Mapping[str, FragmentDefinitionNode]
    ) -> None:
        self._schema = schema
        self._fragments = fragments
        self._declarations: dict[str, str] = {}
        self._taken: set[str] = set()
        self._selection_names: dict[tuple[int, ...], str] = {}

    def continued(self, fragments: Mapping[str, FragmentDefinitionNode]) -> "TypeWriter":
        """A writer for a module that can import all that has been declared here."""
        writer = TypeWriter(self._schema, fragments)
        writer._declarations = dict(self._declarations)
        writer._taken = set(self._declarations)
        writer._selection_names = dict(self._selection_names)
        return writer

    def take(self) -> dict[str, str]:
        """The declarations since the last call, by name."""
        new = {name: text for name, text in self._declarations.items() if name not in self._taken}
        self._taken.update(new)
        return new

    def fragment(self, name: str) -> str:
        definition = self._fragments[name]
        type_ = self._schema.type_map[definition.type_condition.name.value]
        return self.selection(name, type_, [definition.selection_set])

    def selection(
        self, name: str, type_: GraphQLNamedType, sets: Sequence[SelectionSetNode]
    ) -> str:
        """The type of what these sets select. It is called `name`, unless it has a name already."""
        first, *others = (one for selections in sets for one in selections.selections)
        if isinstance(first, FragmentSpreadNode) and not others and not first.directives:
            condition = self._fragments[first.name.value].type_condition.name.value
            if condition == type_.name:
                return self.fragment(first.name.value)
        identity = tuple(map(id, sets))
        if identity not in self._selection_names:
            if isinstance(type_, GraphQLObjectType):
                self._object(name, [type_], sets)
            else:
                self._union(name, type_, sets)
            self._selection_names[identity] = name
        return self._selection_names[identity]

    def annotation(self, type_: GraphQLType, selected: str = "") -> str:
        """`selected` names the innermost type, if that is an object."""
        if not isinstance(type_, GraphQLNonNull):
            return f"{self._not_null(type_, selected)} | None"
        return self._not_null(type_.of_type, selected)

    def _not_null(self, type_: GraphQLType, selected: str) -> str:
        if isinstance(type_, GraphQLList):
            return f"list[{self.annotation(type_.of_type, selected)}]"
        if isinstance(type_, GraphQLScalarType):
            return _SCALARS[type_.name]
        if isinstance(type_, GraphQLEnumType):
            self._declare(type_.name, f"{type_.name} = {_literal(list(type_.values))}")
            return type_.name
        if isinstance(type_, GraphQLInputObjectType):
            fields = {
                key: _entry(self.annotation(field.type), is_required_input_field(field))
                for key, field in type_.fields.items()
            }
            self._declare(type_.name, _typed_dict(type_.name, fields))
            return type_.name
        return selected

    def _union(self, name: str, type_: GraphQLNamedType, sets: Sequence[SelectionSetNode]) -> None:
        """A member for each type with fields of its own. The remaining types share one."""
        alike: dict[tuple[int, ...], list[GraphQLObjectType]] = {}
        possible = self._schema.get_possible_types(assert_abstract_type(type_))
        for member in sorted(possible, key=lambda member: member.name):
            nodes = tuple(id(one.node) for one in self._collect(member, sets))
            alike.setdefault(nodes, []).append(member)
        members = []
        for types in alike.values():
            members.append(f"{name}{types[0].name if len(types) == 1 else 'Other'}")
            self._object(members[-1], types, sets)
        self._declare(name, f"{name} = {' | '.join(members)}")

    def _object(
        self, name: str, types: list[GraphQLObjectType], sets: Sequence[SelectionSetNode]
    ) -> None:
        by_key: dict[str, list[_Selected]] = {}
        for one in self._collect(types[0], sets):
            by_key.setdefault((one.node.alias or one.node.name).value, []).append(one)
        fields = {
            key: _entry(
                self._field(f"{name}{key[0].upper()}{key[1:]}", types, [one.node for one in uses]),
                not all(one.is_conditional for one in uses),
            )
            for key, uses in by_key.items()
        }
        self._declare(name, _typed_dict(name, fields))

    def _field(self, name: str, owners: list[GraphQLObjectType], nodes: list[FieldNode]) -> str:
        if nodes[0].name.value == "__typename":
            return _literal([owner.name for owner in owners])
        type_ = owners[0].fields[nodes[0].name.value].type
        sets = [node.selection_set for node in nodes if node.selection_set]
        selected = self.selection(name, get_named_type(type_), sets) if sets else ""
        return self.annotation(type_, selected)

    def _collect(
        self, type_: GraphQLObjectType, sets: Sequence[SelectionSetNode], conditional: bool = False
    ) -> Iterator[_Selected]:
        """The fields that an object of this type gets, through any fragments."""
        for node in (one for selections in sets for one in selections.selections):
            is_conditional = conditional or bool(node.directives)
            if isinstance(node, FieldNode):
                yield _Selected(node, is_conditional)
                continue
            fragment = (
                self._fragments[node.name.value] if isinstance(node, FragmentSpreadNode) else node
            )
            assert isinstance(fragment, FragmentDefinitionNode | InlineFragmentNode)
            if not fragment.type_condition or self._is_a(type_, fragment.type_condition.name.value):
                yield from self._collect(type_, [fragment.selection_set], is_conditional)

    def _is_a(self, type_: GraphQLObjectType, name: str) -> bool:
        other = self._schema.type_map[name]
        if isinstance(other, GraphQLObjectType):
            return other is type_
        return self._schema.is_sub_type(assert_abstract_type(other), type_)

    def _declare(self, name: str, declaration: str) -> None:
        if self._declarations.setdefault(name, declaration) != declaration:
            raise ValueError(f"Two types would be called {name}. Rename a fragment or operation.")


def _entry(annotation: str, is_required: bool) -> str:
    return annotation if is_required else f"NotRequired[{annotation}]"


def _literal(values: list[str]) -> str:
    return f"Literal[{', '.join(map(repr, values))}]"


def _typed_dict(name: str, fields: dict[str, str]) -> str:
    # A class cannot have a field called `from`, and would mangle `__typename`.
    if any(keyword.iskeyword(key) or key.startswith("__") for key in fields):
        entries = ", ".join(f"{key!r}: {annotation}" for key, annotation in fields.items())
        return f"{name} = TypedDict({name!r}, {{{entries}}})"
    lines = [f"    {key}: {annotation}" for key, annotation in fields.items()]
    return "\n".join([f"class {name}(TypedDict):", *lines])
