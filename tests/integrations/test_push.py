"""Web Push, as a push service and a browser see it."""

import pytest
from aiohttp import web

from tests.integrations.helpers import OUTSIDE, after, everything_stored, settled
from tests.integrations.push_service import PushService
from tests.support.clients import refused
from tests.support.files import upload
from tests.support.signing_in import sign_in_by_code
from tests.support.talk import SHIP_IT, answer, ask, ask_block, patch_board, post_asks


@pytest.fixture
async def service():
    async with PushService() as started:
        yield started


@pytest.fixture
async def phone(server, ana):
    return await sign_in_by_code(server, ana, device="Her phone")


def choice(*labels, text="Ship it?", **fields):
    return {"text": text, "options": [{"label": label} for label in labels], **fields}


async def test_each_device_gets_what_was_chosen_for_it(server, database, ana, bot, phone, service):
    await service.subscribe(phone, ["MENTION"])
    await service.subscribe(phone, ["ASK", "HALT", "STALLED"])
    async with PushService() as other:
        await other.subscribe(await sign_in_by_code(server, ana), ["MENTION", "DIRECT"])
        home = await bot.home()
        asked = await ask(bot, home)
        mention = await bot.post(home, "@ana look")
        direct = await bot.post(await bot.direct(ana), "\\" * 4000)
        await patch_board(bot, halt={"kind": "BLOCKED", "reason": "No access"})
        await ana.post(home, "too hard")
        hard = [item["id"] for item in await bot.nodes("inbox", "id")]
        await bot.mutate("setAside", ids=hard, problem="It failed.")
        await settled(database)
    assert [(one["title"], one["path"]) for one in await service.pushes()] == [
        ("bot asks", f"ask/{asked}"),
        ("bot is blocked", "fleet"),
        ("bot has stalled", "fleet"),
    ]
    first, second = await other.pushes()
    assert (first["title"], first["body"]) == ("bot mentioned you", "@ana look")
    assert (first["path"], second["path"]) == (f"message/{mention}", f"message/{direct}")
    assert second["body"].startswith("[Cut short. Open the message")
    stored = await everything_stored(database)
    assert service.keys["auth"] not in stored and "token=c" not in stored


async def test_buttons_come_only_with_all_of_the_ask(database, bot, phone, service):
    await service.subscribe(phone, maxActions=2)
    home = await bot.home()
    script = {"file": {"name": "a.sh", "content": "rm -r build"}}
    described = {"text": "Go?", "options": [{"label": "Yes", "description": "No way back"}]}
    whole = {
        "Ship it?": [ask_block()],
        "Tests pass\nShip it?\nFile a.sh:\nrm -r build": [
            {"text": "Tests pass"},
            script,
            ask_block(),
        ],
        "Go?\n[ ] Yes: No way back\nAbout ENG-4": [ask_block(described, ref="ENG-4")],
    }
    too_much = [
        [{"text": "word " * 30}, ask_block()],
        [{"file": {"name": "a.sh", "content": "a\nb\nc"}}, ask_block()],
        [{"attachment": (await upload(bot, b"x", "a"))["id"]}, ask_block()],
        [ask_block(choice("a", "b", "c"))],
        [ask_block(choice("Yes", "Yes, and never ask me again"))],
        [ask_block(choice("a", "b", allowMultiple=True))],
        [ask_block(choice())],
        [ask_block(SHIP_IT, SHIP_IT)],
        [ask_block(), ask_block()],
    ]
    for blocks in [*whole.values(), *too_much]:
        await post_asks(bot, home, *blocks)
    await post_asks(bot, home, ask_block(), replyTo=await bot.post(home, "A long plan. " * 20))
    await settled(database)
    pushes = await service.pushes()
    assert len(pushes) == len(whole) + len(too_much) + 2
    assert [one["body"] for one in pushes if one["buttons"]] == list(whole)
    assert pushes[0]["buttons"]["labels"] == ["Yes", "No"]


async def test_buttons_go_when_their_ask_ends_or_is_added_to(database, ana, bot, phone, service):
    await service.subscribe(phone, maxActions=2)
    home = await bot.home()
    answered, plain = await ask(bot, home), await ask(bot, home, choice("a", "b", "c"))
    message, amended = await post_asks(bot, home, ask_block())
    await settled(database)
    await answer(ana, answered)
    await answer(ana, plain)
    await bot.post(home, "It is prod", replyTo=message)
    await settled(database)
    await ana.mutate("deleteMessage", "id", id=message)
    await settled(database)
    later = (await service.pushes())[3:]
    assert [(one["tag"], one["title"], one["buttons"], one["silent"]) for one in later] == [
        (f"ask-{answered}", "Answered by ana", None, True),
        (f"ask-{amended}", "bot adds to an ask", None, False),
        (f"ask-{amended}", "Cancelled", None, True),
    ]
    assert service.requests[3].headers["Topic"] == service.requests[0].headers["Topic"]

    # One whose first try failed has a reply by its second.
    service.scripted.append(web.Response(status=503))
    message, _ = await post_asks(bot, home, ask_block())
    await settled(database)
    await bot.post(home, "Wait", replyTo=message)
    await after(database, minutes=1)
    assert [bool(one["buttons"]) for one in (await service.pushes())[6:]] == [True, False, False]


async def test_it_ends_with_its_sign_in_or_at_the_service(
    server, database, ana, bot, phone, service
):
    home = await bot.home()
    await service.subscribe(phone)
    service.scripted.append(web.Response(status=410))
    await ask(bot, home)
    await settled(database)
    assert await phone.query("pushSubscription", "id") is None
    [told] = await ana.nodes("inbox", "notice", reasons=["NOTICE"])
    assert "no longer reach Her phone" in told["notice"]

    await service.subscribe(phone)
    assert [await phone.mutate("unsubscribeFromPush") for _ in range(2)] == [True, False]
    await service.subscribe(phone)
    await phone.mutate("signOut")
    await ask(bot, home)
    async with database.connect() as connection:
        assert await connection.fetchval("SELECT count(*) FROM destinations") == 0

    await service.subscribe(await sign_in_by_code(server, ana))
    await after(database, days=28)
    await database.advance_clock(days=3)
    await ask(bot, home)
    await settled(database)
    assert [one["title"] for one in await service.pushes()] == [
        "bot asks",
        "Sign in to Crewline again",
    ]


async def test_a_push_that_arrives_ends_the_failure_and_brings_those_held_up(
    database, bot, phone, service
):
    async def problem():
        await settled(database)
        return (await phone.query("pushSubscription", "status { problem }"))["status"]["problem"]

    await service.subscribe(phone)
    service.scripted += [web.Response(status=503) for _ in range(4)]
    await phone.mutate("testPush")  # which is not tried again
    assert "503" in await problem()
    home = await bot.home()
    held_up = await ask(bot, home)
    await after(database, seconds=6)
    await after(database, seconds=31)
    assert "503" in await problem()
    later = await ask(bot, home)
    await after(database, seconds=6)
    assert await problem() is None
    tags = [one["tag"] for one in (await service.pushes())[4:]]
    assert tags == [f"ask-{later}", f"ask-{held_up}"]


async def test_another_server_signs_with_the_same_key(deployment, server, phone, service):
    await service.subscribe(phone)
    await server.stop()
    await phone.on(await deployment.start(**OUTSIDE)).mutate("testPush")
    assert [one["title"] for one in await service.pushes(1)] == ["Crewline test"]


async def test_what_cannot_be_pushed_to_is_refused(deployment, ana, bot, phone, service):
    with refused("PERMISSION_DENIED"):
        await service.subscribe(bot)
    with refused("FAILED_PRECONDITION", "sign-in"):
        await service.subscribe(ana)
    with refused("FAILED_PRECONDITION", "no push subscription"):
        await phone.mutate("testPush")
    for name, value in {"p256dh": "AAAA", "auth": "é", "reasons": [], "maxActions": -1}.items():
        with refused("INVALID_ARGUMENT", name):
            await service.subscribe(phone, **{name: value})
    guarded = await deployment.start(secret_key=OUTSIDE["secret_key"])
    with refused("INVALID_ARGUMENT", "loopback"):
        await service.subscribe(phone.on(guarded))
