"""The address guard. A connection is only ever aimed at a server of the test's own."""

import socket

import pytest
from aiohttp import web
from aiohttp.abc import AbstractResolver
from pydantic import ValidationError

from crewline.core.addresses import is_allowed
from crewline.core.settings import Settings
from crewline.jobs.integrations.http import Remote, open_session
from crewline.jobs.integrations.resolver import SeparateResolver
from crewline.store.integrations.outbox import Failure
from tests.integrations.helpers import OUTSIDE, add_webhook, link, status
from tests.integrations.receiver import Receiver
from tests.support.clients import refused


class FakeResolver(AbstractResolver):
    def __init__(self, address):
        self.family = socket.AF_INET6 if ":" in address else socket.AF_INET
        self.address = address

    async def resolve(self, host, port=0, family=0):
        found = {"hostname": host, "host": self.address, "port": port, "family": self.family}
        return [found | {"proto": 0, "flags": socket.AI_NUMERICHOST}]

    async def close(self):
        pass


def test_only_public_or_listed_addresses_are_allowed():
    """This only compares text; it opens no socket."""
    inside = """
        127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.8
        224.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff0e::1 ::10.0.0.1
        ::ffff:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1:: 127.1 2130706433 name
    """
    assert [address for address in inside.split() if is_allowed(address, "")] == []
    for address in ("93.184.215.14", "2606:2800:21f::1", "64:ff9b::93.184.215.14"):
        assert is_allowed(address, "")
    listed = " 10.0.0.1/8, fd00::/8,"
    assert all(
        is_allowed(address, listed) for address in ("10.9.9.9", "::ffff:10.0.0.1", "fd00::1")
    )
    assert not is_allowed("192.168.1.1", listed)
    with pytest.raises(ValidationError, match="networks such as"):
        Settings(allowed_networks="the office")


@pytest.mark.parametrize("address", ["127.0.0.1", "::ffff:127.0.0.1"])
async def test_a_name_is_judged_by_the_address_that_it_resolves_to(receiver, address):
    async with open_session(Settings(allowed_networks=""), FakeResolver(address)) as session:
        with pytest.raises(Failure, match="CREWLINE_ALLOWED_NETWORKS") as caught:
            await Remote(session).call("POST", f"http://hooks.test:{receiver.port}/", {})
    assert caught.value.lasting
    assert receiver.requests == []


async def test_a_name_that_resolves_to_a_listed_address_is_called(receiver):
    async with open_session(Settings(**OUTSIDE), FakeResolver("127.0.0.1")) as session:
        assert (await Remote(session).call("POST", f"http://hooks.test:{receiver.port}/", {})).ok
    assert receiver.requests[0].headers["Host"] == f"hooks.test:{receiver.port}"


async def test_the_real_resolver_gives_numeric_addresses_for_the_guard_to_judge():
    resolver = SeparateResolver()
    found = await resolver.resolve("localhost", 80, socket.AF_INET)
    await resolver.close()
    assert {(one["host"], one["port"]) for one in found} == {("127.0.0.1", 80)}


async def test_webhooks_and_forges_pass_the_guard_at_entry_and_at_sending(
    deployment, server, ana, receiver
):
    receiver.kind, receiver.token = "GITEA", "a-token"
    hook = (await add_webhook(ana, receiver.url))["id"]
    linked = await link(server.admin, receiver)
    await status(server.admin, linked, health="FAILING")  # the receiver is no forge
    await server.stop()
    receiver.requests.clear()

    closed = await deployment.start(secret_key=OUTSIDE["secret_key"])
    ana = ana.on(closed)
    for host in ("127.0.0.1", "127.1", "0x7f000001", "[::ffff:127.0.0.1]"):
        with refused("INVALID_ARGUMENT", "CREWLINE_ALLOWED_NETWORKS"):
            await add_webhook(ana, f"http://{host}:{receiver.port}")
    with refused("INVALID_ARGUMENT", "CREWLINE_ALLOWED_NETWORKS"):
        await link(closed.admin, receiver)
    await ana.mutate("testWebhook", id=hook)
    await closed.admin.mutate("retryDeliveries", id=linked)
    for client, destination in ((ana, hook), (closed.admin, linked)):
        assert "loopback" in (await status(client, destination, health="FAILING"))["problem"]
    assert receiver.requests == []


async def test_a_redirect_is_not_followed(ana, bot, receiver):
    async with Receiver() as target:
        receiver.scripted.append(web.Response(status=307, headers={"Location": target.url}))
        made = await add_webhook(bot, receiver.url)
        await ana.post(await bot.home(), "Hello")
        failed = await status(ana, made["id"], health="FAILING", waitingCount=0)
    assert "Redirects are not followed" in failed["problem"]
    assert target.requests == []
