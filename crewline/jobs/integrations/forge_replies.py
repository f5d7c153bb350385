"""The parts of a forge's replies that are read. Nothing else of them is kept."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, HttpUrl, RootModel

# PostgreSQL stores no NUL.
Text = Annotated[str, AfterValidator(lambda text: text.replace("\0", "")[:1000])]


class Present(BaseModel):
    """An object whose being there is all that counts."""


class Repository(BaseModel):
    full_name: Text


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


class CombinedStatus(BaseModel):
    state: Text
    total_count: int


class CheckRun(BaseModel):
    conclusion: Text | None = None  # null until it is completed


class CheckRuns(BaseModel):
    check_runs: list[CheckRun]


class Comment(BaseModel):
    id: int = Field(ge=0, lt=2**63)
    html_url: HttpUrl
    body: str | None = None


class Comments(RootModel[list[Comment]]):
    pass
