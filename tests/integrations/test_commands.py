"""`crewline repo` and `crewline webhook`."""

import pytest
from aiohttp import web
from standardwebhooks import Webhook

from tests.integrations.github import GitHub
from tests.integrations.helpers import settled
from tests.support.cli import Terminal


@pytest.fixture
def terminal(server, tmp_path):
    return Terminal(tmp_path).beside(server)


async def test_a_repository_is_linked_with_a_token_from_a_pipe(terminal, database, ana):
    async with GitHub() as github:
        command = ("repo", "link", "Acme/Shop", "--url", github.url)
        assert "--forge" in await terminal.error(*command, stdin="x")
        command += ("--forge", "github")
        assert "token" in await terminal.error(*command, stdin="")
        assert "admin" in await terminal.of(ana).error(*command, stdin="x")

        assert "not mirrored" in await terminal.text(*command, stdin="expired")
        await settled(database)
        assert "The token is wrong" in await terminal.text("repo", "list")
        assert await terminal.text("repo", "retry", "acme/shop") == "Trying 1 again.\n"
        await terminal.text(*command, "--mirror-asks", stdin=f"\ufeff{github.token}\r\n")
        await settled(database)
        line = f"acme/shop  {github.url}  mirrors asks"
        assert await terminal.text("repo", "list") == f"{line}  working\n"
        assert await terminal.of(ana).text("repo", "list") == f"{line}\n"

        assert "not found" in await terminal.error("repo", "unlink", "acme/other")
        await terminal.text("repo", "unlink", "ACME/shop")
        assert await terminal.text("repo", "list") == "No repository is linked.\n"


async def test_a_webhook_is_added_tested_retried_and_removed(
    terminal, database, ana, bot, receiver
):
    made = await terminal.json("webhook", "add", "@Bot", receiver.url)
    receiver.scripted.append(web.Response(status=404))
    await terminal.text("webhook", "test", "bot")
    await settled(database)
    assert await terminal.of(ana).text("webhook", "list", "ana") == (
        f"{made['id']}  @bot  standard  {receiver.url}  failing\n"
        "  test (given up): It answered 404 Not Found.\n"
    )
    assert await terminal.text("webhook", "retry", "ana", made["id"]) == "Trying 1 again.\n"
    retried = (await receiver.received(2))[1]
    Webhook(made["secret"]).verify(retried.body, dict(retried.headers))

    command = ("webhook", "add", "ana", "--format", "ntfy")
    assert "topic" in await terminal.error(*command, stdin=receiver.url)
    assert "upstream-base-url" in await terminal.text(*command, stdin=f"{receiver.url}/t\n")
    await terminal.text("webhook", "test", "ana")
    assert (await receiver.received(3))[2].headers["X-Title"] == "Crewline test"
    await terminal.of(bot).text("webhook", "add", "bot", receiver.url)
    assert "several" in await terminal.error("webhook", "remove", "bot")
    await terminal.text("webhook", "remove", "bot", made["id"])
    await terminal.text("webhook", "remove", "bot")
    assert [one["format"] for one in await terminal.json("webhook", "list", "ana")] == ["NTFY"]


async def test_labels_tell_webhooks_apart(terminal, ana, receiver):
    add = ("webhook", "add", "ana", f"{receiver.url}/alerts", "--format", "ntfy")
    await terminal.text(*add, "--label", " Phone ")
    second = (await terminal.json(*add))["id"]
    assert "'Phone'" in await terminal.error("webhook", "set", "ana", "--label", "Laptop")
    await terminal.text("webhook", "set", "ana", second, "--label", "Laptop")
    listed = await terminal.json("webhook", "list", "ana")
    assert [one["label"] for one in listed] == ["Phone", "Laptop"]
    assert "has no label" in await terminal.text("webhook", "set", "ana", second, "--label", "")
