"""Serves the web app's page and its files."""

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
    # Files keep their names across versions, so a browser must ask whether each has changed.
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def web_routes() -> list[BaseRoute]:
    # Without these, a browser would find each level of imports one round trip after the last.
    preloads = "\n".join(
        f'<link rel="modulepreload" href="static/{module.relative_to(STATIC).as_posix()}">'
        for module in sorted(STATIC.glob("js/**/*.js"))
    )
    html = STATIC.with_name("index.html").read_text("utf-8").replace("<!-- modules -->", preloads)

    async def page(_: Request) -> Response:
        return HTMLResponse(html, headers=_HEADERS)

    return [Route("/", page), Mount("/static", _Files(directory=STATIC))]
