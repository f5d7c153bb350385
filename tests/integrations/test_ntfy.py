"""Alerts through a real ntfy."""

import base64
import hashlib

import pytest
from pydantic import HttpUrl

from crewline.core.ntfy import clean_topic_url
from crewline.resolvers import integrations as resolvers
from tests.integrations.helpers import add_webhook, after, ask, notices, settled, status
from tests.integrations.ntfy import PASSWORD, USER, serving_ntfy
from tests.support.clients import refused
from tests.support.talk import ask_block, post_asks


@pytest.fixture(scope="module")
async def ntfy(tmp_path_factory):
    async with serving_ntfy(tmp_path_factory.mktemp("ntfy")) as serving:
        yield serving


async def test_every_way_to_write_a_topic_and_its_login_works(server, database, ana, bot, ntfy):
    host, token = ntfy.host, ntfy.token
    encoded = base64.b64encode(f"Bearer {token}".encode()).decode().rstrip("=")
    pasted = [
        f"http://{token}@{host}/t0",
        f"http://:{token}@{host}/t1",
        f"http://{USER}:{token}@{host}/t2",
        f"http://{USER}:{PASSWORD}@{host}/t3/",
        f"http://{host}/t4?auth={token}",
        f"http://{host}/t5/?token={token}&priority=high",
        f"http://{host}/t6?auth={encoded}",
        f"http://{host}/t7?auth=Bearer {token}",
        f" http://{token}@{host}/t8/json\n",
    ]
    for url in pasted:
        await add_webhook(ana, url, format="NTFY")
    asked = await ask(bot, await bot.home(), "Ship 🚢?")
    await settled(database)
    for number, url in enumerate(pasted):
        [shown] = await ntfy.messages(f"t{number}")
        assert (shown["title"], shown["message"]) == ("bot asks", "Ship 🚢?\n[ ] Yes\n[ ] No")
        assert shown["click"] == f"{server.url}/#/ask/{asked['id']}"
        assert shown.get("priority") == (4 if "priority" in url else None)
        assert "sequence_id" not in shown


async def test_a_url_that_an_earlier_version_stored_as_pasted_works(ana, ntfy, monkeypatch):
    monkeypatch.setattr(resolvers, "clean_topic_url", lambda text, _: HttpUrl(text))
    made = await add_webhook(ana, f"http://{ntfy.token}@{ntfy.host}/old/", format="NTFY")
    await ana.mutate("testWebhook", id=made["id"])
    await status(ana, made["id"], health="WORKING")
    assert [one["title"] for one in await ntfy.messages("old")] == ["Crewline test"]


def test_an_address_without_a_scheme_is_https():
    assert str(clean_topic_url("ntfy.example/topic", "")) == "https://ntfy.example/topic"


async def test_what_ntfy_would_refuse_is_refused_at_once(ana, ntfy):
    login = {"Authorization": f"Bearer {ntfy.token}"}
    pages = ["/account", "/app", "/docs", "/login", "/settings", "/signup"]
    for path in ["/", "/a,b", "/a.b", "/büro", "/" + "x" * 65, *pages]:
        async with ntfy.http.post(path, data="Hello", headers=login) as reply:
            assert reply.status in (400, 404), path
        with refused("INVALID_ARGUMENT", "https://ntfy.sh/TOPIC"):
            await add_webhook(ana, f"http://{ntfy.host}{path}", format="NTFY")


@pytest.mark.parametrize(
    ("login", "path", "advice", "is_final"),
    [
        ("", "shut", "is protected", False),
        (f"tk_{'x' * 29}@", "shut", "has expired", False),
        (f"{USER}:{PASSWORD}@", "no/such/page", "No ntfy topic", True),
    ],
)
async def test_a_refusal_is_told_once(database, ana, bot, ntfy, login, path, advice, is_final):
    made = await add_webhook(ana, f"http://{login}{ntfy.host}/{path}", format="NTFY")
    await ask(bot, await bot.home())
    await after(database, minutes=3)
    failed = await status(ana, made["id"], health="FAILING")
    assert advice in failed["problem"]
    assert {one["nextAttemptAt"] is None for one in failed["failures"]} == {is_final}

    await ana.mutate("retryDeliveries", id=made["id"])
    await settled(database)
    [told] = await notices(ana)
    assert advice in told["notice"]
    assert not login or login[:-1] not in told["notice"]
    await after(database, minutes=3)
    await ana.mutate("acknowledge", ids=[told["id"]])
    await ask(bot, await bot.home())
    for _ in range(4):
        await after(database, minutes=3)
    assert await notices(ana) == []


async def test_an_alert_arrives_once_the_topic_is_opened_to_it(database, ana, bot, ntfy):
    await add_webhook(ana, f"http://{ntfy.host}/opened", format="NTFY")
    await ask(bot, await bot.home())
    await settled(database)
    await ntfy.command("access", "everyone", "opened", "write")
    await after(database, seconds=6)
    assert [one["title"] for one in await ntfy.messages("opened")] == ["bot asks"]
    assert await notices(ana) == []


async def test_the_longest_alert_is_still_a_message(database, ana, bot, ntfy):
    await add_webhook(ana, f"http://{ntfy.token}@{ntfy.host}/long", format="NTFY")
    await post_asks(bot, await bot.home(), {"text": "語" * 4000}, ask_block())
    await settled(database)
    [shown] = await ntfy.messages("long")
    assert shown["message"].startswith("[Cut short.")
    assert "attachment" not in shown


async def test_an_iphones_upstream_is_woken_without_the_text(tmp_path, ana, bot, receiver):
    async with serving_ntfy(tmp_path, upstream_base_url=receiver.url) as ntfy:
        await add_webhook(ana, f"http://{ntfy.token}@{ntfy.host}/phone", format="NTFY")
        await ask(bot, await bot.home(), "Private words")
        [woken] = await receiver.received()
        [shown] = await ntfy.messages("phone")
    assert woken.path == "/" + hashlib.sha256(f"http://{ntfy.host}/phone".encode()).hexdigest()
    assert woken.headers["X-Poll-ID"] == shown["id"]
    assert "Private" not in repr(woken)
