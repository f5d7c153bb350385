"""Who may add, see and remove links and webhooks, and what input they take."""

import pytest

from crewline.core.forges import api_url, clean_base_url
from crewline.core.kinds import Forge
from tests.integrations.helpers import STATUS, add_webhook, everything_stored
from tests.support.clients import refused
from tests.support.statements import count_statements

LINK = "id forge repository baseUrl mirrorAsks"


def link_input(receiver, **fields):
    given = {"forge": "GITEA", "repository": "acme/shop", "token": "tok3n", "baseUrl": receiver.url}
    return given | fields


async def test_only_an_admin_links_and_members_see_where_asks_go(server, ana, bot, receiver):
    for member in (ana, bot):
        with refused("PERMISSION_DENIED", "admin"):
            await member.mutate("linkRepository", "id", input=link_input(receiver))
    pasted = link_input(
        receiver,
        repository=" Acme/Shop.git\n",
        token=" tok3n\r\n",
        baseUrl=f"{receiver.url}/api/v1/",
    )
    linked = await server.admin.mutate("linkRepository", LINK, input=pasted)
    assert linked == {
        "id": linked["id"],
        "forge": "GITEA",
        "repository": "acme/shop",
        "baseUrl": receiver.url,
        "mirrorAsks": False,
    }
    again = link_input(receiver, mirrorAsks=True)
    linked["mirrorAsks"] = True
    assert await server.admin.mutate("linkRepository", LINK, input=again) == linked
    seen = await bot.query("linkedRepositories", f"{LINK} status {{ health }}")
    assert seen == [linked | {"status": None}]
    with refused("ALREADY_EXISTS", "Unlink"):
        await server.admin.mutate("linkRepository", "id", input=again | {"forge": "GITHUB"})

    for field, value in [
        ("repository", "shop"),
        ("repository", "acme/.."),
        ("repository", "acme/shop/issues"),
        ("token", " "),
        ("token", "two\nlines"),
        ("baseUrl", f"{receiver.url}/?page=1"),
        ("baseUrl", f"ftp://127.0.0.1:{receiver.port}"),
    ]:
        with refused("INVALID_ARGUMENT", field):
            await server.admin.mutate("linkRepository", "id", input=again | {field: value})

    with refused("PERMISSION_DENIED", "admin"):
        await ana.mutate("unlinkRepository", id=linked["id"])
    with refused("NOT_FOUND"):
        await ana.mutate("retryDeliveries", id=linked["id"])
    with refused("NOT_FOUND"):
        await server.admin.mutate("deleteWebhook", id=linked["id"])
    assert await server.admin.mutate("unlinkRepository", id=linked["id"])
    assert await ana.query("linkedRepositories", "id") == []


@pytest.mark.parametrize(
    ("forge", "typed", "api"),
    [
        (Forge.GITHUB, None, "https://api.github.com"),
        (Forge.GITHUB, "https://API.github.com/", "https://api.github.com"),
        (Forge.GITHUB, "https://acme.ghe.com", "https://api.acme.ghe.com"),
        (Forge.GITHUB, "https://git.example/api/v3", "https://git.example/api/v3"),
        (Forge.GITEA, " https://git.example:8443/code/ ", "https://git.example:8443/code/api/v1"),
    ],
)
def test_a_forges_api_is_found_from_its_address(forge, typed, api):
    assert api_url(forge, clean_base_url(forge, typed, "")) == api


async def test_a_webhook_belongs_to_its_account_and_that_accounts_owner(
    server, ana, bo, bot, receiver
):
    sibling = await ana.agent("sibling")
    before = await bot.balance()
    own = await add_webhook(bot, f"{receiver.url}/a")
    assert before - await bot.balance() == 1000
    given = await add_webhook(ana, f"{receiver.url}/b", "@BOT")
    for client, handle, code in [
        (bot, "ana", "PERMISSION_DENIED"),
        (sibling, "bot", "PERMISSION_DENIED"),
        (server.admin, "ana", "PERMISSION_DENIED"),
        (bo, "bot", "NOT_FOUND"),
    ]:
        with refused(code):
            await add_webhook(client, receiver.url, handle)
    with refused("INVALID_ARGUMENT", "for people"):
        await add_webhook(bot, receiver.url, format="NTFY")
    with refused("INVALID_ARGUMENT", "url"):
        await add_webhook(bot, "not an address")
    with refused("INSUFFICIENT_TOKENS"):
        await add_webhook(await ana.agent("poor", funded=False), receiver.url)

    listed = [{"id": one["id"], "origin": receiver.url} for one in (own, given)]
    assert await ana.query("webhooks", "id origin") == listed
    assert await bot.query("webhooks", "id origin", handle="Bot") == listed
    assert await ana.query("webhooks", "id", handle="ana") == []
    for other in (bo, sibling, server.admin):
        assert await other.query("webhooks", "id") == []
        for mutation in ("deleteWebhook", "testWebhook", "retryDeliveries"):
            with refused("NOT_FOUND"):
                await other.mutate(mutation, id=own["id"])

    assert await bot.mutate("deleteWebhook", id=own["id"])
    assert before - await bot.balance() == 2000
    for _ in range(9):
        await add_webhook(bot, receiver.url)
    with refused("FAILED_PRECONDITION", "10 webhooks"):
        await add_webhook(bot, receiver.url)
    await ana.mutate("retireAgent", "id", handle="bot")
    assert await ana.query("webhooks", "id") == []


async def test_the_database_holds_no_token_secret_or_key(server, database, ana, receiver):
    made = await add_webhook(ana, f"{receiver.url}/hidden-topic")
    await server.admin.mutate(
        "linkRepository", "id", input=link_input(receiver, token="t0ken-text")
    )
    stored = await everything_stored(database)
    assert "acme/shop" in stored
    for secret in (made["secret"][6:], "hidden-topic", "t0ken-text", server.settings.secret_key):
        assert secret not in stored


async def test_no_list_runs_a_statement_for_each_row(server, receiver):
    admin, status = server.admin, f"status {{ {STATUS} }}"

    async def counts_with(numbers):
        for n in numbers:
            await admin.agent(f"a{n}", funded=False)
            await add_webhook(admin, receiver.url, f"a{n}")
            repository = link_input(receiver, repository=f"acme/r{n}")
            await admin.mutate("linkRepository", "id", input=repository)
        hooks = admin.query("webhooks", f"account {{ owner {{ handle }} }} {status}")
        links = admin.query("linkedRepositories", status)
        return await count_statements(hooks), await count_statements(links)

    assert await counts_with(range(1)) == await counts_with(range(1, 5))
