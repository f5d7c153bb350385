"""Serves the web app: a page, and one script and one style sheet made from the sources.

A browser keeps all three, so that a later visit waits only for the API. The page compares its
version with `/assets/version` before it draws and after each lost connection (js/api/version.js).
"""

import gzip
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from crewline.web.bundle import bundle

STATIC = Path(__file__).with_name("static")
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data: blob:",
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
# Not in a proxy's cache, where a reload might not reach past it.
_KEEP_UNTIL_RELOAD = {**_HEADERS, "Cache-Control": "private, max-age=2592000"}
_NEVER_KEEP = {**_HEADERS, "Cache-Control": "no-store"}

# Later ones override earlier ones.
STYLE_SHEETS = (
    *("theme", "controls", "overlays", "shell", "pages", "steady-list", "fleet"),
    *("conversation", "blocks", "attachment-blocks", "reactions", "asks", "work", "reading"),
)
_SCRIPT = "text/javascript"
# For a browser that kept an earlier version's page, but not its script.
_RELOAD = "setTimeout(() => location.reload(), 500);"


@dataclass
class _Text:
    text: str
    media_type: str
    headers: dict[str, str]

    @cached_property
    def _compressed(self) -> bytes:
        return gzip.compress(self.text.encode(), compresslevel=6)

    def response(self, request: Request) -> Response:
        headers = {**self.headers, "Vary": "Accept-Encoding"}
        if "gzip" not in request.headers.get("accept-encoding", ""):
            return Response(self.text, 200, headers, self.media_type)
        headers["Content-Encoding"] = "gzip"
        return Response(self._compressed, 200, headers, self.media_type)


@dataclass
class _Build:
    version: str  # a digest of all that a browser keeps
    page: _Text
    assets: dict[str, _Text]


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_ASK_FIRST)
        return response


@cache
def _build() -> _Build:
    script = bundle(STATIC / "js", "main.js")
    styles = "".join((STATIC / "css" / f"{name}.css").read_text("utf-8") for name in STYLE_SHEETS)
    template = STATIC.with_name("index.html").read_text("utf-8")
    version = sha256(f"{script.script}{styles}{template}{_HEADERS}".encode()).hexdigest()[:12]
    return _Build(
        version,
        _Text(template.format(version=version), "text/html", _KEEP_UNTIL_RELOAD),
        {
            "app.js": _Text(f"{script.script}//# sourceMappingURL=app.js.map\n", _SCRIPT, _KEEP),
            "app.js.map": _Text(script.source_map, "application/json", _KEEP),
            "app.css": _Text(styles, "text/css", _KEEP),
        },
    )


def web_routes() -> tuple[BaseRoute, ...]:
    # Now, since an upgrade may replace the sources under a server that is still running.
    build = _build()

    async def page(request: Request) -> Response:
        return build.page.response(request)

    async def version(_: Request) -> Response:
        return PlainTextResponse(build.version, headers=_NEVER_KEEP)

    async def worker(_: Request) -> Response:
        # A service worker acts only on pages at or below its own address.
        return FileResponse(STATIC / "offline.js", headers=_ASK_FIRST, media_type=_SCRIPT)

    async def asset(request: Request) -> Response:
        name = request.path_params["name"]
        if request.path_params["version"] == build.version and name in build.assets:
            return build.assets[name].response(request)
        if name == "app.js":
            return Response(_RELOAD, 200, _NEVER_KEEP, _SCRIPT)
        return PlainTextResponse("Not Found", 404, _NEVER_KEEP)

    return (
        Route("/", page),
        Route("/offline.js", worker),
        Route("/assets/version", version),
        Route("/assets/{version}/{name}", asset),
        Mount("/static", _Files(directory=STATIC)),
    )
