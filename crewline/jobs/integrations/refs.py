"""Keeps the facts of the refs on boards current."""

from crewline.core.kinds import CheckState, RefKind, RefState
from crewline.jobs.integrations import forge_replies as replies
from crewline.jobs.integrations.attempt import Attempt
from crewline.jobs.integrations.checks import Checks
from crewline.jobs.integrations.forge import ForgeApi, on_forge
from crewline.store.integrations import derived_refs, repositories
from crewline.store.integrations.derived_refs import Facts
from crewline.store.integrations.outbox import Failure

_CHECK_REPOSITORY_EVERY = 3600
_SLOWER_WHEN_SETTLED = 15


@on_forge
async def check_repository(attempt: Attempt, api: ForgeApi) -> float:
    """Shows a wrong name or a weak token even while no board names a ref."""
    await attempt.database.run(derived_refs.watch_all, api.link.id)
    checks = Checks(api, (await api.get("", replies.Repository)).default_branch)
    if api.is_github:
        await checks.try_token()
    await attempt.database.transact(repositories.note_unreadable, attempt.job, checks.refused)
    return _CHECK_REPOSITORY_EVERY


@on_forge
async def observe(attempt: Attempt, api: ForgeApi) -> float | None:
    transact, number = attempt.database.transact, attempt.job.subject_id
    earlier = await transact(derived_refs.earlier_replies, api.link.id, number)
    if earlier is None:
        return None
    api.earlier = earlier
    facts = None
    if issue := await _issue(api, number):
        facts = Facts(RefKind.ISSUE, str(issue.html_url), issue.title, _state(issue))
    if facts and isinstance(issue, replies.PullRequest):
        facts.kind = RefKind.PULL_REQUEST
        try:
            facts.checks = await _checks(attempt, api, issue.head.sha)
        except Failure:
            facts.checks = CheckState.UNKNOWN  # the last result may be an earlier commit's
            await transact(derived_refs.record, api.link.id, number, facts, earlier | api.replies)
            raise
    await transact(derived_refs.record, api.link.id, number, facts, api.replies)
    lively = facts and facts.state in (RefState.OPEN, RefState.DRAFT)
    return attempt.settings.forge_poll_seconds * (1 if lively else _SLOWER_WHEN_SETTLED)


async def _issue(api: ForgeApi, number: int) -> replies.Issue | None:
    """None if it is missing, deleted, or transferred to another repository."""
    try:
        if f"/pulls/{number}" not in api.earlier:
            issue = await api.get(f"/issues/{number}", replies.Issue)
            if issue.pull_request is None:
                return issue
        return await api.get(f"/pulls/{number}", replies.PullRequest)
    except Failure as failure:
        if failure.status not in (301, 404, 410):
            raise
        if failure.status == 410:  # which may be said of the whole API, and then this fails too
            await api.get("", replies.Repository)
        return None


async def _checks(attempt: Attempt, api: ForgeApi, sha: str) -> CheckState | None:
    checks = Checks(api, sha)
    result = await checks.result()
    if checks.refused - set(api.link.unreadable):
        await attempt.database.transact(repositories.note_unreadable, attempt.job, checks.refused)
    return result


def _state(issue: replies.Issue) -> RefState:
    match issue:
        case replies.PullRequest(merged=True):
            return RefState.MERGED
        case replies.PullRequest(state="open", draft=True):
            return RefState.DRAFT
    return RefState.OPEN if issue.state == "open" else RefState.CLOSED
