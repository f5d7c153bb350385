"""A repository's name, address and token as people paste them, and what a token must allow."""

import re
from enum import auto

from crewline.core.addresses import clean_url, origin_of
from crewline.core.errors import invalid
from crewline.core.kinds import Forge, Kind

_GITHUB = "https://github.com"
_PART = r"(?!\.\.?(?:/|$))[\w.-]{1,100}"  # never . or .., which would move along an API path
REPOSITORY = re.compile(f"{_PART}/{_PART}", re.ASCII)
_TOKEN = re.compile(r"[!-~]{1,1000}")


class CheckSource(Kind):
    STATUSES = auto()
    CHECK_RUNS = auto()
    WORKFLOW_RUNS = auto()


WHAT_A_TOKEN_LACKS: dict[str, str] = {
    CheckSource.STATUSES: "Give it read access to commit statuses.",
    CheckSource.WORKFLOW_RUNS: "Give it read access to Actions.",
    CheckSource.CHECK_RUNS: (
        "GitHub keeps check runs from fine-grained tokens: link the repository again with a"
        " classic token that has the repo scope."
    ),
}


def clean_repository(text: str) -> str:
    """In lower case, as refs are."""
    repository = text.strip().strip("/").lower().removesuffix(".git")
    if not REPOSITORY.fullmatch(repository):
        raise invalid("repository must look like owner/name. Its host goes in baseUrl.")
    return repository


def clean_token(text: str) -> str:
    if not _TOKEN.fullmatch(token := text.strip()):
        raise invalid("token must be 1 to 1,000 ASCII characters, with no spaces.")
    return token


def clean_base_url(forge: Forge, text: str | None, allowed_networks: str) -> str:
    """The forge's home page. The address of its API is understood too."""
    if not text or text.isspace():
        if forge == Forge.GITEA:
            raise invalid("baseUrl is needed for GITEA, such as https://git.example.com.")
        return _GITHUB
    url = clean_url(text, "baseUrl", allowed_networks)
    if url.username or url.password or url.query or url.fragment:
        raise invalid("baseUrl must have no user name, query or fragment.")
    if url.host in ("github.com", "www.github.com", "api.github.com"):
        if forge != Forge.GITHUB:
            raise invalid("baseUrl is GitHub's, so forge must be GITHUB.")
        return _GITHUB
    return origin_of(url) + re.sub(r"/api/v[13]$", "", (url.path or "").rstrip("/"))


def api_url(forge: str, base_url: str) -> str:
    if forge == Forge.GITEA:
        return f"{base_url}/api/v1"
    if base_url == _GITHUB or base_url.endswith(".ghe.com"):
        return re.sub(r"://(api\.)?", "://api.", base_url, count=1)
    return f"{base_url}/api/v3"
