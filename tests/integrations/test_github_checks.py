"""The result of a pull request's checks, against the stand-in for GitHub."""

import pytest

from tests.integrations.github import PULL, error
from tests.integrations.helpers import after, derived, link, name_refs, notices, settled, status
from tests.support.cli import Terminal

GREEN, RED = ("success", {"test": "success"}), ("failure", {"test": "failure"})
CANCELLED = ("cancelled", {"test": "cancelled", "test (${{ matrix.os }})": "cancelled"})


@pytest.fixture
async def checks(database, bot, github, linked):
    """Reads the pull request again, and gives its checks."""
    await name_refs(bot, PULL)
    await settled(database)

    async def read():
        await after(database, seconds=61)
        return (await derived(bot, PULL))["checks"]

    return read


async def test_only_the_latest_run_of_each_workflow_counts(github, checks):
    for runs, result in [
        ([CANCELLED, GREEN], "PASSED"),
        ([RED, GREEN], "PASSED"),
        ([GREEN, RED], "FAILED"),
        ([CANCELLED], "FAILED"),
        ([RED, (None, {})], "PENDING"),  # its jobs are not made yet
        ([RED, ("skipped", {"test": "skipped"})], "FAILED"),
        ([RED, (*GREEN, 2)], "FAILED"),  # another workflow with a job of the same name
        ([RED, (*GREEN, 1, "push")], "FAILED"),
        ([GREEN, ("startup_failure", {}, 2)], "FAILED"),
        ([(*GREEN, 1, "pull_request", 59), RED], "PASSED"),  # the first was run again
        ([(*GREEN, 1, "push", 30), (*CANCELLED, 1, "push", 30)], "PASSED"),
        ([("success", {"test": "success", "report": "failure"}), GREEN], "FAILED"),
    ]:
        github.workflow_runs, github.check_runs = [], []
        for run in runs:
            github.add_workflow_run(*run)
        assert await checks() == result, runs


async def test_an_apps_later_check_run_replaces_only_its_own(github, checks):
    github.add_check_run("cancelled", "build")
    github.add_check_run("success", "build", app=8)
    assert await checks() == "FAILED"
    github.add_check_run("success", "build")
    assert await checks() == "PASSED"


async def test_a_fine_grained_token_shows_red_actions_and_never_a_pass(server, github, checks):
    github.refuse("check-runs")
    github.statuses = ["success"]
    for run, result in [(RED, "FAILED"), ((None, {}), "PENDING"), (GREEN, "UNKNOWN")]:
        github.add_workflow_run(*run)
        assert await checks() == result
    [told] = await notices(server.admin)
    assert "classic token" in told["notice"]


@pytest.mark.parametrize(
    ("refused", "advice"),
    [("status", "commit statuses"), ("runs", "Actions"), ("check-runs", "repo scope")],
)
async def test_what_a_token_lacks_is_told_on_linking_and_until_it_is_mended(
    server, database, tmp_path, bot, github, refused, advice
):
    github.refuse(refused)
    github.statuses = ["success"]
    github.add_workflow_run(*GREEN)
    linked, terminal = await link(server.admin, github), Terminal(tmp_path).beside(server)
    await settled(database)
    assert advice in await terminal.text("repo", "list")
    await name_refs(bot, PULL)
    await after(database, hours=2)
    await derived(bot, PULL, checks="UNKNOWN")
    [told] = await notices(server.admin)
    assert advice in told["notice"]

    github.refuse()
    await server.admin.mutate("retryDeliveries", id=linked)
    await settled(database)
    await derived(bot, PULL, checks="PASSED")
    assert advice not in await terminal.text("repo", "list")


async def test_a_pass_is_not_shown_while_checks_cannot_be_read(server, github, linked, checks):
    github.add_check_run("success")
    github.replies_to["runs"] = lambda: error(404, "Not Found")  # a server without Actions
    assert await checks() == "PASSED"
    github.replies_to["check-runs"] = lambda: error(502, "Server Error")
    assert await checks() == "UNKNOWN"
    await status(server.admin, linked, health="FAILING")
    github.replies_to.clear()
    assert await checks() == "PASSED"
    for _ in range(1001):
        github.add_workflow_run("success", {})
    assert await checks() == "UNKNOWN"


async def test_a_pass_lapses_while_the_pull_request_cannot_be_read(database, bot, github, checks):
    github.add_check_run("success")
    assert await checks() == "PASSED"
    token, github.token = github.token, "another"
    assert await checks() == "PASSED"
    await after(database, minutes=10)
    await derived(bot, PULL, checks="UNKNOWN", title="Cache the basket")
    github.token = token
    async with bot.subscribe("__typename") as events:
        await after(database, hours=1)
        await events.next("AgentBoardChanged")
    await derived(bot, PULL, checks="PASSED")


async def test_a_list_that_moves_between_its_pages_is_pending(github, checks):
    for _ in range(101):
        github.add_check_run("success")
    github.check_runs[0] = github.check_runs[1]  # as after a new run, between the two requests
    assert await checks() == "PENDING"
