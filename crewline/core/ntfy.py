"""The address of an ntfy topic as people paste it."""

import re

from pydantic import HttpUrl
from yarl import URL

from crewline.core.addresses import clean_url
from crewline.core.errors import invalid

FORM = (
    "https://ntfy.sh/TOPIC, or for a protected topic https://TOKEN@ntfy.sh/TOPIC"
    " or https://USER:PASSWORD@ntfy.sh/TOPIC"
)

_TOPIC = re.compile(r"[\w-]{1,64}", re.ASCII)
_TOKEN = re.compile(r"(?:Bearer )?(tk_[\w-]{29})", re.ASCII)
_TOKEN_PARAMETERS = ("auth", "authorization", "token")
_OWN_PAGES = ("/account", "/app", "/docs", "/login", "/settings", "/signup")
# ntfy's addresses for subscribing, or for publishing with GET. In a POST it takes the last word
# for a sequence id, with which each alert would replace the one before.
_ENDPOINT = re.compile(r"(?<=[\w-])/(json|raw|sse|ws|publish|send|trigger)$")


def clean_topic_url(text: str, allowed_networks: str) -> HttpUrl:
    """ntfy's apps and manual show addresses without their scheme."""
    text = text.strip()
    given = clean_url(text if "://" in text else f"https://{text}", "url", allowed_networks)
    url = URL(str(given), encoded=True)
    path = _ENDPOINT.sub("", url.raw_path.rstrip("/"))
    if path in _OWN_PAGES or not _TOPIC.fullmatch(path.rpartition("/")[2]):
        raise invalid(f"url must end in one topic of up to 64 letters, digits, - and _: {FORM}.")
    return HttpUrl(str(url.with_path(path, encoded=True, keep_query=True)))


def split_token(url: URL) -> tuple[URL, str | None]:
    """The URL without its access token, and that token, wherever in it that was put."""
    for place in (url.user, url.password):
        if found := _TOKEN.fullmatch(place or ""):
            return url.with_user(None), found[1]
    for name in _TOKEN_PARAMETERS:
        if found := _TOKEN.fullmatch(url.query.get(name, "")):
            return url.with_user(None).without_query_params(name), found[1]
    return url, None
