"""One linked repository's REST API. Gitea's follows GitHub's closely, so one client serves both."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import wraps
from itertools import count
from typing import TypeVar

import orjson
from pydantic import BaseModel, ValidationError
from yarl import URL

from crewline.core.forges import REPOSITORY, api_url
from crewline.core.kinds import Forge
from crewline.jobs.integrations.attempt import Attempt
from crewline.jobs.integrations.forge_replies import Page, Repository
from crewline.jobs.integrations.http import Reply
from crewline.store.integrations import repositories
from crewline.store.integrations.outbox import Failure
from crewline.store.integrations.repositories import LinkedRepository
from crewline.store.rows import Json

Shape = TypeVar("Shape", bound=BaseModel)
Listing = TypeVar("Listing", bound=Page)

# No API version is named. GitHub then serves the oldest that it supports, whereas a named one
# answers 410 from the day that it is retired.
_GITHUB_HEADERS = {"Accept": "application/vnd.github+json"}
_REDIRECTS = (301, 302, 307, 308)
_MOST_REDIRECTS = 5
_PAGE_SIZE: dict[str, str] = {Forge.GITHUB: "per_page=100", Forge.GITEA: "limit=50"}
_MOST_PAGES = 100
# GitHub asks for a second between writes, and a minute after a limit that names no time.
_REST_AFTER_WRITE = 1
_REST_WHEN_LIMITED = 60
# Forges lock out a client that keeps presenting a bad token.
_REST_AFTER_BAD_TOKEN = 300
_NO_FORGE = "Its reply is not that of a forge's API. Check forge and baseUrl."
_LEADS_AWAY = (
    "It redirects to an address outside its API, where the token is not sent. "
    "If the forge has moved, unlink the repository and link it at its new address."
)
_ADVICE = {
    401: "The token is wrong or has expired. Link the repository again with a new one.",
    403: "The token lacks a permission, or the issue is locked or archived.",
    404: "The repository or issue does not exist, or the token cannot see it.",
    410: "The issue is deleted, or the forge has retired this API and Crewline needs an upgrade.",
}


class ForgeApi:
    def __init__(self, attempt: Attempt, link: LinkedRepository) -> None:
        self.link = link
        self.is_github = link.forge == Forge.GITHUB
        # A request that is in `earlier` is made conditional; `replies` is for the next time.
        self.earlier: Json = {}
        self.replies: Json = {}
        self._remote = attempt.remote
        self._attempt = attempt
        self._root = api_url(link.forge, link.base_url)
        self._name = link.moved_to or link.repository
        token = attempt.secrets()["token"]
        self._headers = (
            {"Authorization": f"Bearer {token}", **_GITHUB_HEADERS}
            if self.is_github
            else {"Authorization": f"token {token}", "Accept": "application/json"}
        )

    async def get(self, path: str, shape: type[Shape]) -> Shape:
        return (await self._get(path, shape))[0]

    async def pages(self, path: str, shape: type[Shape]) -> AsyncIterator[Shape]:
        """By number, since following a link could take the token to another host."""
        for number in count(1):
            query = f"{_PAGE_SIZE[self.link.forge]}&page={number}"
            page, more = await self._get(f"{path}{'&' if '?' in path else '?'}{query}", shape)
            yield page
            if isinstance(page, Page) and not self.is_github:
                # Gitea's statuses link to no next page, and its settings may shorten each one.
                more = bool(page.items)
            if not more:
                return
            if number == _MOST_PAGES:
                raise Failure(f"Its list has more than {_MOST_PAGES} pages.", lasting=True)

    async def write(self, method: str, path: str, fields: Json, shape: type[Shape]) -> Shape:
        headers = {"Content-Type": "application/json"}
        reply = await self._call(method, path, headers, orjson.dumps(fields))
        if self.is_github:
            self._remote.rest(_REST_AFTER_WRITE)
        return _parsed(reply, shape)

    async def _get(self, path: str, shape: type[Shape]) -> tuple[Shape, bool]:
        known = self.earlier.get(path)
        reply = await self._call("GET", path, {"If-None-Match": known["etag"]} if known else {})
        if known and reply.status == 304:
            self.replies[path] = known
            return shape.model_validate(known["read"]), known["more"]
        read = _parsed(reply, shape)
        if (etag := reply.headers.get("ETag", "")) and etag.isascii():
            kept = read.model_dump(mode="json")
            self.replies[path] = {"etag": etag, "read": kept, "more": reply.has_next_page}
        return read, reply.has_next_page

    async def _call(
        self, method: str, path: str, headers: dict[str, str], body: bytes | None = None
    ) -> Reply:
        """Only the move of the whole repository is followed. An issue that was transferred is in
        one that nobody has linked, where nothing may be read or published.
        """
        reply = await self._send(method, self._url + path, headers, body)
        if reply.status in _REDIRECTS and await self._follow_move():
            reply = await self._send(method, self._url + path, headers, body)
        if reply.status in _REDIRECTS:
            moved = "The issue was transferred to another repository."
            raise Failure(moved, lasting=True, status=301)
        return reply

    @property
    def _url(self) -> str:
        return f"{self._root}/repos/{self._name}"

    async def _follow_move(self) -> bool:
        """Whether the repository has a new name. The token goes nowhere but to the forge's API."""
        url = self._url
        for _ in range(_MOST_REDIRECTS):
            reply = await self._send("GET", url, {})
            if reply.status not in _REDIRECTS:
                break
            url = _joined(url, reply.headers.get("Location", ""))
            if not url.startswith(f"{self._root}/"):
                raise Failure(_LEADS_AWAY, lasting=True)
        else:
            raise Failure("Its redirects do not end.", lasting=True)
        name = _parsed(reply, Repository).full_name.lower()
        if not REPOSITORY.fullmatch(name) or (name == self._name) != (url == self._url):
            raise Failure(_NO_FORGE, lasting=True)
        if name == self._name:
            return False
        self._name = name
        await self._attempt.database.transact(repositories.note_move, self._attempt.job, name)
        return True

    async def _send(
        self, method: str, url: str, headers: dict[str, str], body: bytes | None = None
    ) -> Reply:
        if self._remote.rest_seconds > _REST_AFTER_WRITE:
            raise Failure("The token's rate limit is used up. The work goes on when it is reset.")
        reply = await self._remote.call(method, url, self._headers | headers, body, read=True)
        reset = reply.headers.get("X-RateLimit-Reset", "")
        if reply.headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
            self._remote.rest(float(reset) - time.time() + 1)
        if reply.ok or reply.status in (304, *_REDIRECTS):
            return reply
        if _is_rate_limit(reply):
            self._remote.rest(self._remote.rest_seconds or _REST_WHEN_LIMITED)
            raise reply.failure("The token is rate limited. The work goes on when that ends.")
        if reply.status == 401:
            self._remote.rest(_REST_AFTER_BAD_TOKEN)
        lasting = reply.status < 500 and reply.status != 408
        raise reply.failure(_ADVICE.get(reply.status, ""), lasting=lasting)


def on_forge(
    work: Callable[[Attempt, ForgeApi], Awaitable[float | None]],
) -> Callable[[Attempt], Awaitable[float | None]]:
    """Gives a job its link's API. If the link has just been removed, there is nothing to do."""

    @wraps(work)
    async def job(attempt: Attempt) -> float | None:
        link = await attempt.database.run(repositories.find_unchecked, attempt.job.destination_id)
        return await work(attempt, ForgeApi(attempt, link)) if link else None

    return job


def _joined(url: str, location: str) -> str:
    """Without any `..`, so that its start says where it leads. Empty if it is no URL."""
    try:
        return str(URL(url).join(URL(location)))
    except ValueError:
        return ""


def _is_rate_limit(reply: Reply) -> bool:
    return reply.status == 429 or (
        reply.status == 403
        and (
            "Retry-After" in reply.headers
            or reply.headers.get("X-RateLimit-Remaining") == "0"
            or b"rate limit" in reply.body
        )
    )


def _parsed(reply: Reply, shape: type[Shape]) -> Shape:
    try:
        return shape.model_validate_json(reply.body)
    except ValidationError:
        raise Failure(_NO_FORGE) from None
