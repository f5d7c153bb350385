"""Serves the web app's page and its files."""

from functools import cache
from hashlib import sha256
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

STATIC = Path(__file__).with_name("static")
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data:",
    "connect-src 'self'",
    "manifest-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_ASK_FIRST = {**_HEADERS, "Cache-Control": "no-cache"}
_KEEP = {**_HEADERS, "Cache-Control": "max-age=31536000, immutable"}


class _Files(StaticFiles):
    def __init__(self, headers: dict[str, str]) -> None:
        super().__init__(directory=STATIC)
        self._headers = headers

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(self._headers)
        return response


@cache
def web_routes() -> tuple[BaseRoute, ...]:
    """The page names its files under a digest of them all, so a browser fetches each only once."""
    files = sorted(path for path in STATIC.rglob("*") if path.is_file())
    assets = f"assets/{sha256(b''.join(map(Path.read_bytes, files))).hexdigest()[:12]}"
    # Without these, a browser would find each level of imports one round trip after the last.
    preloads = "\n".join(
        f'<link rel="modulepreload" href="{assets}/{path.relative_to(STATIC).as_posix()}">'
        for path in files
        if path.is_relative_to(STATIC / "js")
        if path.suffix == ".js"
    )
    template = STATIC.with_name("index.html").read_text("utf-8")
    html = template.format(assets=assets, preloads=preloads)

    async def page(_: Request) -> Response:
        return HTMLResponse(html, headers=_ASK_FIRST)

    return (
        Route("/", page),
        Mount(f"/{assets}", _Files(_KEEP)),
        Mount("/static", _Files(_ASK_FIRST)),
    )
