"""What `scripts/generate` writes is current, and no GraphQL document escapes its checks."""

import ast
from contextlib import suppress

import pytest
from graphql import GraphQLSyntaxError, OperationDefinitionNode, parse, validate

from bench import cases, interfaces
from bench.isolation import heavy_requests
from bench.worlds import with_variables_declared
from codegen import ROOT, SCHEMA, documents, synchronous
from tests.support.clients import printed_schema


def meaning(source):
    """Whatever its formatting, and the order of its imports."""
    body = ast.parse(source).body
    imported = {
        (one.module, name.name)
        for one in body
        if isinstance(one, ast.ImportFrom)
        for name in one.names
    }
    return imported, [ast.dump(one) for one in body if not isinstance(one, ast.ImportFrom)]


def test_generated_modules_are_current():
    modules = documents.modules(SCHEMA.read_text()) | synchronous.modules()
    stale = [
        str(path.relative_to(ROOT))
        for path in {*modules, *synchronous.TARGET.glob("*.py")}
        if not path.exists() or meaning(path.read_text()) != meaning(modules.get(path, ""))
    ]
    assert stale == [], "Run: scripts/generate"


def test_renaming_a_field_fails_in_every_package_that_selects_it():
    with pytest.raises(ExceptionGroup) as caught:
        documents.modules(SCHEMA.read_text().replace("\n  id: ID!", "\n  ident: ID!"))
    files = {error.source.name.removeprefix("crewline/") for error in caught.value.exceptions}
    assert {file.split("/")[0] for file in files} == {"client", "cli", "gateway", "demo", "bench"}


def documents_in(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and "{ " in node.value:
            with suppress(GraphQLSyntaxError):
                if isinstance(parse(node.value).definitions[0], OperationDefinitionNode):
                    yield node.value


def test_documents_stand_only_where_they_are_checked():
    sources = [path for package in ("crewline", "bench") for path in (ROOT / package).rglob("*.py")]
    holders = {path for path in sources if path.name != "operations.py" and any(documents_in(path))}
    assert holders == {ROOT / "bench/cases.py", ROOT / "bench/interfaces.py"}


def test_the_benchmarks_cases_fit_the_schema():
    timed = [*cases.QUERIES, *cases.MUTATIONS]
    setups = [
        case.setup[1] for case in [*timed, *interfaces.TOOLS, *interfaces.COMMANDS] if case.setup
    ]
    for document in {*(case.document for case in timed), *setups}:
        declared, _ = with_variables_declared(document)
        assert validate(printed_schema(), parse(declared)) == [], document
    for request in (heavy_requests.many_searches(), heavy_requests.all_files(["1"])):
        assert validate(printed_schema(), parse(request.document)) == []
