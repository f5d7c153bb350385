"""Refs and the ask mirror against the stand-in for GitHub."""

import time
from datetime import UTC, datetime, timedelta

from tests.integrations.github import ISSUE, PULL, error
from tests.integrations.helpers import (
    after,
    answer,
    ask,
    derived,
    link,
    mirror,
    name_refs,
    settled,
    status,
)
from tests.support.clients import refused
from tests.support.statements import count_statements
from tests.support.talk import ask_block, post_asks


async def test_refs_are_polled_conditionally_while_a_board_names_them(
    database, bot, github, linked
):
    await name_refs(bot, "Acme/Shop#1", PULL, "acme/shop#3", "acme/other#1", "ENG-42")
    first = await derived(bot, ISSUE, kind="ISSUE", title="Checkout is slow", taskKeys=["t"])
    await derived(bot, PULL, kind="PULL_REQUEST", state="OPEN", checks=None)
    await settled(database)
    for ref in ("acme/shop#3", "acme/other#1", "ENG-42"):
        await derived(bot, ref, kind="UNKNOWN", title=None)

    counted = github.counted
    await after(database, seconds=61)
    assert github.counted == counted
    assert (await derived(bot, ISSUE))["observedAt"] > first["observedAt"]

    for statuses, runs, checks in [
        ([], ["success", "skipped"], "PASSED"),
        (["success"], ["neutral", None], "PENDING"),
        (["error"], [None], "FAILED"),
        (["success"], ["success"] * 100 + ["timed_out"], "FAILED"),
        (["success"], ["success"] * 100 + [None], "PENDING"),  # the first page is unchanged
    ]:
        github.statuses, github.check_runs = statuses, []
        for conclusion in reversed(runs):
            github.add_check_run(conclusion)
        await after(database, seconds=61)
        assert (await derived(bot, PULL))["checks"] == checks

    github.pulls[2] |= {"state": "closed", "merged": True}
    async with bot.subscribe("__typename") as events:
        await after(database, seconds=61)
        await events.next("AgentBoardChanged")
    await derived(bot, PULL, state="MERGED")

    await name_refs(bot)
    github.requests.clear()
    await after(database, minutes=20)
    assert github.requests == []


async def test_listing_takes_one_statement_for_all_boards_and_never_calls_out(
    database, ana, github, linked
):
    for handle in ("one", "two", "three"):
        await name_refs(await ana.agent(handle), ISSUE, PULL)
    await settled(database)
    github.requests.clear()
    without = await count_statements(ana.nodes("agentBoards", "stale"))
    assert await count_statements(ana.nodes("agentBoards", "derivedRefs { title }")) == without + 1
    assert github.requests == []


async def test_a_rate_limit_stops_every_request_until_it_ends(
    server, database, bot, github, linked
):
    await name_refs(bot, ISSUE, PULL)
    reset = int(time.time()) + 600
    for limit, seconds in [
        (
            error(403, "API rate limit exceeded", x_ratelimit_remaining=0, x_ratelimit_reset=reset),
            600,
        ),
        (error(429, "You have exceeded a secondary rate limit", retry_after=200), 200),
        (error(403, "You have exceeded a secondary rate limit"), 60),
    ]:
        await settled(database)
        github.scripted.append(limit)
        github.requests.clear()
        await after(database, seconds=61)
        await after(database, seconds=seconds - 30)
        assert len(github.requests) == 1
        assert "rate limited" in (await status(server.admin, linked))["problem"]
        await derived(bot, ISSUE, title="Checkout is slow")
        await after(database, seconds=32)
        assert (await status(server.admin, linked))["health"] == "WORKING"


async def test_a_bad_token_or_reply_is_shown_and_harms_nothing(server, database, bot, github):
    linked = await link(server.admin, github, token="expired")
    assert "token is wrong" in (await status(server.admin, linked, health="FAILING"))["problem"]
    await name_refs(bot, ISSUE)
    await settled(database)
    assert len(github.requests) == 1

    github.add_issue(1, "Click me", html_url="javascript:alert(1)")
    await link(server.admin, github)
    await settled(database)
    [failure] = (await status(server.admin, linked))["failures"]
    assert (failure["kind"], failure["ref"]) == ("REF", ISSUE)
    await derived(bot, ISSUE, kind="UNKNOWN", url=None)
    github.add_issue(1, "A NUL\0 in it")
    assert await server.admin.mutate("retryDeliveries", id=linked) == 1
    await derived(bot, ISSUE, title="A NUL in it")


async def test_a_link_reveals_nothing_to_another_organization(
    server, database, bot, github, linked
):
    await name_refs(bot, ISSUE)
    await derived(bot, ISSUE, kind="ISSUE")
    elsewhere = await server.admin.mutate("createOrganization", "id", name="Elsewhere")
    cy = await server.user("cy", organizationId=elsewhere["id"], role="ADMIN")
    spy = await cy.agent("spy")
    await name_refs(spy, ISSUE, PULL)
    assert (await ask(spy, await spy.home(), ref=ISSUE))["mirrorState"] == "NONE"
    await settled(database)

    await derived(spy, ISSUE, kind="UNKNOWN", title=None)
    assert not any("/2" in request.path for request in github.requests)
    assert await cy.query("linkedRepositories", "id") == []
    for mutation in ("unlinkRepository", "retryDeliveries"):
        with refused("NOT_FOUND"):
            await cy.mutate(mutation, id=linked)
    assert await link(cy, github, token="her-own") != linked
    await settled(database)
    await derived(spy, ISSUE, kind="UNKNOWN")

    await server.admin.mutate("unlinkRepository", id=linked)
    await derived(bot, ISSUE, kind="UNKNOWN", title=None)


async def test_a_comment_whose_reply_was_lost_is_found_and_not_posted_again(
    database, ana, bot, github, linked
):
    for _ in range(120):
        github.add_comment(1, "Earlier talk")
    github.lose_next_post = True
    asked = await ask(bot, await bot.home(), ref=ISSUE)
    await settled(database)
    github.add_comment(1, github.bodies(1)[-1])  # somebody quotes it, marker and all
    await answer(ana, asked)
    await after(database, seconds=6)
    ours, quote = github.bodies(1)[120:]
    assert "**Answered**" in ours
    assert "**Answered**" not in quote
    await mirror(ana, asked, mirrorState="DONE")


async def test_a_posting_that_may_yet_land_is_waited_for(database, ana, bot, github, linked):
    github.scripted.append(error(504, "Gateway Timeout"))
    asked = await ask(bot, await bot.home(), ref=ISSUE)
    await after(database, seconds=6)
    assert github.bodies(1) == []
    await after(database, seconds=61)
    assert len(github.bodies(1)) == 1
    await mirror(ana, asked, mirrorState="DONE")


async def test_every_ending_edits_the_comment(database, ana, bot, github, linked):
    home, soon = await bot.home(), (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    cancelled, removed = await ask(bot, home, ref=ISSUE), await ask(bot, home, ref=ISSUE)
    await ask(bot, home, ref=ISSUE, expiresAt=soon)
    for _ in range(2):  # GitHub wants a second between writes
        await after(database, seconds=1)
    del github.comments[list(github.comments)[1]]
    for asked in (cancelled, removed):
        await bot.mutate("cancelAsk", "id", askId=asked["id"])
    await after(database, hours=2)
    await bot.query("inbox", "totalCount", waitSeconds=20)
    for _ in range(3):
        await after(database, seconds=1)
    first, last = github.bodies(1)
    assert "**Cancelled**" in first
    assert "**Expired**" in last
    await mirror(ana, removed, mirrorState="DONE")


async def test_an_ask_is_published_only_if_that_is_still_wanted(
    server, database, ana, bot, github, linked
):
    home = await bot.home()
    assert (await ask(bot, home, ref="acme/other#1"))["mirrorState"] == "NONE"
    asks = [await ask(bot, home, ref=f"acme/shop#{number}") for number in (7, 8, 9)]
    for asked in asks:
        assert asked["mirrorState"] == "PENDING"
        await after(database, seconds=1)
        await mirror(ana, asked, mirrorState="FAILED")
    failures = (await status(server.admin, linked))["failures"]
    assert [(one["ref"], one["nextAttemptAt"]) for one in failures] == [
        (f"acme/shop#{number}", None) for number in (9, 8, 7)
    ]

    for number in (7, 8):
        github.add_issue(number, "There now")
    await ana.mutate("deleteMessage", "id", id=asks[0]["messageId"])
    await mirror(ana, asks[0], mirrorState="NONE")
    await settled(database)
    assert await server.admin.mutate("retryDeliveries", id=linked) == 2
    await mirror(ana, asks[1], mirrorState="DONE")
    await after(database, seconds=1)
    await mirror(ana, asks[2], mirrorState="FAILED")

    github.add_issue(9, "There now")
    await link(server.admin, github, mirrorAsks=False)
    await mirror(ana, asks[2], mirrorState="NONE")
    assert (await ask(bot, home, ref=ISSUE))["mirrorState"] == "NONE"
    assert [one["issue"] for one in github.comments.values()] == [8]

    await link(server.admin, github, token="expired", mirrorAsks=True)
    await settled(database)
    waiting = await ask(bot, home, ref=ISSUE)
    await server.admin.mutate("unlinkRepository", id=linked)
    await mirror(ana, waiting, mirrorState="NONE")


async def test_an_ask_deleted_while_its_comment_is_looked_for_is_not_posted(
    database, ana, bot, github, linked
):
    github.scripted.append(error(502, "Server Error"))
    asked = await ask(bot, await bot.home(), "A slip of the tongue", ref=ISSUE)
    await settled(database)
    github.requests.clear()
    github.answering.clear()
    await database.advance_clock(minutes=2)
    await github.received()
    await ana.mutate("deleteMessage", "id", id=asked["messageId"])
    github.answering.set()
    await settled(database)
    assert {request.method for request in github.requests} == {"GET"}
    await mirror(ana, asked, mirrorState="NONE")


async def test_context_is_not_published_but_the_comment_says_that_there_is_some(
    database, ana, bot, github, linked
):
    home = await bot.home()
    context = [{"text": "private words"}, {"file": {"name": "private.diff", "content": "private"}}]
    for blocks in (context, []):
        _, made = await post_asks(bot, home, *blocks, ask_block(ref=ISSUE))
        await after(database, seconds=1)
        await mirror(ana, {"id": made}, mirrorState="DONE")
    with_context, without = (comment["body"] for comment in github.comments.values())
    assert "private" not in with_context
    assert "further text or files" in with_context
    assert "further" not in without
