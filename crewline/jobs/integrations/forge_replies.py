"""The parts of a forge's replies that are read. Nothing else of them is kept."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    Field,
    HttpUrl,
    RootModel,
)

# PostgreSQL stores no NUL.
Text = Annotated[str, AfterValidator(lambda text: text.replace("\0", "")[:1000])]


class Present(BaseModel):
    """An object whose being there is all that counts."""


class Repository(BaseModel):
    full_name: Text
    default_branch: Text = "main"


class Issue(BaseModel):
    html_url: HttpUrl  # pages link to it, so it must not be a script
    title: Text
    state: Text
    pull_request: Present | None = None


class Commit(BaseModel):
    sha: str = Field(pattern="^[0-9a-f]{0,64}$")  # it goes into a path


class PullRequest(Issue):
    draft: bool = False
    merged: bool = False
    head: Commit


class Numbered(BaseModel):
    id: int


class CheckRun(Numbered):
    name: Text
    conclusion: Text | None = None  # null until it is completed
    app: Numbered | None = None
    check_suite: Numbered | None = None

    @property
    def suite_id(self) -> int | None:
        return self.check_suite.id if self.check_suite else None


class WorkflowRun(Numbered):
    workflow_id: int
    event: Text
    conclusion: Text | None = None
    check_suite_id: int | None = None
    run_started_at: Text | None = None  # of its latest attempt, in UTC

    @property
    def trigger(self) -> tuple[int, str]:
        """A later run with the same one takes its place."""
        return self.workflow_id, self.event


class Page(BaseModel):
    """`items` goes by its own name in what is kept for a conditional request."""

    total_count: int
    items: Sequence[Numbered]


class CombinedStatus(Page):
    state: Text
    # Gitea has null for none.
    items: Annotated[list[Numbered], BeforeValidator(lambda given: given or [])] = Field(
        validation_alias=AliasChoices("statuses", "items")
    )


class CheckRuns(Page):
    items: list[CheckRun] = Field(validation_alias=AliasChoices("check_runs", "items"))


class WorkflowRuns(Page):
    items: list[WorkflowRun] = Field(validation_alias=AliasChoices("workflow_runs", "items"))


class Comment(BaseModel):
    id: int = Field(ge=0, lt=2**63)
    html_url: HttpUrl
    body: str | None = None


class Comments(RootModel[list[Comment]]):
    pass
