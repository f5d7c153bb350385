"""Who the caller is, API keys, and what ends an open subscription or wait."""

import asyncio
import stat

import pytest

from tests.support.clients import refused
from tests.support.races import outcome
from tests.support.streams import StreamEnded
from tests.support.waiting import eventually

WHO = "isBootstrapAdmin account { handle }"


async def test_the_caller_is_the_connections_account_never_a_request_field(server, ana):
    assert await ana.query("viewer", WHO) == {
        "isBootstrapAdmin": False,
        "account": {"handle": "ana"},
    }
    assert await server.admin.query("viewer", WHO) == {
        "isBootstrapAdmin": True,
        "account": {"handle": "admin"},
    }
    assert stat.S_IMODE(server.running.socket_path.stat().st_mode) == 0o600
    for token in [None, "admin", ana.token[:-1], ana.id]:
        with refused("UNAUTHENTICATED", "Bearer"):
            await server.client(token).query("viewer", WHO)

    async with ana.http.ws_connect(f"{ana.url}/graphql", protocols=["graphql-transport-ws"]) as ws:
        await ws.send_json(
            {"type": "connection_init", "payload": {"authorization": f"Bearer {ana.token}"}}
        )
        await ws.receive_json()
        await ws.send_json(
            {"type": "subscribe", "id": "1", "payload": {"query": "{viewer{account{id}}}"}}
        )
        assert (await ws.receive_json())["payload"]["data"]["viewer"]["account"]["id"] == ana.id


async def test_health_and_introspection_need_no_credential(server):
    assert await server.client().execute("{ __schema { queryType { name } } }")
    async with server.http.get(f"{server.url}/healthz") as reply:
        assert reply.status == 200


async def test_keys_are_shown_once_stored_hashed_and_revocable(server, database, ana):
    key = await ana.mutate("createApiKey", "id secret", handle="@Ana", label=" laptop ")
    code = await ana.mutate("createSignInCode", "code", handle="ana")
    listed = await ana.query("apiKeys", "id label", handle="ana")
    assert listed == [{"id": ana.key_id, "label": None}, {"id": key["id"], "label": "laptop"}]
    async with database.connect() as connection:
        stored = await connection.fetchval("SELECT string_agg(c::text, '') FROM credentials c")
    for secret in [key["secret"], code["code"]]:
        assert secret not in stored
        assert secret.encode().hex() not in stored

    await server.client(key["secret"]).mutate("revokeApiKey", id=ana.key_id)
    with refused("UNAUTHENTICATED"):
        await ana.query("viewer", WHO)


async def test_only_users_make_credentials_and_only_the_bootstrap_admin_for_others(server, ana):
    boss = await server.user("boss", role="ADMIN")
    scout = await ana.agent("scout")
    await ana.channel("shared", scout, boss)
    for maker, holder in [
        (scout, "scout"),
        (scout, "ana"),
        (boss, "ana"),
        (boss, "scout"),
        (boss, "admin"),
    ]:
        with refused("PERMISSION_DENIED"):
            await maker.mutate("createApiKey", "id", handle=holder)
        with refused("PERMISSION_DENIED"):
            await maker.mutate("createSignInCode", "code", handle=holder)
        assert await maker.query("apiKeys", "id", handle=holder) == []
    with refused("PERMISSION_DENIED"):
        await boss.agent("mole", owner="ana")
    with refused("NOT_FOUND"):
        await boss.mutate("revokeApiKey", id=scout.key_id)
    with refused("PERMISSION_DENIED"):
        await ana.mutate("createSignInCode", "code", handle="scout")

    await server.admin.agent("gift", owner="ana", parent="scout")
    for maker in (ana, server.admin):
        key = await maker.mutate("createApiKey", "secret", handle="gift")
        viewer = await server.client(key["secret"]).query("viewer", "account { owner { id } }")
        assert viewer["account"]["owner"]["id"] == ana.id


async def assert_both_end(client, server, ending, code):
    hub = server.running.services.hub

    async def both_listen():
        return sum(map(len, hub._listeners.values())) == 2

    async with client.subscribe() as stream:
        wait = asyncio.create_task(outcome(client.query("inbox", "totalCount", waitSeconds=60)))
        await eventually(both_listen)
        await ending()
        with pytest.raises(StreamEnded) as ended:
            await stream.until("nothing")
        assert (ended.value.code, await wait) == (code, code)


async def test_revoke_a_key_on_server_a_while_it_subscribes_and_waits_on_b(deployment, ana):
    scout, other = await ana.agent("scout"), await deployment.start()
    await assert_both_end(
        scout.on(other),
        other,
        lambda: ana.mutate("revokeApiKey", id=scout.key_id),
        "UNAUTHENTICATED",
    )


async def test_every_other_end_of_access_reaches_subscriptions_and_waits(
    deployment, database, server
):
    other = await deployment.start()
    ana = await server.user("ana", password="correct horse")
    lead, scout, old = [await ana.agent(handle) for handle in ("lead", "scout", "old")]

    async def session(password="correct horse"):
        made = await other.client().mutate("signIn", "token", handle="ana", password=password)
        return other.client(made["token"])

    async def ends(client, ending, code="UNAUTHENTICATED"):
        await assert_both_end(client.on(other), other, ending, code)

    await ends(
        lead,
        lambda: ana.mutate("setAgentApproval", "id", handle="lead", approved=False),
        "PERMISSION_DENIED",
    )
    await ends(
        scout,
        lambda: ana.mutate("reparentAgent", "id", handle="scout", parent="lead"),
        "PERMISSION_DENIED",
    )
    await ends(old, lambda: ana.mutate("retireAgent", "id", handle="old"))
    phone = await session()
    await ends(phone, lambda: phone.on(server).mutate("signOut"))
    change = {"password": "a new password", "currentPassword": "correct horse"}
    await ends(await session(), lambda: ana.mutate("setPassword", **change))
    await ends(await session("a new password"), lambda: database.advance_clock(days=31))
