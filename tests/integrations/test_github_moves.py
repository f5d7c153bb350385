"""Redirects and 410s, against the stand-in for GitHub."""

import pytest

from tests.integrations.github import BY_ID, ISSUE, PULL, error
from tests.integrations.helpers import (
    after,
    answer,
    ask,
    derived,
    mirror,
    name_refs,
    notices,
    settled,
    status,
)
from tests.integrations.receiver import Receiver


async def test_a_renamed_repository_is_followed_once_and_its_stranded_comments_go_out(
    server, database, ana, bot, github, linked
):
    home = await bot.home()
    asked = await ask(bot, home, ref=ISSUE)
    await after(database, seconds=1)
    github.scripted.append(error(403, "Forbidden"))
    stranded = await ask(bot, home, ref=PULL)
    await after(database, seconds=1)
    await mirror(ana, stranded, mirrorState="FAILED")

    github.name = "corp/store"
    await answer(ana, asked)
    await name_refs(bot, ISSUE)
    for _ in range(3):  # GitHub wants a second between writes
        await after(database, seconds=1)
    [comment], [_] = github.bodies(1), github.bodies(2)
    assert "**Answered**" in comment
    await derived(bot, ISSUE, title="Checkout is slow")
    await status(server.admin, linked, health="WORKING")

    github.requests.clear()
    await after(database, hours=2)
    assert all("/repos/corp/store" in one.path for one in await github.received())
    [told] = await notices(server.admin)
    assert "acme/shop is now corp/store" in told["notice"]
    assert await ana.query("linkedRepositories", "warnings") == [{"warnings": [told["notice"]]}]


async def test_an_issue_is_not_followed_into_another_repository(
    server, database, ana, bot, github, linked
):
    elsewhere = f"{github.url}/api/v3/repos/acme/other/issues/9"
    github.replies_to["1"] = lambda: error(301, "Moved Permanently", location=elsewhere)
    github.replies_to["comments"] = lambda: error(307, "Moved", location=f"{elsewhere}/comments")
    await name_refs(bot, ISSUE)
    asked = await ask(bot, await bot.home(), ref=ISSUE)
    await settled(database)
    await derived(bot, ISSUE, kind="UNKNOWN")
    await mirror(ana, asked, mirrorState="FAILED")
    assert "transferred" in (await status(server.admin, linked, failureCount=1))["problem"]
    assert not any("other" in one.path for one in github.requests)


@pytest.mark.parametrize(
    "location",
    ["{other}" + BY_ID, "//127.0.0.1:{port}" + BY_ID, "/login", "/api/v3/%2e%2e/x", "http://[", ""],
)
async def test_the_token_follows_no_redirect_out_of_the_api(
    server, database, bot, github, linked, location
):
    await name_refs(bot, ISSUE)
    await settled(database)
    github.requests.clear()
    async with Receiver() as other:
        target = location.format(other=other.url, port=other.port)
        github.replies_to = dict.fromkeys(["", "1"], lambda: error(301, "Moved", location=target))
        await after(database, seconds=61)
    assert "redirects" in (await status(server.admin, linked, health="FAILING"))["problem"]
    await derived(bot, ISSUE, title="Checkout is slow")
    assert other.requests == []
    assert all(one.path.startswith("/api/v3/repos/acme/shop") for one in github.requests)


async def test_a_410_means_deleted_only_when_it_is_said_of_the_issue_alone(
    server, database, bot, github, linked
):
    github.retired_versions.add("2022-11-28")
    await name_refs(bot, ISSUE)
    await derived(bot, ISSUE, kind="ISSUE")

    github.replies_to = dict.fromkeys(["", "1"], lambda: error(410, "Gone"))
    await after(database, seconds=61)
    assert "retired" in (await status(server.admin, linked, health="FAILING"))["problem"]
    await derived(bot, ISSUE, title="Checkout is slow")

    del github.replies_to[""]
    await after(database, hours=1)
    await derived(bot, ISSUE, kind="UNKNOWN")
    await status(server.admin, linked, health="WORKING")
