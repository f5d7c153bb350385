import asyncio

import aiohttp
import pytest

from crewline.core.errors import Code, Refusal, unauthenticated
from tests.graphql.helpers import ANA, EVENTS, code_of, until
from tests.graphql.toy import Row

PROTOCOLS = ["graphql-transport-ws"]
OUTAGE = Refusal(Code.UNAVAILABLE, "Try again.")


class Socket:
    def __init__(self, raw):
        self.raw = raw

    async def start(self, id, document, **variables):
        payload = {"query": document, "variables": variables}
        await self.raw.send_json({"type": "subscribe", "id": id, "payload": payload})

    async def next(self):
        return await self.raw.receive_json(timeout=20)

    async def event(self):
        return (await self.next())["payload"]["data"]["events"]

    async def refusal(self):
        frame = await self.next()
        assert frame["type"] == "error"
        return code_of({"errors": frame["payload"]})

    async def ask(self, document):
        await self.start("q", document)
        reply = await self.next()
        assert await self.next() == {"id": "q", "type": "complete"}
        return reply["payload"]

    async def close_code(self):
        received = await self.raw.receive(timeout=20)
        assert received.type is aiohttp.WSMsgType.CLOSE
        return received.data


@pytest.fixture
async def connect(http):
    async def connected(url, payload=None, headers=ANA, init=True):
        socket = Socket(await http.ws_connect(url, protocols=PROTOCOLS, headers=headers))
        if init:
            await socket.raw.send_json({"type": "connection_init", "payload": payload})
            assert await socket.next() == {"type": "connection_ack"}
        return socket

    return connected


@pytest.fixture
async def socket(connect, url):
    return await connect(url)


@pytest.fixture
async def subscribed(socket, world):
    await socket.start("s", EVENTS)
    await until(lambda: world.feeds)
    return socket


@pytest.mark.parametrize(
    "payload",
    [
        {"authorization": "Bearer bo-key"},
        {"AUTHORIZATION": "bearer bo-key"},
        {"headers": {"Authorization": "Bearer bo-key"}},
    ],
)
async def test_the_credential_in_the_payload(connect, url, payload):
    socket = await connect(url, payload, headers={})
    assert await socket.ask("{ viewer }") == {"data": {"viewer": "bo"}}


async def test_each_operation_is_identified_afresh(socket, world):
    assert await socket.ask("{ viewer }") == {"data": {"viewer": "ana"}}
    world.callers.clear()
    assert code_of(await socket.ask("{ viewer }")) == "UNAUTHENTICATED"


async def test_only_a_socket_with_a_credential_stays(connect, open_door):
    url = await open_door(socket_sign_in_seconds=2)
    known = await connect(url)
    silent = await connect(url, init=False)
    unknown = await connect(url, {"authorization": "Bearer wrong"}, headers={})
    assert (await silent.close_code(), await unknown.close_code()) == (4408, 4403)
    assert await known.ask("{ viewer }") == {"data": {"viewer": "ana"}}


@pytest.mark.parametrize(
    ("document", "variables"),
    [
        ("{", {}),
        ("{ nothing }", {}),
        ("query($t: String!) { broken(text: $t) }", {"t": "x\ud83d"}),
        ("{ \ud83d }", {}),
    ],
    ids=["syntax", "validation", "surrogate variable", "surrogate document"],
)
async def test_a_bad_operation_fails_alone(subscribed, world, document, variables):
    await subscribed.start("bad", document, **variables)
    assert await subscribed.refusal() == "INVALID_ARGUMENT"
    world.publish(Row(1))
    assert await subscribed.event() == {"id": "1"}


@pytest.mark.parametrize(
    ("frame", "code"),
    [
        ("not json", 4400),
        ("[]", 4400),
        ('{"type": "start"}', 4400),
        ('{"type": "subscribe", "id": 1}', 4400),
        ('{"type": "connection_init"}', 4429),
        ('{"type": "subscribe", "id": "s", "payload": {"query": "{ viewer }"}}', 4409),
    ],
)
async def test_a_breach_of_the_protocol_closes(subscribed, world, frame, code):
    await subscribed.raw.send_str(frame)
    assert await subscribed.close_code() == code
    await until(lambda: not world.feeds)


async def test_the_handshake_comes_first(connect, http, url):
    early = await connect(url, init=False)
    await early.raw.send_json({"type": "ping"})
    assert await early.next() == {"type": "pong"}
    await early.start("q", "{ viewer }")
    assert await early.close_code() == 4401
    assert await Socket(await http.ws_connect(url, protocols=["graphql-ws"])).close_code() == 4406


async def test_origins(connect, open_door):
    url = await open_door(allowed_origins="https://app.test", public_url="https://chat.test/crew")
    for origin in (url.removesuffix("/graphql"), "https://app.test", "https://chat.test"):
        await connect(url, headers={"Origin": origin})
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        await connect(url, headers={"Origin": "https://other.test"})


async def test_a_large_frame_closes(connect, open_door):
    socket = await connect(await open_door(max_request_bytes=500))
    await socket.start("q", "{ viewer }" + " " * 500)
    assert await socket.close_code() == 1009


async def test_the_limit_on_operations(connect, open_door, world):
    socket = await connect(await open_door(max_socket_operations=2))
    for id in "abc":
        await socket.start(id, EVENTS)
    assert await socket.refusal() == "RATE_LIMITED"
    await socket.raw.send_json({"type": "complete", "id": "a"})
    assert await socket.ask("{ viewer }") == {"data": {"viewer": "ana"}}


async def test_a_disconnect_cancels_all_but_mutations(subscribed, world):
    await subscribed.start("w", "{ waited }")
    await subscribed.start("m", "mutation { slowChange }")
    await until(lambda: len(world.calls) == 2)
    await subscribed.raw.close()
    await until(lambda: "wait cancelled" in world.calls and not world.feeds)
    world.gate.set()
    await until(lambda: "change finished" in world.calls)


async def test_a_completed_mutation_finishes_in_silence(socket, world):
    await socket.start("q", "mutation { slowChange }")
    await socket.raw.send_json({"type": "complete", "id": "q"})
    assert await socket.ask("{ viewer }") == {"data": {"viewer": "ana"}}
    world.gate.set()
    await until(lambda: "change finished" in world.calls)
    assert await socket.ask("{ viewer }") == {"data": {"viewer": "ana"}}


async def test_a_stream_that_ends_completes(subscribed, world):
    world.publish(None)
    assert await subscribed.next() == {"id": "s", "type": "complete"}


async def test_a_refusal_ends_a_stream(subscribed, world):
    world.publish(unauthenticated())
    assert await subscribed.refusal() == "UNAUTHENTICATED"


async def test_an_exception_holding_a_secret_in_mid_subscription(subscribed, world, caplog):
    world.publish(ValueError("hunter2"))
    [error] = (await subscribed.next())["payload"]
    assert error == {"message": "Internal error.", "extensions": {"code": "INTERNAL"}}
    assert "ValueError" in caplog.text and "hunter2" not in caplog.text


async def test_an_outage_closes_with_a_code_that_clients_retry(subscribed, connect, url, world):
    world.publish(OUTAGE)
    assert await subscribed.close_code() == 1013
    world.outage = OUTAGE
    again = await connect(url, init=False)
    await again.raw.send_json({"type": "connection_init"})
    assert await again.close_code() == 1013


async def test_an_event_is_not_skipped_in_an_outage(socket, world):
    await socket.start("s", "subscription { events { ... on Widget { loaded } } }")
    await until(lambda: world.feeds)
    world.outage = OUTAGE
    world.publish(event := Row(3))
    assert await socket.close_code() == 1013
    assert not event.renderings


async def both_see(connect, url, world, document, *variables):
    """What ana and bo are sent of one Widget."""
    sockets = [await connect(url, {"authorization": f"Bearer {key}"}) for key in world.callers]
    for socket, given in zip(sockets, variables or ({}, {}), strict=True):
        await socket.start("s", document, **given)
    await until(lambda: len(world.feeds) == 2)
    world.publish(Row(3))
    return await asyncio.gather(*(socket.event() for socket in sockets))


WITH_VARIABLES = """
subscription($after: String! = "", $suffix: String! = "", $me: Boolean! = false) {
    events(after: $after) { ... on Widget { loaded(suffix: $suffix) viewer @include(if: $me) } }
}"""


@pytest.mark.parametrize(
    ("variables", "seen", "renderings"),
    [
        ([{"after": "1"}, {"after": "2"}], [{"loaded": "row 3"}] * 2, 1),
        ([{}, {"suffix": "!"}], [{"loaded": "row 3"}, {"loaded": "row 3!"}], 2),
        ([{}, {"me": True}], [{"loaded": "row 3"}, {"loaded": "row 3", "viewer": "bo"}], 2),
        ([{"me": True}] * 2, [{"loaded": "row 3", "viewer": each} for each in ("ana", "bo")], 2),
    ],
)
async def test_a_rendering_is_shared_only_if_it_is_the_same_for_all(
    connect, url, world, variables, seen, renderings
):
    assert await both_see(connect, url, world, WITH_VARIABLES, *variables) == seen
    assert world.calls.count("loaded") == renderings


async def test_a_field_of_the_caller_deep_in_a_selection_is_not_shared(connect, url, world):
    document = "subscription { events { ... on Widget { twin { twin { named { ...V } } } } } }"
    seen = await both_see(connect, url, world, f"{document} fragment V on Widget {{ viewer }}")
    assert [each["twin"]["twin"]["named"]["viewer"] for each in seen] == ["ana", "bo"]


async def test_another_kind_of_event_does_not_prevent_sharing(connect, url, world):
    document = (
        "subscription { events { ... on Widget { loaded } ... on Gadget { friend { dear } } } }"
    )
    assert await both_see(connect, url, world, document) == [{"loaded": "row 3"}] * 2
    assert world.calls == ["loaded"]


async def test_a_client_that_does_not_read_is_not_fed(socket, world):
    document = "subscription($s: String!) { events { ... on Widget { loaded(suffix: $s) } } }"
    await socket.start("s", document, s="x" * 200_000)
    await until(lambda: world.feeds)
    event = Row(3)
    for _ in range(1_000):
        world.publish(event)
    await until(lambda: world.feeds[0].qsize() < 1_000)
    await socket.raw.ping()
    assert world.feeds[0].qsize() > 800
    for _ in range(300):
        await socket.raw.receive()
    assert world.feeds[0].qsize() <= 700
