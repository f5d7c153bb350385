"""Passwords, sign-in codes, and the limit on wrong guesses."""

import asyncio
import threading
from collections import Counter

import jwt
import pytest

from crewline.core import passwords
from tests.support.clients import Client, refused
from tests.support.races import outcome, race
from tests.support.signing_in import code_for, redeem, works

PASSWORD = "correct horse"


@pytest.fixture
async def ana(server):
    return await server.user("ana", password=PASSWORD)


def attempt(client, handle="ana", password=PASSWORD):
    return client.mutate("signIn", "token", handle=handle, password=password)


async def signed_in(server, handle="ana", password=PASSWORD):
    return server.client((await attempt(server.client(), handle, password))["token"], handle)


class Forwarded(Client):
    """Comes through a proxy, from `address`."""

    def __init__(self, server, address):
        super().__init__(server.http, server.url, None)
        self.address = address

    @property
    def headers(self):
        return {"X-Forwarded-For": self.address}


async def test_a_password_gives_a_jwt_for_thirty_days(server, database, ana):
    session = await signed_in(server, " @ANA\n")
    assert jwt.decode(session.token, options={"verify_signature": False})["sub"] == ana.id
    async with database.connect() as connection:
        stored = await connection.fetchval("SELECT max(password_hash) FROM accounts")
    assert stored.startswith("$argon2id$")

    await database.advance_clock(days=29, hours=23)
    assert await session.query("viewer", "account { id }") == {"account": {"id": ana.id}}
    await database.advance_clock(hours=2)
    assert await works(session) == "UNAUTHENTICATED"


async def test_every_wrong_sign_in_gets_the_same_reply(server, ana, bo):
    await ana.agent("scout")
    messages = set()
    for handle, password in [
        ("ana", "wrong"),
        ("ana", ""),
        *((h, PASSWORD) for h in ["bo", "scout", "nobody"]),
    ]:
        with refused("UNAUTHENTICATED") as caught:
            await attempt(server.client(), handle, password)
        messages.add(caught.value.message)
    assert len(messages) == 1


async def test_a_password_is_checked_and_may_be_typed_on_any_keyboard(server, bo):
    for unfit, limit in [("short", "8"), ("x" * 1025, "1,024")]:
        with refused("INVALID_ARGUMENT", limit):
            await bo.mutate("setPassword", password=unfit)
    await bo.mutate("setPassword", password="caf\u00e9 au lait")
    await signed_in(server, "bo", "cafe\u0301 au lait")
    assert await works(bo) == "OK", "a first password ends nothing"
    with refused("PERMISSION_DENIED"):
        await (await bo.agent("scout")).mutate("setPassword", password=PASSWORD)


async def test_signing_out_ends_only_that_sign_in(server, ana):
    laptop, phone = await signed_in(server), await signed_in(server)
    assert await laptop.mutate("signOut") is True
    assert await ana.mutate("signOut") is False
    assert [await works(one) for one in (laptop, phone, ana)] == ["UNAUTHENTICATED", "OK", "OK"]


async def test_a_code_works_once_for_a_day(server, database, ana):
    early, late = await code_for(ana), await code_for(ana)
    assert await works(server.client(early)) == "UNAUTHENTICATED", "a code is no bearer token"
    assert await outcome(redeem(server, ana.token)) == "UNAUTHENTICATED", "a key is no code"
    await database.advance_clock(hours=23)
    twice = await race(
        database, "accounts", ana.id, redeem(server, f" {early}\r\n"), redeem(server, early)
    )
    assert sorted(twice) == ["OK", "UNAUTHENTICATED"]
    await database.advance_clock(hours=2)
    assert await outcome(redeem(server, late)) == "UNAUTHENTICATED"


async def test_changing_a_password_ends_the_users_other_credentials(server, ana):
    scout, code = await ana.agent("scout"), await code_for(ana)
    laptop, phone = await signed_in(server), await signed_in(server)
    for proof in [{}, {"currentPassword": "a wrong one"}]:
        with refused("PERMISSION_DENIED", "currentPassword"):
            await laptop.mutate("setPassword", password="a new password", **proof)
    await laptop.mutate("setPassword", password="a new password", currentPassword=PASSWORD)

    assert [await works(one) for one in (laptop, scout)] == ["OK", "OK"]
    ended = [works(ana), works(phone), outcome(redeem(server, code)), outcome(signed_in(server))]
    assert set(await asyncio.gather(*ended)) == {"UNAUTHENTICATED"}
    await signed_in(server, password="a new password")


async def test_only_the_bootstrap_admins_code_resets_a_password(server, ana):
    by_own_code = await redeem(server, await code_for(ana))
    with refused("PERMISSION_DENIED"):
        await by_own_code.mutate("setPassword", password="a new password")

    by_admins_code = await redeem(server, await code_for(server.admin, "ana"))
    assert await by_admins_code.query("viewer", "needsCurrentPassword") == {
        "needsCurrentPassword": False
    }
    await by_admins_code.mutate("setPassword", password="a new password")
    await signed_in(server, password="a new password")
    with refused("PERMISSION_DENIED"):
        await by_admins_code.mutate("setPassword", password="yet another one")


async def test_nothing_that_races_a_password_change_outlives_it(server, database, ana):
    laptop, code = await signed_in(server), await code_for(ana)
    assert await race(
        database,
        "accounts",
        ana.id,
        laptop.mutate("setPassword", password="a new password", currentPassword=PASSWORD),
        ana.mutate("createApiKey", "id", handle="ana"),
        signed_in(server),
        redeem(server, code),
    ) == ["OK", *["UNAUTHENTICATED"] * 3]


async def test_failed_sign_ins_are_limited_across_servers_also_in_a_burst(deployment, database):
    first, second = [await deployment.start(failures_per_ten_minutes=3) for _ in range(2)]
    await first.user("ana", password=PASSWORD)
    for _ in range(4):
        await signed_in(first)
    burst = [
        outcome(attempt(server.client(), handle, "a guess"))
        for server, handle in [(first, "ana"), (second, " @ANA")] * 20
    ]
    assert Counter(await asyncio.gather(*burst)) == {"UNAUTHENTICATED": 3, "RATE_LIMITED": 37}
    with refused("RATE_LIMITED") as caught:
        await signed_in(second)
    await database.advance_clock(seconds=caught.value.extensions["retryAfterSeconds"])
    await signed_in(second)


async def test_a_strangers_guesses_do_not_lock_a_user_out(deployment):
    server = await deployment.start(failures_per_ten_minutes=1, trusted_proxies="127.0.0.1")
    ana = await server.user("ana", password=PASSWORD)
    one_machine = [Forwarded(server, f"2001:db8::{host}") for host in (1, 2)]
    guesses = [await outcome(attempt(stranger, password="a guess")) for stranger in one_machine]
    assert guesses == ["UNAUTHENTICATED", "RATE_LIMITED"]
    await attempt(Forwarded(server, "192.0.2.200"))

    # Guessing from many places has a limit too, which leaves her the other ways in.
    many = [outcome(attempt(Forwarded(server, f"192.0.2.{n}"), password="x")) for n in range(12)]
    assert Counter(await asyncio.gather(*many)) == {"UNAUTHENTICATED": 9, "RATE_LIMITED": 3}
    phone = await redeem(server, await code_for(ana))
    await phone.mutate("setPassword", password="a new password", currentPassword=PASSWORD)


async def test_guessing_at_codes_and_at_the_current_password_is_limited(deployment):
    server = await deployment.start(failures_per_ten_minutes=1)
    ana = await server.user("ana", password=PASSWORD)
    guesses = [await outcome(redeem(server, f"guess-{n}")) for n in range(11)]
    assert guesses == ["UNAUTHENTICATED"] * 10 + ["RATE_LIMITED"]
    assert await outcome(signed_in(server, "someone-else")) == "RATE_LIMITED"
    await redeem(server, await code_for(ana))

    for expected in ["PERMISSION_DENIED", "RATE_LIMITED"]:
        with refused(expected):
            await ana.mutate("setPassword", password="a new password", currentPassword="a guess")


async def test_a_flood_is_refused_without_waiting_or_hashing(deployment, database, monkeypatch):
    server = await deployment.start(failures_per_ten_minutes=1)
    await server.user("ana", password=PASSWORD)
    with monkeypatch.context() as patch:
        patch.setattr(passwords, "_places", threading.Semaphore(0))
        with refused("RATE_LIMITED", "at once"):
            await signed_in(server)
    assert await outcome(signed_in(server, password="a guess")) == "UNAUTHENTICATED"

    monkeypatch.delattr(passwords, "_threads")
    async with database.connect() as holder:
        await holder.execute("SELECT pg_advisory_lock(1, hashtext(subject)) FROM failed_attempts")
        flood = await asyncio.gather(*(outcome(signed_in(server)) for _ in range(30)))
    assert set(flood) == {"RATE_LIMITED"}
