"""The printed schema is what clients are built against."""

from graphql import is_introspection_type, is_specified_scalar_type

from crewline.resolvers.root import schema
from tests.support.clients import PRINTED_SCHEMA, printed_schema


def test_the_committed_schema_is_current():
    assert PRINTED_SCHEMA.read_text().strip() == schema.as_str().strip(), "Run: scripts/generate"


def test_every_type_field_and_argument_has_a_description():
    parts = {}
    for name, type_ in printed_schema().type_map.items():
        if not is_introspection_type(type_) and not is_specified_scalar_type(type_):
            parts[name] = type_
            for field_name, field in getattr(type_, "fields", {}).items():
                parts[f"{name}.{field_name}"] = field
                for argument_name, argument in getattr(field, "args", {}).items():
                    parts[f"{name}.{field_name}({argument_name})"] = argument
    assert [name for name, part in parts.items() if not part.description] == []
