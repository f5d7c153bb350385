"""`python -m codegen`: prints the schema, then writes and formats the modules that follow it."""

import subprocess
import sys

from graphql import GraphQLError

from codegen import ROOT, SCHEMA, documents, synchronous


def main() -> None:
    from crewline.resolvers.root import schema

    SCHEMA.write_text(f"{schema.as_str()}\n")
    try:
        modules = documents.modules(SCHEMA.read_text()) | synchronous.modules()
    except ExceptionGroup as group:
        errors, others = group.split(GraphQLError)
        if others or not errors:
            raise
        sys.exit("\n\n".join(map(str, errors.exceptions)))
    for leftover in set(synchronous.TARGET.glob("*.py")) - set(modules):
        leftover.unlink()
    for path, source in modules.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(source)
    for step in (["check", "--select=I", "--fix"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *step, "--quiet"]
        subprocess.run([*ruff, *map(str, modules)], cwd=ROOT, check=True)


main()
