"""The tree of fields that an operation selects, with fragments and @skip worked out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from graphql import (
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLError,
    GraphQLField,
    GraphQLIncludeDirective,
    GraphQLInterfaceType,
    GraphQLObjectType,
    GraphQLSchema,
    GraphQLSkipDirective,
    GraphQLUnionType,
    InlineFragmentNode,
    SelectionSetNode,
    get_directive_values,
    get_named_type,
)
from graphql.execution.values import VariableValues
from strawberry.schema.schema_converter import GraphQLCoreConverter
from strawberry.types.field import StrawberryField

from crewline.core.errors import invalid
from crewline.server.graphql.documents import Operation
from crewline.server.graphql.errors import BadRequest

MOST_SELECTIONS = 5_000
# Stock tools unwrap types further down than an operator may let data be nested.
DEEPEST_INTROSPECTION = 110


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    """One key of the reply."""

    key: str
    name: str
    parent: GraphQLObjectType
    definition: GraphQLField
    declared: StrawberryField | None  # None in introspection
    nodes: list[FieldNode]
    selections: dict[GraphQLObjectType, list["Field"]]  # for each type that its value may have

    def metadata(self, name: str, default: Any) -> Any:
        return self.declared.metadata.get(name, default) if self.declared else default


def declaration(element: Any) -> Any:
    """The Strawberry definition that a graphql-core type, field or argument was made from."""
    return element.extensions.get(GraphQLCoreConverter.DEFINITION_BACKREF)


def descendants(fields: Iterable[Field]) -> Iterator[Field]:
    """The fields, and all that are selected below them."""
    for field in fields:
        yield field
        for selection in field.selections.values():
            yield from descendants(selection)


class Planner:
    """Counts its steps, since a few fragments can stand for billions of fields."""

    def __init__(
        self, schema: GraphQLSchema, operation: Operation, variables: VariableValues, deepest: int
    ) -> None:
        self._schema = schema
        self._operation = operation
        self._variables = variables
        self._deepest = deepest
        self.steps = 0

    def root_fields(self) -> list[Field]:
        node = self._operation.node
        root = self._schema.get_root_type(node.operation)
        assert root, "validation refuses a kind of operation that the schema lacks"
        try:
            return self._select(root, [node.selection_set], depth=1)
        except GraphQLError as error:  # a null variable in @skip or @include
            raise BadRequest([error]) from None
        except RecursionError:
            raise invalid("The document's fragments are nested too deeply.") from None

    def _select(
        self, parent: GraphQLObjectType, sets: list[SelectionSetNode], depth: int
    ) -> list[Field]:
        deepest = DEEPEST_INTROSPECTION if parent.name.startswith("__") else self._deepest
        if depth > deepest:
            raise invalid(f"The document is nested more than {deepest} fields deep.")
        by_key: dict[str, list[FieldNode]] = {}
        spread: set[str] = set()
        for selections in sets:
            for node in self._flatten(parent, selections, spread):
                by_key.setdefault((node.alias or node.name).value, []).append(node)
        return [self._field(parent, key, nodes, depth) for key, nodes in by_key.items()]

    def _field(
        self, parent: GraphQLObjectType, key: str, nodes: list[FieldNode], depth: int
    ) -> Field:
        name = nodes[0].name.value
        definition = self._schema.get_field(parent, name)
        assert definition, "validation refuses an unknown field"
        sets = [node.selection_set for node in nodes if node.selection_set]
        selections = {
            type_: self._select(type_, sets, depth + 1)
            for type_ in self._object_types(get_named_type(definition.type))
        }
        return Field(key, name, parent, definition, declaration(definition), nodes, selections)

    def _flatten(
        self, parent: GraphQLObjectType, selections: SelectionSetNode, spread: set[str]
    ) -> Iterator[FieldNode]:
        for node in selections.selections:
            self.steps += 1
            if self.steps > MOST_SELECTIONS:
                raise invalid(
                    f"With its fragments written out, the document has more than"
                    f" {MOST_SELECTIONS:,} selections. Ask for less at once."
                )
            if node.directives and not self._is_included(node):
                continue
            if isinstance(node, FieldNode):
                yield node
            elif isinstance(node, FragmentSpreadNode):
                fragment = self._operation.fragments[node.name.value]
                if node.name.value not in spread and self._applies(fragment, parent):
                    spread.add(node.name.value)
                    yield from self._flatten(parent, fragment.selection_set, spread)
            elif isinstance(node, InlineFragmentNode) and self._applies(node, parent):
                yield from self._flatten(parent, node.selection_set, spread)

    def _is_included(self, node: Any) -> bool:
        skip = get_directive_values(GraphQLSkipDirective, node, self._variables)
        if skip and skip["if"]:
            return False
        include = get_directive_values(GraphQLIncludeDirective, node, self._variables)
        return not include or include["if"]

    def _applies(
        self, fragment: FragmentDefinitionNode | InlineFragmentNode, parent: GraphQLObjectType
    ) -> bool:
        named = fragment.type_condition
        return not named or parent in self._object_types(self._schema.get_type(named.name.value))

    def _object_types(self, type_: object) -> list[GraphQLObjectType]:
        if isinstance(type_, GraphQLInterfaceType | GraphQLUnionType):
            return self._schema.get_possible_types(type_)
        return [type_] if isinstance(type_, GraphQLObjectType) else []
