"""Keeps the facts of the refs on boards current."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

from crewline.core.kinds import CheckState, RefKind, RefState
from crewline.jobs.integrations import forge_replies as replies
from crewline.jobs.integrations.attempt import Attempt
from crewline.jobs.integrations.forge import ForgeApi, on_forge
from crewline.store.integrations import derived_refs
from crewline.store.integrations.derived_refs import Facts
from crewline.store.integrations.outbox import Failure

_CHECK_REPOSITORY_EVERY = 3600
_SLOWER_WHEN_SETTLED = 15
_MOVED_MISSING_OR_DELETED = (301, 404, 410)
_PASSING = ("success", "neutral", "skipped")


@on_forge
async def check_repository(attempt: Attempt, api: ForgeApi) -> float:
    """Shows a wrong name or token even while no board names a ref."""
    await attempt.database.run(derived_refs.watch_all, api.link.id)
    await api.get("", replies.Repository)
    return _CHECK_REPOSITORY_EVERY


@on_forge
async def observe(attempt: Attempt, api: ForgeApi) -> float | None:
    transact, number = attempt.database.transact, attempt.job.subject_id
    earlier = await transact(derived_refs.earlier_replies, api.link.id, number)
    if earlier is None:
        return None
    api.earlier = earlier
    facts = None
    with _unless_refused(*_MOVED_MISSING_OR_DELETED):
        facts = await _facts(api, number)
    await transact(derived_refs.record, api.link.id, number, facts, api.replies)
    lively = facts and facts.state in (RefState.OPEN, RefState.DRAFT)
    return attempt.settings.forge_poll_seconds * (1 if lively else _SLOWER_WHEN_SETTLED)


async def _facts(api: ForgeApi, number: int) -> Facts:
    if f"/pulls/{number}" not in api.earlier:
        issue = await api.get(f"/issues/{number}", replies.Issue)
        if issue.pull_request is None:
            return Facts(RefKind.ISSUE, str(issue.html_url), issue.title, _state(issue))
    pull = await api.get(f"/pulls/{number}", replies.PullRequest)
    results = {result async for result in _results(api, pull.head.sha)}
    worst_first = (CheckState.FAILED, CheckState.PENDING, CheckState.PASSED)
    checks = next((state for state in worst_first if state in results), None)
    return Facts(RefKind.PULL_REQUEST, str(pull.html_url), pull.title, _state(pull), checks)


def _state(issue: replies.Issue) -> RefState:
    match issue:
        case replies.PullRequest(merged=True):
            return RefState.MERGED
        case replies.PullRequest(state="open", draft=True):
            return RefState.DRAFT
    return RefState.OPEN if issue.state == "open" else RefState.CLOSED


async def _results(api: ForgeApi, sha: str) -> AsyncIterator[CheckState]:
    """A token that may not read one kind of check still gives the rest."""
    with _unless_refused(403, 404):
        async for combined in api.pages(f"/commits/{sha}/status", replies.CombinedStatus):
            # With no statuses at all, the combined state is "pending".
            if combined.total_count:
                yield _result(combined.state)
    if api.is_github:
        with _unless_refused(403, 404):
            async for page in api.pages(f"/commits/{sha}/check-runs", replies.CheckRuns):
                for run in page.check_runs:
                    yield _result(run.conclusion)


def _result(word: str | None) -> CheckState:
    if not word or word == "pending":
        return CheckState.PENDING
    return CheckState.PASSED if word in _PASSING else CheckState.FAILED


@contextmanager
def _unless_refused(*statuses: int) -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        if not (failure.lasting and failure.status in statuses):
            raise
