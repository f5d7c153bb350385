"""Which web pages may use the API."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.types import Scope

from crewline.core.settings import Settings

DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def cors(settings: Settings) -> list[Middleware]:
    if not (origins := _named(settings.allowed_origins)):
        return []
    methods = ["GET", "POST"]
    return [
        Middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=methods, allow_headers=["*"]
        )
    ]


def may_connect(scope: Scope, settings: Settings) -> bool:
    """Browsers apply no CORS to websockets, so the server has to."""
    headers = Headers(scope=scope)
    origin = headers.get("origin", "").lower()
    if not origin or origin.partition("://")[2] == headers.get("host", "").lower():
        return True
    allowed = _named(f"{settings.allowed_origins},{settings.public_url or ''}")
    return origin in allowed or "*" in allowed


def _named(urls: str) -> list[str]:
    """Each as a browser spells it, however the operator did."""
    return [_origin(url) for url in urls.lower().replace(",", " ").split()]


def _origin(url: str) -> str:
    if url == "*":
        return url
    parts = urlsplit(url if "://" in url else f"https://{url}")
    return f"{parts.scheme}://{parts.netloc.removesuffix(DEFAULT_PORTS.get(parts.scheme, ''))}"
