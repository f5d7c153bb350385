"""What was made with a credential, or before a password, does not outlive it."""

from tests.integrations.helpers import add_webhook
from tests.support.clients import refused
from tests.support.races import holding, outcome
from tests.support.signing_in import code_for, redeem, sign_in_by_code, works


async def test_setting_a_first_password_ends_the_other_links(server, ana):
    first, second, third = [await code_for(server.admin, "ana") for _ in range(3)]
    laptop, early = await redeem(server, first), await redeem(server, second)
    await laptop.mutate("setPassword", password="her own password")

    assert await outcome(redeem(server, third)) == "UNAUTHENTICATED"
    with refused("PERMISSION_DENIED", "currentPassword"):
        await early.mutate("setPassword", password="somebody else's")
    assert [await works(laptop), await works(ana)] == ["OK", "OK"]

    forgotten = await redeem(server, await code_for(server.admin, "ana"))
    assert await forgotten.mutate("setPassword", password="a later password")


async def test_a_code_ends_with_the_sign_in_or_key_that_made_it(server, ana):
    laptop, phone = [await sign_in_by_code(server, ana) for _ in range(2)]
    codes = [await code_for(maker) for maker in (laptop, ana, phone)]
    await laptop.mutate("signOut")
    await phone.mutate("revokeApiKey", id=ana.key_id)
    redeemed = [await outcome(redeem(server, code)) for code in codes]
    assert redeemed == ["UNAUTHENTICATED", "UNAUTHENTICATED", "OK"]


async def test_a_user_sees_her_devices_and_ends_any_of_them(server, database, ana, bo):
    laptop = await sign_in_by_code(server, ana, device=" Firefox on Linux ")
    phone = await sign_in_by_code(server, ana, device="Chrome on Android")
    unused = await code_for(phone)
    await database.advance_clock(hours=1)
    await works(laptop)
    lost, own = await laptop.query("devices", "id name current createdAt lastUsedAt")
    assert [(one["name"], one["current"]) for one in (lost, own)] == [
        ("Chrome on Android", False),
        ("Firefox on Linux", True),
    ]
    assert lost["lastUsedAt"] == lost["createdAt"] < own["lastUsedAt"]

    assert await bo.query("devices", "id") == []
    for client, id in [(bo, lost["id"]), (server.admin, lost["id"]), (laptop, ana.key_id)]:
        with refused("NOT_FOUND"):
            await client.mutate("signOutDevice", id=id)
    assert await laptop.mutate("signOutDevice", id=lost["id"])
    assert [await works(phone), await outcome(redeem(server, unused))] == ["UNAUTHENTICATED"] * 2
    assert await laptop.mutate("signOutDevice", id=own["id"])
    assert await ana.query("devices", "id") == []


async def test_a_webhook_ends_with_its_key_and_the_owner_is_told(server, ana, scout, receiver):
    laptop = await sign_in_by_code(server, ana)
    await add_webhook(scout, f"{receiver.url}/by-the-agent")
    await add_webhook(ana, f"{receiver.url}/by-her-key", "scout")
    kept = await add_webhook(laptop, f"{receiver.url}/by-her-sign-in", "scout")
    for key in (scout.key_id, ana.key_id):
        await laptop.mutate("revokeApiKey", id=key)
    phone = await sign_in_by_code(server, laptop)
    await laptop.mutate("signOut")

    assert await phone.query("webhooks", "id") == [{"id": kept["id"]}]
    items = await phone.nodes("inbox", "reason notice")
    assert [item["reason"] for item in items] == ["NOTICE", "NOTICE"]
    assert f"webhook of @scout to {receiver.url} has ended" in items[0]["notice"]
    [home] = await phone.nodes("channels", "id")
    await phone.post(home["id"], "after the keys")
    assert [request.path for request in await receiver.received()] == ["/by-her-sign-in"]


async def test_a_webhook_that_races_the_end_of_its_key_does_not_stay(
    database, ana, scout, receiver
):
    async with holding(database, "wallets", agent_id=scout.id) as lock:
        adding = await lock.queue(outcome(add_webhook(scout, receiver.url)))
        revoking = await lock.queue(ana.mutate("revokeApiKey", id=scout.key_id))
    assert (await adding, await revoking) == ("OK", True)
    assert await ana.query("webhooks", "id") == []
