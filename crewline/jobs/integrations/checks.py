"""The one result of all the checks on a commit. It is PASSED only if all of them were read."""

from collections.abc import Iterable, Iterator
from urllib.parse import quote

from crewline.core.forges import CheckSource
from crewline.core.kinds import CheckState
from crewline.jobs.integrations import forge_replies as replies
from crewline.jobs.integrations.forge import ForgeApi, Listing
from crewline.jobs.integrations.forge_replies import CheckRun, WorkflowRun
from crewline.store.integrations.outbox import Failure

_WORST_FIRST = (CheckState.FAILED, CheckState.PENDING, CheckState.UNKNOWN, CheckState.PASSED)
_PASSING = ("success", "neutral", "skipped")
_UNFINISHED = (None, "", "pending", "stale")
_PATHS = {
    CheckSource.STATUSES: "/commits/{}/status",
    CheckSource.CHECK_RUNS: "/commits/{}/check-runs",
    CheckSource.WORKFLOW_RUNS: "/actions/runs?head_sha={}",
}


class Checks:
    """One reading of a commit's checks. `refused` is what the token was not allowed to read."""

    def __init__(self, api: ForgeApi, commit: str) -> None:
        self.refused: set[CheckSource] = set()
        self._api = api
        self._commit = quote(commit, safe="")
        self._found: set[CheckState] = set()

    async def result(self) -> CheckState | None:
        """None if it has no checks."""
        # Gitea combines only the statuses of one page. With none, GitHub says "pending".
        statuses = await self._pages(CheckSource.STATUSES, replies.CombinedStatus)
        self._found |= {_result(page.state) for page in statuses or [] if page.items}
        if self._api.is_github:
            await self._read_runs()
        return next((state for state in _WORST_FIRST if state in self._found), None)

    async def try_token(self) -> None:
        """Only fills `refused`. The commit may be a branch, and need not exist."""
        for source, path in _PATHS.items():
            try:
                await self._api.get(path.format(self._commit), replies.Present)
            except Failure as failure:
                self._note_refusal(source, failure)

    async def _read_runs(self) -> None:
        run_pages = await self._pages(CheckSource.CHECK_RUNS, replies.CheckRuns)
        runs = [run for page in run_pages or [] for run in page.items]
        # Read second, so that the workflow of every check run is among them.
        workflow_pages = await self._pages(CheckSource.WORKFLOW_RUNS, replies.WorkflowRuns)
        workflows = [run for page in workflow_pages or [] for run in page.items]
        self._found |= set(map(_result, _current_conclusions(runs, workflows)))

    async def _pages(self, source: CheckSource, shape: type[Listing]) -> list[Listing] | None:
        path = _PATHS[source].format(self._commit)
        try:
            pages = [page async for page in self._api.pages(path, shape)]
        except Failure as failure:
            self._note_refusal(source, failure)
            # An Enterprise server may have no Actions at all.
            if (source, failure.status) != (CheckSource.WORKFLOW_RUNS, 404):
                self._found.add(CheckState.UNKNOWN)
            return None
        ids = [item.id for page in pages for item in page.items]
        if len(set(ids)) < len(ids):  # the list moved between its pages, so one may be missed
            self._found.add(CheckState.PENDING)
        elif len(ids) < pages[0].total_count:  # GitHub lists only so many
            self._found.add(CheckState.UNKNOWN)
        return pages

    def _note_refusal(self, source: CheckSource, failure: Failure) -> None:
        if not failure.lasting or failure.status not in (403, 404, 409, 422):
            raise failure
        if failure.status == 403:
            self.refused.add(source)


def _current_conclusions(
    runs: list[CheckRun], workflows: list[WorkflowRun]
) -> Iterator[str | None]:
    """A commit keeps every run of a workflow, each with a suite of check runs of its own.

    A workflow's own conclusion counts too: one that is queued or cannot start has no check runs.
    """
    latest = {one.trigger: one for one in sorted(workflows, key=_standing)}
    yield from (one.conclusion for one in latest.values())

    of_suite = {one.check_suite_id: one for one in workflows}
    by_name: dict[object, CheckRun] = {}
    for run in _oldest_first(runs, latest.values()):
        workflow = of_suite.get(run.suite_id)
        successor = workflow and latest[workflow.trigger]
        # Of an earlier run, what has no later namesake stands: steps' reports are filed there.
        if (
            not successor
            or successor is workflow
            or (successor.conclusion and run.conclusion not in (None, "cancelled"))
        ):
            by_name[run.app and run.app.id, workflow and workflow.trigger, run.name] = run
    yield from (run.conclusion for run in by_name.values())


def _standing(run: WorkflowRun) -> tuple[bool, str, bool, int]:
    """A skipped run replaces no other. Of two that began together, one cancels the other."""
    return (
        run.conclusion != "skipped",
        run.run_started_at or "",
        run.conclusion != "cancelled",
        run.id,
    )


def _oldest_first(runs: list[CheckRun], latest: Iterable[WorkflowRun]) -> list[CheckRun]:
    suites = {one.check_suite_id for one in latest}
    return sorted(runs, key=lambda run: (run.suite_id in suites, run.id))


def _result(word: str | None) -> CheckState:
    if word in _UNFINISHED:
        return CheckState.PENDING
    return CheckState.PASSED if word in _PASSING else CheckState.FAILED
