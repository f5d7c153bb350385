"""From a document's text to one valid operation, in bounded time."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

from graphql import (
    DirectiveNode,
    DocumentNode,
    FragmentDefinitionNode,
    GraphQLError,
    GraphQLSchema,
    Node,
    OperationDefinitionNode,
    Source,
    SourceLocation,
    StringValueNode,
    VariableNode,
    Visitor,
    get_operation_ast,
    parse,
    specified_rules,
    validate,
    visit,
)
from graphql.validation.rules import overlapping_fields_can_be_merged
from strawberry.schema.validation_rules.maybe_null import MaybeNullValidationRule
from strawberry.schema.validation_rules.one_of import OneOfInputValidationRule

from crewline.core.errors import invalid
from crewline.core.settings import Settings
from crewline.server.graphql.errors import BadRequest
from crewline.server.graphql.variables import VariableReader, check_text

RULES = (*specified_rules, MaybeNullValidationRule, OneOfInputValidationRule)
MOST_ERRORS = 10
BYTES_PER_TOKEN = 700  # of syntax tree

# Comparing fields of one name takes quadratic time. graphql-core's own budget for it lets one
# document hold the event loop for most of a second.
overlapping_fields_can_be_merged.MAX_COMPLEXITY_BUDGET = 30_000


@dataclass(frozen=True, slots=True, eq=False)
class Operation:
    node: OperationDefinitionNode
    fragments: dict[str, FragmentDefinitionNode]
    variables: VariableReader
    switches: tuple[str, ...]  # the variables that @skip and @include read
    size: int  # roughly, in bytes


def read_operation(
    schema: GraphQLSchema, settings: Settings, text: str, name: str | None
) -> Operation:
    if len(text) > settings.max_document_characters:
        raise invalid(
            f"The document is longer than {settings.max_document_characters:,} characters."
            " Pass long text in variables."
        )
    check_text(text, "The document")
    check_text(name or "", "operationName")
    try:
        most = settings.max_document_tokens
        document = parse(_IndexedSource(text), max_lexical_tokens=most, max_comments=most)
    except GraphQLError as error:
        raise BadRequest([error]) from None
    survey = _Survey()
    visit(document, survey)
    if errors := validate(schema, document, RULES, max_errors=MOST_ERRORS):
        if errors[0].message == "Validation aborted.":
            raise invalid("The document is too complex to validate. Repeat fewer fields in it.")
        raise BadRequest(errors)
    node = _choose(document, name)
    return Operation(
        node,
        {f.name.value: f for f in document.definitions if isinstance(f, FragmentDefinitionNode)},
        VariableReader(schema, node),
        tuple(survey.switches),
        size=8 * len(text) + BYTES_PER_TOKEN * _count_tokens(document),
    )


def _count_tokens(document: DocumentNode) -> int:
    """Comments too: each is kept in the tree's chain of tokens."""
    count, token = 0, document.loc and document.loc.start_token
    while token:
        count, token = count + 1, token.next
    return count


def _choose(document: DocumentNode, name: str | None) -> OperationDefinitionNode:
    if node := get_operation_ast(document, name):
        return node
    if name is None:
        raise invalid("The document has several operations. Name one in operationName.")
    raise invalid(f"The document has no operation named '{name[:100]}'.")


class _Survey(Visitor):
    def __init__(self) -> None:
        super().__init__()
        self.switches: set[str] = set()

    def enter_string_value(self, node: StringValueNode, *_: object) -> None:
        check_text(node.value, "A string in the document")

    def enter_directive(self, node: DirectiveNode, *_: object) -> None:
        self.switches |= variables_in(node)


class _VariableFinder(Visitor):
    def __init__(self) -> None:
        super().__init__()
        self.names: set[str] = set()

    def enter_variable(self, node: VariableNode, *_: object) -> None:
        self.names.add(node.name.value)


def variables_in(node: Node) -> set[str]:
    finder = _VariableFinder()
    visit(node, finder)
    return finder.names


class _IndexedSource(Source):
    """`Source` scans the text for every error's location, which is slow on many lines."""

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(end.end() for end in re.finditer(r"\r\n|[\n\r]", self.body))]

    def get_location(self, position: int) -> SourceLocation:
        line = bisect_right(self._line_starts, position)
        return SourceLocation(line, position + 1 - self._line_starts[line - 1])
