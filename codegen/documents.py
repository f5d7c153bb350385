"""A module of typed functions for each `operations.graphql`, and the types that they share.

`crewline/client/types.py` holds the fragments of `crewline/client/fragments.graphql`, which any
document may spread, and the enums and inputs that any document uses.
"""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from graphql import (
    DocumentNode,
    FragmentDefinitionNode,
    GraphQLNonNull,
    GraphQLSchema,
    Node,
    NoUnusedFragmentsRule,
    OperationDefinitionNode,
    Source,
    VariableDefinitionNode,
    build_schema,
    parse,
    print_ast,
    separate_operations,
    specified_rules,
    type_from_ast,
    validate,
    value_from_ast_untyped,
)

from codegen import ROOT, header
from codegen.typed_dicts import TypeWriter

FRAGMENTS = ROOT / "crewline" / "client" / "fragments.graphql"
SHARED_TYPES = FRAGMENTS.with_name("types.py")

_RULES = [rule for rule in specified_rules if rule is not NoUnusedFragmentsRule]
_IMPORTABLE = {
    "typing": ["Literal", "NotRequired", "TypedDict"],
    "crewline.client.requests": ["Request"],
}
_FRAGMENTS_FUNCTION = """
_FRAGMENTS = {texts!r}

def fragments(names: str) -> str:
    return "".join(_FRAGMENTS[name] for name in names.split())
"""


def modules(printed_schema: str) -> dict[Path, str]:
    """The source of each module, by its path. Raises a group of the documents' GraphQLErrors."""
    schema = build_schema(printed_schema)
    shared = _parsed(FRAGMENTS)
    sources = [
        path
        for package in ("crewline", "bench")
        for path in sorted((ROOT / package).rglob("operations.graphql"))
    ]
    documents = {
        path: DocumentNode(definitions=(*_parsed(path).definitions, *shared.definitions))
        for path in sources
    }
    problems = {str(e): e for one in documents.values() for e in validate(schema, one, _RULES)}
    if problems:
        raise ExceptionGroup("Documents do not fit the schema.", list(problems.values()))

    shared_fragments = _fragments_of(shared)
    writer = TypeWriter(schema, shared_fragments)
    for name in shared_fragments:
        writer.fragment(name)
    for document in documents.values():
        for operation in _operations_of(document):
            for variable in operation.variable_definitions or ():
                _parameter(schema, writer, variable)
    types = writer.take()
    texts = {name: _text(fragment) for name, fragment in shared_fragments.items()}
    types["fragments"] = _FRAGMENTS_FUNCTION.format(texts=texts)
    made = {SHARED_TYPES: _module(FRAGMENTS, "The types of the API's data.", types.values(), {})}
    for path, document in documents.items():
        own = writer.continued(_fragments_of(document))
        parts = _functions(schema, own, document, set(shared_fragments))
        about = "A function for each GraphQL operation, and the type of its result."
        made[path.with_suffix(".py")] = _module(
            path, about, parts, {"crewline.client.types": types}
        )
    return made


def _functions(
    schema: GraphQLSchema, writer: TypeWriter, document: DocumentNode, shared: set[str]
) -> Iterable[str]:
    for name in _fragments_of(document):
        writer.fragment(name)
    separated = separate_operations(document)
    for operation in _operations_of(document):
        assert operation.name, "Every operation needs a name."
        name, root = operation.name.value, schema.get_root_type(operation.operation)
        assert root
        result = writer.selection(f"{name}Result", root, [operation.selection_set])
        variables = operation.variable_definitions or ()
        parameters = ", ".join(_parameter(schema, writer, one) for one in variables)
        keys = [one.variable.name.value for one in variables]
        values = ", ".join(f"{key!r}: {_snake_case(key)}" for key in keys)
        used = _fragments_of(separated[name])
        texts = [
            repr("".join(map(_text, [operation, *(used[n] for n in used if n not in shared)])))
        ]
        if spread := " ".join(n for n in used if n in shared):
            texts.append(f"fragments({spread!r})")
        yield from writer.take().values()
        yield (
            f"def {_snake_case(name)}({parameters and f'*, {parameters}'}) -> Request[{result}]:\n"
            f"    return Request({' + '.join(texts)}, {{{values}}})"
        )


def _parameter(schema: GraphQLSchema, writer: TypeWriter, variable: VariableDefinitionNode) -> str:
    type_ = type_from_ast(schema, variable.type)
    assert type_
    annotation = writer.annotation(type_)
    declared = f"{_snake_case(variable.variable.name.value)}: {annotation}"
    if variable.default_value:
        return f"{declared} = {value_from_ast_untyped(variable.default_value)!r}"
    return declared if isinstance(type_, GraphQLNonNull) else f"{declared} = None"


def _module(
    source: Path, about: str, parts: Iterable[str], importable: Mapping[str, Iterable[str]]
) -> str:
    body = "\n\n\n".join(parts)
    used = set(re.findall(r"\w+", re.sub(r"'[^']*'", "", body)))
    imports = [
        f"from {module} import {', '.join(wanted)}"
        for module, names in {**_IMPORTABLE, **importable}.items()
        if (wanted := sorted(used.intersection(names)))
    ]
    return "\n".join([f'{header(source)}"""{about}"""\n', *imports, "", body, ""])


def _parsed(path: Path) -> DocumentNode:
    return parse(Source(path.read_text(), str(path.relative_to(ROOT))))


def _fragments_of(document: DocumentNode) -> dict[str, FragmentDefinitionNode]:
    found = (one for one in document.definitions if isinstance(one, FragmentDefinitionNode))
    return {one.name.value: one for one in found}


def _operations_of(document: DocumentNode) -> list[OperationDefinitionNode]:
    return [one for one in document.definitions if isinstance(one, OperationDefinitionNode)]


def _text(definition: Node) -> str:
    """On one line."""
    return " ".join(line.strip() for line in print_ast(definition).splitlines())


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=.)([A-Z])", r"_\1", name).lower()
