"""Refs and the ask mirror against a real Gitea."""

import asyncio

import pytest
from aiohttp import web

from tests.integrations.gitea import PASSWORD, Gitea
from tests.integrations.helpers import (
    OUTSIDE,
    REPOSITORY,
    answer,
    ask,
    derived,
    link,
    mirror,
    name_refs,
    notices,
    settled,
    status,
)
from tests.integrations.receiver import Receiver
from tests.support.processes import ServerProcess
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
async def gitea(tmp_path_factory):
    forge = Gitea(tmp_path_factory.mktemp("gitea"))
    try:
        await forge.start()
        yield forge
    finally:
        await forge.stop()


class Relay(Receiver):
    """Passes requests on to Gitea, but never returns the reply to a new comment."""

    def __init__(self, gitea):
        super().__init__()
        self.gitea = gitea
        self.posted = asyncio.Event()

    async def answer(self, request):
        async with self.gitea.http.request(
            request.method,
            request.path_qs.removeprefix("/api/v1/"),
            data=await request.read(),
            headers=request.headers,
        ) as reply:
            body = await reply.read()
        if request.method == "POST":
            self.posted.set()
            await asyncio.Future()
        return web.Response(status=reply.status, body=body)


async def comment_saying(gitea, number, words):
    async def said():
        [comment] = await gitea.comments(number)
        return words in comment["body"] and comment

    return await eventually(said)


async def test_one_comment_follows_an_ask_across_a_kill_between_posting_and_recording(
    gitea, database, deployment, tmp_path
):
    number = await gitea.issue("Checkout is slow")
    ref = f"{REPOSITORY}#{number}"
    async with (
        Relay(gitea) as relay,
        ServerProcess(tmp_path / "data", database_url=database.url, **OUTSIDE) as server,
    ):
        ana = await server.user("ana")
        bot = await ana.agent("bot")
        await link(server.admin, gitea, baseUrl=relay.url, mirrorAsks=True)
        await name_refs(bot, ref)
        seen = await derived(bot, ref, kind="ISSUE", title="Checkout is slow", state="OPEN")
        assert seen["url"] == f"{gitea.url}/{REPOSITORY}/issues/{number}"

        asked = await ask(bot, await bot.home(), "Drop the cache?", ref=ref)
        await relay.posted.wait()
        await mirror(ana, asked, mirrorState="PENDING")
        await server.kill()
        await gitea.in_repository("PATCH", f"issues/{number}", title="It was slow", state="closed")
        await database.advance_clock(minutes=3)
        successor = await deployment.start(**OUTSIDE)
        ana, bot = (one.on(successor) for one in (ana, bot))

        done = await mirror(ana, asked, mirrorState="DONE")
        comment = await comment_saying(gitea, number, "Waiting for an answer")
        assert "Drop the cache?" in comment["body"]
        assert done["mirrorUrl"] == comment["html_url"]
        await derived(bot, ref, title="It was slow", state="CLOSED")

        await answer(ana, asked, "After lunch")
        comment = await comment_saying(gitea, number, "Answer: After lunch")
        assert "[x] Yes\n[ ] No" in comment["body"]
        await ana.mutate("deleteMessage", "id", id=asked["messageId"])
        comment = await comment_saying(gitea, number, "deleted")
        assert "cache" not in comment["body"]
        assert "lunch" not in comment["body"]
    assert gitea.token not in server.stderr


async def test_a_pull_request_shows_its_state_and_checks(gitea, server, database, bot):
    await gitea.in_repository("POST", "contents/a.txt", content="YQ==", new_branch="work")
    pull = await gitea.in_repository("POST", "pulls", head="work", base="main", title="WIP: Tax")
    ref, path = f"{REPOSITORY}#{pull['number']}", f"pulls/{pull['number']}"
    await name_refs(bot, ref, f"{REPOSITORY}#999")
    linked = await link(server.admin, gitea)
    await derived(bot, ref, kind="PULL_REQUEST", state="DRAFT", checks=None, url=pull["html_url"])

    await gitea.in_repository("PATCH", path, title="Tax")
    for state, checks in [("pending", "PENDING"), ("failure", "FAILED"), ("success", "PASSED")]:
        await gitea.in_repository("POST", f"statuses/{pull['head']['sha']}", state=state)
        await server.admin.mutate("retryDeliveries", id=linked)
        await derived(bot, ref, state="OPEN", checks=checks)
    await gitea.in_repository("PATCH", path, state="closed")
    await server.admin.mutate("retryDeliveries", id=linked)
    await derived(bot, ref, state="CLOSED")
    await derived(bot, f"{REPOSITORY}#999", kind="UNKNOWN")
    await status(server.admin, linked, health="WORKING")


async def test_a_mirrored_ask_stays_text_and_pings_nobody(gitea, server, ana, bot):
    account = {"password": PASSWORD, "email": "dana@example.com", "must_change_password": False}
    await gitea.call("POST", "admin/users", username="dana", **account)
    await gitea.in_repository("PUT", "collaborators/dana", permission="read")
    number, other, control = [await gitea.issue(title) for title in ("Asked", "Other", "Control")]

    # A token that may only read fails the mirror, and linking again with a better one mends it.
    weak = await gitea.new_token("read:issue", "read:repository")
    linked = await link(server.admin, gitea, token=weak, mirrorAsks=True)
    text = f"@dana\n```\n@dana see #{other} <img src=x onerror=alert(1)> [x](javascript:alert(1))"
    asked = await ask(bot, await bot.home(), text, ["@dana"], ref=f"{REPOSITORY}#{number}")
    await mirror(ana, asked, mirrorState="FAILED")
    assert "permission" in (await status(server.admin, linked, health="FAILING"))["problem"]
    await link(server.admin, gitea, mirrorAsks=True)
    await mirror(ana, asked, mirrorState="DONE")

    [comment] = await gitea.comments(number)
    rendering = {"Text": comment["body"], "Mode": "comment"}
    token = {"Authorization": f"token {await gitea.new_token('write:misc')}"}
    async with gitea.http.post("markup", json=rendering, headers=token) as reply:
        page = await reply.text()
    assert "&lt;img src=x" in page
    assert page.count("<a ") == 1  # the link to the ask
    assert await gitea.in_repository("GET", f"issues/{other}/timeline") in ([], None)

    await gitea.in_repository("POST", f"issues/{control}/comments", body="@dana")
    told = await eventually(lambda: gitea.call("GET", "notifications", user="dana"))
    assert [one["subject"]["title"] for one in told] == ["Control"]


async def test_a_failure_beyond_the_first_page_of_statuses_counts(gitea, server, database, bot):
    await gitea.in_repository("POST", "contents/b.txt", content="Yg==", new_branch="many")
    pull = await gitea.in_repository("POST", "pulls", head="many", base="main", title="Many")
    ref, path = f"{REPOSITORY}#{pull['number']}", f"statuses/{pull['head']['sha']}"
    for number, state in enumerate(["failure", *["success"] * 55]):
        await gitea.in_repository("POST", path, state=state, context=f"job {number}")
    await name_refs(bot, ref)
    linked = await link(server.admin, gitea)
    await settled(database)
    assert (await derived(bot, ref))["checks"] == "FAILED"
    await gitea.in_repository("POST", path, state="success", context="job 0")
    await server.admin.mutate("retryDeliveries", id=linked)
    await derived(bot, ref, checks="PASSED")


async def test_refs_and_comments_follow_a_repository_wherever_it_moves(
    gitea, server, database, ana, bot
):
    await gitea.call("POST", "user/repos", name="old", private=True)
    await gitea.call("POST", "orgs", username="corp")
    await gitea.call("POST", "repos/acme/old/issues", title="At first")
    ref, home = "acme/old#1", await bot.home()
    linked = await link(server.admin, gitea, repository="acme/old", mirrorAsks=True)
    await name_refs(bot, ref)
    asked = await ask(bot, home, ref=ref)
    await mirror(ana, asked, mirrorState="DONE")
    await settled(database)

    async def comments(name):
        await settled(database)
        return [one["body"] for one in await gitea.call("GET", f"repos/{name}/issues/1/comments")]

    # An edit is the first to meet the renaming, a new comment the transfer, a reading the last.
    await gitea.call("PATCH", "repos/acme/old", name="New")
    await answer(ana, asked)
    [comment] = await comments("acme/new")
    assert "**Answered**" in comment
    await gitea.call("POST", "repos/acme/new/transfer", new_owner="corp")
    await ask(bot, home, "And now?", ref=ref)
    _, comment = await comments("corp/new")
    assert "And now?" in comment
    await gitea.call("POST", "orgs/corp/rename", new_name="inc")
    await gitea.call("PATCH", "repos/inc/new/issues/1", title="At last")
    await database.advance_clock(seconds=61)
    await derived(bot, ref, title="At last", url=f"{gitea.url}/inc/New/issues/1")
    await status(server.admin, linked, health="WORKING")
    assert await ana.query("linkedRepositories", "movedTo") == [{"movedTo": "inc/new"}]
    assert len(await notices(server.admin)) == 3

    # Whoever takes the old name gets none of its asks.
    await gitea.call("POST", "user/repos", name="old")
    await gitea.call("POST", "repos/acme/old/issues", title="Another")
    await ask(bot, home, ref=ref)
    assert (len(await comments("inc/new")), await comments("acme/old")) == (3, [])
