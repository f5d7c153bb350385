"""Where a server is and who calls it, from what people type or put in the environment."""

import os
import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from crewline.core.errors import invalid, unauthenticated

DEFAULT_URL = "http://127.0.0.1:8470"
_ADDRESS = r"(?ai)https?://([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?(/[\w./~%-]*)?"


class Endpoint(NamedTuple):
    url: str
    key: str | None = None
    path: str = "/graphql"

    def __repr__(self) -> str:
        return f"<Endpoint {self.url}>"  # never the key

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    @property
    def websocket_url(self) -> str:
        return f"ws{self.url.removeprefix('http')}{self.path}"


def endpoint_for(url: str | None, key: str | None) -> Endpoint:
    """What is not given comes from the environment.

    Never from the command line's saved sign-in: that is a person's, and a script that picked it
    up could answer its own asks.
    """
    key = key_from_environment() if key is None else key
    if key is None:
        raise unauthenticated(
            "No API key. Set CREWLINE_URL and CREWLINE_KEY as `crewline agent add` prints them."
        )
    url = url_from_environment() if url is None else clean_url(url, "url")
    return Endpoint(url or DEFAULT_URL, clean_key(key))


def url_from_environment() -> str | None:
    url = os.environ.get("CREWLINE_URL", "").strip()
    return clean_url(url, "CREWLINE_URL") if url else None


def key_from_environment() -> str | None:
    """Refuses a blank key, or a command would fall back on the owner's saved sign-in."""
    key = os.environ.get("CREWLINE_KEY")
    if key is not None and not key.strip():
        raise unauthenticated("CREWLINE_KEY is set but blank. Give it a key, or unset it.")
    return key


def clean_url(text: str, source: str) -> str:
    """The server's address, also from that of one of its endpoints."""
    url = re.sub(r"(/graphql|/mcp)?/*$", "", text.strip(), count=1)
    with suppress(ValueError):  # of a port or a host that cannot be
        parts = urlsplit(url)
        if re.fullmatch(_ADDRESS, url) and parts.port != 0 and str(parts.hostname).encode("idna"):
            return f"{parts.scheme}://{parts.netloc.lower()}{parts.path}"
    raise invalid(f"{source} must be an address such as {DEFAULT_URL}.")


def clean_key(text: str) -> str:
    key = re.sub(r"(?i)^bearer\s+", "", text.strip())
    if not re.fullmatch(r"[!-~]+", key):
        raise invalid("That is not an API key: a key is one word of ASCII, starting with clk_.")
    return key
