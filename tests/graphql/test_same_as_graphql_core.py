"""The executor gives the data and errors that graphql-core does, for generated documents."""

import json
import logging
from random import Random

import graphql
import pytest

from crewline.core.errors import Refusal
from crewline.core.settings import Settings
from crewline.server.graphql.engine import Engine
from tests.graphql.toy import Context, schema

CORE = schema._schema
DOCUMENTS = 150
NEVER_SELECTED = {"waited", "slowChange"}

FILTERS = [
    None,
    {"text": "é"},
    {"text": "", "topN": 9, "mood": "BUSY", "ids": [1, "2"], "since": "2030-01-01T00:00:00Z"},
    {"text": "a", "ids": "alone", "bare": "b", "since": None, "choice": {"word": "w"}},
    {"text": "a", "anyOf": [{"text": "b", "choice": {"number": 1}}, {"text": "c", "anyOf": None}]},
]
BAD_FILTERS = [
    {},
    "text",
    {"text": None},
    {"text": "a", "typo": 1},
    {"text": "a", "mood": "calm"},
    {"text": "a", "ids": [None]},
    {"text": "a", "since": "soon"},
    {"text": "a", "choice": {"word": "w", "number": 1}},
]
# name: declaration, good values, bad values
VARIABLES = {
    "on": ("Boolean!", [True, False], [None, 1]),
    "off": ("Boolean = false", [True, False], ["no"]),
    "size": ("Int", [0, 1, 2, 2.0, None], ["2", 2**31, 1.5]),
    "mood": ("Mood = BUSY", ["CALM", None], ["SAD"]),
    "text": ('String! = "t"', ["x"], [None, 3]),
    "where": ("Filter", FILTERS, BAD_FILTERS),
}
ARGUMENTS = {
    "size": ["2", "$size"],
    "first": ["0", "3", "$size"],
    "last": ["1", "null", "$size"],
    "mood": ["CALM", "$mood"],
    "where": ["$where", "{text: $text, mood: BUSY, ids: 4}", '{text: "l", anyOf: {text: $text}}'],
    "word": ["$text"],
    "text": ["$text"],
    "suffix": ['"!"'],
}


class Writer:
    """Writes one random document. A key always stands for one call, so that fields merge."""

    def __init__(self, random):
        self.random = random
        self.calls = {}
        self.fragments = {}

    def request(self):
        kind = self.random.choice(["query"] * 3 + ["mutation"])
        body = self.selections(CORE.type_map[kind.capitalize()], depth=4)
        body += "".join(
            f"\nfragment {name} on {type_} {text}" for name, (type_, text) in self.fragments.items()
        )
        used = {name: each for name, each in VARIABLES.items() if f"${name}" in body}
        header = ", ".join(f"${name}: {each[0]}" for name, each in used.items())
        variables = {
            name: self.random.choice(bad if self.random.random() < 0.04 else good)
            for name, (_, good, bad) in used.items()
            if self.random.random() < (0.98 if name == "on" else 0.8)
        }
        return f"{kind} {header and f'({header})'} {body}", variables

    def selections(self, type_, depth):
        chosen = (self.selection(type_, depth) for _ in range(self.random.randint(1, 4)))
        return "{\n" + " ".join(chosen) + " }"

    def selection(self, type_, depth):
        is_union = graphql.is_union_type(type_)
        if depth == 0 or self.random.random() > (0.8 if is_union else 0.25):
            return self.field(type_, depth)
        overlapping = [
            each
            for each in CORE.type_map.values()
            if graphql.is_composite_type(each) and graphql.do_types_overlap(CORE, type_, each)
        ]
        target = self.random.choice(overlapping)
        if self.random.random() < 0.5:
            condition = "" if target is type_ and self.random.random() < 0.5 else f"on {target}"
            return f"... {condition} {self.directives()} {self.selections(target, depth - 1)}"
        name = f"{target}{depth}"  # may be spread twice, but never within itself
        if name not in self.fragments:
            self.fragments[name] = (target, self.selections(target, depth - 1))
        return f"...{name} {self.directives()}"

    def field(self, type_, depth):
        fields = {
            name: field
            for name, field in getattr(type_, "fields", {}).items()
            if name not in NEVER_SELECTED
            and (depth or graphql.is_leaf_type(graphql.get_named_type(field.type)))
        }
        if not fields or self.random.random() < 0.07:
            return "__typename"
        name = self.random.choice(sorted(fields))
        key = self.random.choice([name, name, f"{name}2"])
        given = [each for each in fields[name].args if self.random.random() < 0.6]
        arguments = ", ".join(f"{each}: {self.random.choice(ARGUMENTS[each])}" for each in given)
        call = self.calls.setdefault((type_, key), f"{key}: {name}{arguments and f'({arguments})'}")
        inner = graphql.get_named_type(fields[name].type)
        below = "" if graphql.is_leaf_type(inner) else self.selections(inner, depth - 1)
        return f"{call} {self.directives()} {below}"

    def directives(self):
        return " ".join(
            f"@{name}(if: {self.random.choice(['true', 'false', '$on', '$off'])})"
            for name in ("skip", "include")
            if self.random.random() < 0.08
        )


async def reference(document, variables, context):
    """graphql-core's reply, with its errors masked as Crewline masks them."""
    result = await graphql.graphql(CORE, document, None, context, variables)
    errors = []
    for error in result.errors or ():
        cause = error.original_error
        if error.path is None or error.message.startswith("Argument '"):
            masked = {"extensions": {"code": "INVALID_ARGUMENT"}}
        elif isinstance(cause, Refusal):
            masked = {}
        else:
            masked = {"message": "Internal error.", "extensions": {"code": "INTERNAL"}}
        errors.append(error.formatted | masked)
    return result.data, errors


def nulled_position(data, error):
    """How far up the error's null spread."""
    for depth, step in enumerate(error.get("path", ())):
        if data is None:
            return tuple(error["path"][:depth])
        data = data[step]
    return tuple(error.get("path", ()))


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")  # graphql-core drops some
@pytest.mark.parametrize("delays", [False, True])
@pytest.mark.parametrize("faults", [False, True])
async def test_generated_documents(faults, delays, caplog):
    caplog.set_level(logging.CRITICAL)
    engine = Engine(schema, Settings(max_query_cost=10**9))
    with_data = with_errors = 0
    for seed in range(DOCUMENTS):
        document, variables = Writer(Random(f"{seed} {faults} {delays}")).request()
        ours, theirs = (Context(caller="ana", faults=faults, delays=delays) for _ in range(2))
        reply = await engine.execute(document, variables, ours)
        data, errors = await reference(document, variables, theirs)

        story = f"{document}\n{variables}"
        assert json.dumps(reply.get("data")) == json.dumps(data), story  # keys in order too
        if delays and "data" in reply:
            # Which of two errors under one null is reported depends on which came first.
            positions = [
                {nulled_position(data, error) for error in each}
                for each in (reply.get("errors", ()), errors)
            ]
            assert positions[0] == positions[1], story
            own = [error for error in errors if nulled_position(data, error) == (*error["path"],)]
            assert all(error in reply["errors"] for error in own), story
        else:
            assert reply.get("errors", []) == errors[: 100 if "data" in reply else 10], story
        if document.startswith("mutation"):
            changes = [[c for c in each.world.calls if "change" in c] for each in (ours, theirs)]
            assert changes[0] == changes[1], story
        with_data += bool(data)
        with_errors += bool(data and errors)
    assert with_data > DOCUMENTS / 3
    assert with_errors > DOCUMENTS / 15 or not faults


@pytest.mark.parametrize("where", FILTERS + BAD_FILTERS)
async def test_input_objects(where):
    document = "query($where: Filter) { item { echo(where: $where) } }"
    reply = await Engine(schema, Settings()).execute(document, {"where": where}, Context())
    expected = await reference(document, {"where": where}, Context())
    assert (reply.get("data"), reply.get("errors", [])) == expected


async def test_introspection():
    document = graphql.get_introspection_query(
        specified_by_url=True, directive_is_repeatable=True, input_value_deprecation=True
    )
    reply = await Engine(schema, Settings(max_query_depth=3)).execute(document)
    assert reply == (await graphql.graphql(CORE, document)).formatted
