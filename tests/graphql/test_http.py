import asyncio
import json

import aiohttp
import pytest

from crewline.core.errors import Code, Refusal
from tests.graphql.helpers import ANA, EVENTS, code_of, until
from tests.graphql.toy import Row

JSON = "application/json"
GRAPHQL_JSON = "application/graphql-response+json"
STREAM = {"Accept": "text/event-stream", **ANA}
VIEWER = {"query": "{ viewer }"}
OUTAGE = Refusal(Code.UNAVAILABLE, "Try again.")


@pytest.mark.parametrize("header", ["Bearer ana-key", "bearer  ana-key ", "BEARER ana-key"])
async def test_the_caller_is_the_bearer(http, url, header):
    reply = await http.post(url, json=VIEWER, headers={"Authorization": header})
    assert await reply.json() == {"data": {"viewer": "ana"}}


@pytest.mark.parametrize("header", ["", "Bearer", "Basic ana-key", "Bearer né", "Bearer other"])
async def test_any_other_credential_is_nobody(http, url, header):
    reply = await http.post(url, json=VIEWER, headers={"Authorization": header})
    assert (reply.status, code_of(await reply.json())) == (200, "UNAUTHENTICATED")


async def test_get_runs_queries_and_no_mutation(http, url, world):
    asked = {
        "query": "query A { viewer } query B($n: Int!) { item(size: $n) { id } }",
        "variables": '{"n": 5}',
        "operationName": "B",
    }
    assert await (await http.get(url, params=asked)).json() == {"data": {"item": {"id": "5"}}}
    reply = await http.get(url, params={"query": "mutation { change { id } }"})
    assert (reply.status, reply.headers["allow"], world.calls) == (405, "POST", ["item"])


@pytest.mark.parametrize(
    ("accept", "media_type", "status"),
    [
        ("", JSON, 200),
        ("*/*", JSON, 200),
        (GRAPHQL_JSON, GRAPHQL_JSON, 400),
        (f"{JSON}, {GRAPHQL_JSON}, text/event-stream", GRAPHQL_JSON, 400),
        (f"{GRAPHQL_JSON};q=0.5, Application/JSON; charset=utf-8", JSON, 200),
    ],
)
async def test_the_status_of_a_bad_document(http, url, accept, media_type, status):
    reply = await http.post(url, json={"query": "{ veiwer }"}, headers={"Accept": accept})
    assert (reply.status, reply.content_type) == (status, media_type)
    body = await reply.json(content_type=None)
    assert "data" not in body and code_of(body) == "INVALID_ARGUMENT"
    assert "Did you mean 'viewer'" in body["errors"][0]["message"]


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"\xff\xfe\xfa",
        b"[]",
        b"{}",
        b'{"query": 1}',
        b'{"query": "{ viewer }", "variables": []}',
        b'{"query": "{ viewer }", "extensions": ""}',
        b'{"query": "{ viewer }", "operationName": false}',
        pytest.param(b"[" * 100_000, id="deep"),
        pytest.param(b"9" * 100_000, id="long number"),
    ],
)
async def test_a_malformed_body(http, url, body):
    reply = await http.post(url, data=body, headers={"Content-Type": JSON})
    assert (reply.status, code_of(await reply.json())) == (400, "INVALID_ARGUMENT")


async def test_other_methods_and_media_types(http, url):
    assert (await http.put(url, json=VIEWER)).status == 405
    assert (await http.post(url, data=json.dumps(VIEWER))).status == 415
    assert (await http.post(url, json=VIEWER, headers={"Accept": "image/png"})).status == 406
    assert (await http.post(url, json={"query": EVENTS}, headers={"Accept": JSON})).status == 406


@pytest.mark.parametrize(
    "start",
    [
        b"Content-Length: 9999999999\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\nffff\r\n" + b" " * 999,
    ],
    ids=["announced", "chunked"],
)
async def test_a_large_body_is_refused_before_its_end(open_door, start):
    url = aiohttp.client.URL(await open_door(max_request_bytes=500))
    reader, writer = await asyncio.open_connection(url.host, url.port)
    writer.write(b"POST /graphql HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n" + start)
    assert b" 413 " in await reader.readline()
    writer.close()


async def test_an_outage_while_identifying(http, url, world):
    world.outage = OUTAGE
    reply = await http.post(url, json=VIEWER, headers={"Accept": GRAPHQL_JSON})
    assert (reply.status, code_of(await reply.json(content_type=None))) == (503, "UNAVAILABLE")


async def test_a_disconnect_cancels_a_wait_and_no_mutation(http, url, world):
    for document, name in [
        ("mutation { slowChange(waitSeconds: 9) }", "change"),
        ("{ a: waited(waitSeconds: 9) b: waited }", "wait"),
    ]:
        posting = asyncio.ensure_future(http.post(url, json={"query": document}))
        await until(lambda name=name: f"{name} started" in world.calls)
        posting.cancel()
    await until(lambda: world.calls.count("wait cancelled") == 2)
    world.gate.set()
    await until(lambda: "change finished" in world.calls)


async def test_only_named_origins_pass_the_preflight(http, open_door):
    async def allowed(url, origin):
        asked = {"Access-Control-Request-Method": "POST", "Origin": origin}
        reply = await http.options(
            url, headers=asked | {"Access-Control-Request-Headers": "authorization,content-type"}
        )
        return reply.ok and reply.headers.get("access-control-allow-origin") == origin

    url = await open_door(allowed_origins=" HTTPS://App.test:443/ ,http://localhost:5173")
    assert await allowed(url, "https://app.test")
    assert await allowed(url, "http://localhost:5173")
    assert not await allowed(url, "https://other.test")
    assert not await allowed(await open_door(), "https://app.test")


async def test_a_browser_gets_graphiql(http, url):
    browser = {"Accept": "text/html,*/*;q=0.8"}
    assert (await http.get(url, headers=browser)).content_type == "text/html"
    assert (await http.get(url, params=VIEWER, headers=browser)).content_type == JSON


async def streamed(http, url, world, *published):
    """The events of a whole stream, without its comments."""
    reply = await http.post(url, json={"query": EVENTS}, headers=STREAM)
    assert reply.content_type == "text/event-stream"
    await until(lambda: world.feeds)
    for each in published:
        world.publish(each)
    return [event for event in (await reply.text()).split("\n\n")[:-1] if event[0] != ":"]


async def test_a_subscription_over_sse(http, url, world):
    assert await streamed(http, url, world, Row(1), None) == [
        'event: next\ndata: {"data":{"events":{"id":"1"}}}',
        "event: complete\ndata:",
    ]


async def test_sse_masks_an_exception(http, url, world):
    error, complete = await streamed(http, url, world, ValueError("a secret"))
    assert "INTERNAL" in error and "secret" not in error and "complete" in complete


async def test_sse_does_not_complete_in_an_outage(http, url, world):
    assert await streamed(http, url, world, OUTAGE) == []


@pytest.mark.parametrize(("document", "says"), [("{ viewer }", "ana"), ("{", "Syntax Error")])
async def test_a_single_reply_over_sse(http, url, document, says):
    reply = await http.get(url, params={"query": document}, headers=STREAM)
    first, last, _ = (await reply.text()).split("\n\n")
    assert reply.status == 200 and says in first and last == "event: complete\ndata:"


async def test_sse_is_kept_alive_and_ends_with_its_client(http, open_door, world):
    url = await open_door(keep_alive_seconds=0.01)
    reply = await http.get(url, params={"query": EVENTS}, headers=ANA)
    assert await reply.content.readexactly(9) == b":\n\n" * 3
    assert world.feeds
    reply.close()
    await until(lambda: not world.feeds)
