"""Each abuse is refused with its cause, before any resolver runs."""

import pytest

from crewline.core.settings import Settings
from crewline.server.graphql import engine as engine_module
from crewline.server.graphql.engine import Engine
from tests.graphql.helpers import code_of
from tests.graphql.toy import Context, schema

WHERE = "query($where: Filter) { item { echo(where: $where) } }"


def repeated(count, template):
    return " ".join(template.replace("#", str(n)).replace("+", str(n + 1)) for n in range(count))


def nested_filter(depth):
    return {"text": "", "anyOf": [nested_filter(depth - 1)] if depth else None}


def on_item(selection, fragments=""):
    return f"{{ item {{ {selection} }} }} {fragments}"


def chain(count, body):
    links = repeated(count, f"fragment F# on Item {{ {body} }}")
    return on_item("...F0", f"{links} fragment F{count} on Item {{ id }}")


ABUSES = {
    "long document": (on_item("id") + " " * 100_000, None, "100,000 characters"),
    "token flood": (on_item("id " * 6_000), None, "5000"),
    "comment flood": (on_item("id") + "#\n" * 6_000, None, "5000"),
    "deep fields": (on_item("twin { " * 14 + "id" + " }" * 14), None, "15 fields deep"),
    "deep through fragments": (chain(15, "twin { ...F+ }"), None, "15 fields deep"),
    "deep braces": ("{ a " * 2_000, None, "too deeply"),
    "deep literal": (on_item(f"echo(size: {'[' * 2_000})"), None, "too deeply"),
    "fragment cycle": (on_item("...F", "fragment F on Item { twin { ...F } }"), None, "itself"),
    "fragment bomb": (
        chain(12, "a: twin { ...F+ } b: twin { ...F+ } c: twin { ...F+ }"),
        None,
        "5,000 selections",
    ),
    "alias bomb": ("{" + repeated(500, "a#: item { id }") + "}", None, "cost"),
    "aliases of one text": (
        on_item(f"page(first: 200) {{ nodes {{ {repeated(30, 'a#: name')} }} }}"),
        None,
        "cost",
    ),
    "quadratic merge": (on_item(repeated(300, "echo(size: 1)")), None, "too complex"),
    "pages of pages": (
        "query($n: Int! = 200) " + on_item("page(first: $n) { nodes { " * 3 + "id" + " } }" * 3),
        None,
        "cost",
    ),
    "introspection recursion": (
        "{ __schema { types { " + "fields { type { " * 3 + "name" + " } }" * 3 + " } } }",
        None,
        "introspection depth",
    ),
    "introspection aliases": (
        f"{{ __schema {{ types {{ fields {{ {repeated(99, 'a#: description')} }} }} }} }}",
        None,
        "cost",
    ),
    "deep variables": (WHERE, {"where": nested_filter(20)}, "32 deep"),
    "wide variables": (WHERE, {"where": {"text": "", "ids": [1] * 30_000}}, "20,000 values"),
    "NUL in a variable": (WHERE, {"where": {"text": "a\0b"}}, "$where.text holds a NUL"),
    "surrogate in an id": (WHERE, {"where": {"text": "", "ids": ["x\ud83d"]}}, "$where.ids.0"),
    "surrogate in a name": (WHERE, {"where": {"\ud83d": 1}}, "surrogate"),
    "escaped NUL": (on_item(r'shout(word: "a\u0000b")'), None, "NUL"),
    "raw NUL": (on_item('shout(word: """a\0b""")'), None, "NUL"),
    "NUL in a default": (r'query($w: String! = "\u0000") ' + on_item("shout(word: $w)"), {}, "NUL"),
    "escaped surrogate": (on_item(r'shout(word: "x\ud83d")'), None, "Unicode escape"),
    "null switch": ("query($b: Boolean = true) " + on_item("id @skip(if: $b)"), {"b": None}, "if"),
    "several operations": ("query A { viewer } query B { viewer }", None, "operationName"),
    "subscription": ("subscription { events { id } }", None, "websocket"),
}


@pytest.mark.parametrize("abuse", ABUSES)
async def test_refused_before_execution(abuse):
    document, variables, cause = ABUSES[abuse]
    context = Context()
    reply = await Engine(schema, Settings()).execute(document, variables, context)
    assert "data" not in reply and not context.world.calls
    assert code_of(reply) == "INVALID_ARGUMENT"
    assert cause in reply["errors"][0]["message"]


async def test_what_is_just_within_the_limits_runs():
    engine = Engine(schema, Settings())
    for document in (
        on_item("twin { " * 13 + "id" + " }" * 13),
        "mutation {" + repeated(100, "a#: change { id name }") + "}",
        on_item(r'shout(word: "\ud83d\ude00 😀")'),
        chain(30, "id ...F+ ...F+"),
    ):
        assert "errors" not in await engine.execute(document, None, Context())


@pytest.mark.parametrize(
    ("selection", "size", "cost"),
    [
        ("id name", None, 2),
        ("a: id b: id c: id", None, 3 + 10 + 20),
        ("dear", None, 1001),
        ("parts { id name }", None, 1 + 2 * 2),
        ("tags", None, 1 + 4),
        ("named { id ... on Gadget { count name } ... on Widget { note } }", None, 1 + 3),
        ("page { nodes { id } }", None, 2 + 2),
        ("page(last: 30) { nodes { id } }", None, 2 + 30),
        ("page(first: $size) { nodes { id } }", None, 2 + 2),
        ("page(first: $size) { nodes { id tags } }", 70, 2 + 70 * 6),
        ("page(first: $size) { nodes { id } }", 9_000, 2 + 200),
        ("page(first: $size) { nodes { id } } dear", -9_000, 2 + 1001),
    ],
)
async def test_how_cost_is_counted(selection, size, cost):
    document = ("query($size: Int) " if "$" in selection else "") + on_item(selection)
    variables = {} if size is None else {"size": size}
    enough, too_little = [
        await Engine(schema, Settings(max_query_cost=cap)).execute(document, variables, Context())
        for cap in (cost + 1, cost)  # `item` itself costs 1
    ]
    assert "errors" not in enough
    assert f"cost is {cost + 1:,}" in too_little["errors"][0]["message"]


async def test_a_list_far_longer_than_assumed_is_refused():
    engine = Engine(schema, Settings(max_query_cost=100))
    reply = await engine.execute("{ items(size: 300) { id name } }", None, Context())
    assert reply["data"] is None and "too large" in reply["errors"][0]["message"]


async def test_an_exception_is_logged_without_its_text(caplog):
    document = "query($t: String!) { broken(text: $t) }"
    reply = await Engine(schema, Settings()).execute(document, {"t": "hunter2"}, Context())
    assert code_of(reply) == "INTERNAL" and "hunter2" not in str(reply)
    assert "RuntimeError" in caplog.text and "toy.py" in caplog.text
    assert "hunter2" not in caplog.text


async def test_one_document_serves_many_requests_and_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(engine_module, "CACHE_BYTES", 200_000)
    engine = Engine(schema, Settings())
    document = "query($on: Boolean!, $n: Int!) { item(size: $n) { id done @include(if: $on) } }"
    for variables, item in [
        ({"on": True, "n": 3}, {"id": "3", "done": True}),
        ({"on": False, "n": 4}, {"id": "4"}),
        ({"on": True, "n": 5}, {"id": "5", "done": False}),
    ]:
        assert await engine.execute(document, variables, Context()) == {"data": {"item": item}}
    first = engine.prepare("{ viewer }", None, None).plan
    assert engine.prepare("{ viewer }", None, None).plan is first
    for n in range(3):
        engine.prepare(f"{{ viewer }} # {n} {'x' * 10_000}", None, None)
    assert engine.prepare("{ viewer }", None, None).plan is not first
