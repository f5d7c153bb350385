"""The routes under `/files`, and what they share: the caller, a limit, and refusals."""

from collections import Counter
from collections.abc import Awaitable, Callable

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from crewline.core.errors import Code, rate_limited
from crewline.schema.context import Context
from crewline.schema.services import Services
from crewline.server.attachments import downloads, uploads
from crewline.server.graphql.errors import shown
from crewline.server.graphql.http import HttpRefusal
from crewline.server.graphql.origins import cors
from crewline.server.graphql.requests import bearer_token
from crewline.store.rows import FILES_PATH

MOST_TRANSFERS = 32  # of one account on one process, at once
_STATUS_BY_CODE = {
    Code.INVALID_ARGUMENT: 400,
    Code.UNAUTHENTICATED: 401,
    Code.INSUFFICIENT_TOKENS: 402,
    Code.PERMISSION_DENIED: 403,
    Code.NOT_FOUND: 404,
    Code.FAILED_PRECONDITION: 409,
    Code.RATE_LIMITED: 429,
    Code.UNAVAILABLE: 503,
}

Handler = Callable[[Context, Request, Send], Awaitable[None]]


def attachment_routes(services: Services) -> list[Route]:
    def route(path: str, method: str, handler: Handler, most: int) -> Route:
        # OPTIONS is for the CORS middleware.
        methods = [method, "OPTIONS"] if (middleware := cors(services.settings)) else [method]
        endpoint = _Endpoint(services, handler, most)
        return Route(FILES_PATH + path, endpoint, methods=methods, middleware=middleware)

    return [
        route("", "POST", uploads.upload, MOST_TRANSFERS),
        route("/{id}", "GET", downloads.download, MOST_TRANSFERS),
        # A page asks for all of its thumbnails at once, and they are small.
        route("/{id}/thumbnail", "GET", downloads.thumbnail, 16 * MOST_TRANSFERS),
    ]


class _Endpoint:
    def __init__(self, services: Services, handler: Handler, most: int) -> None:
        self._services = services
        self._handler = handler
        self._most = most
        self._under_way = Counter[int]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._handle(Request(scope, receive), send)
        except ClientDisconnect:
            pass
        except Exception as error:
            await _refusal(error)(scope, receive, send)

    async def _handle(self, request: Request, send: Send) -> None:
        if request.method == "OPTIONS":
            raise HttpRefusal(405, "OPTIONS is only for a browser's preflight.")
        token = bearer_token(request.headers.get("authorization"))
        identity = await self._services.identify(token) if token else None
        address = request.client.host if request.client else "unknown"
        context = Context(self._services, identity, address)
        account = context.caller.id
        if self._under_way[account] >= self._most:
            raise rate_limited("files under way at once", 1)
        self._under_way[account] += 1
        try:
            await self._handler(context, request, send)
        finally:
            self._under_way -= Counter([account])  # which drops a count of 0


def _refusal(error: Exception) -> JSONResponse:
    errors = shown(error)
    details, headers = errors[0]["extensions"], {"cache-control": "no-store"}
    status = _STATUS_BY_CODE.get(details["code"], 500)
    if isinstance(error, HttpRefusal):
        status = error.status
        headers |= {name.decode(): value.decode() for name, value in error.headers}
    elif status == 401:
        headers["www-authenticate"] = "Bearer"
    elif status == 429:
        headers["retry-after"] = str(details["retryAfterSeconds"])
    return JSONResponse({"errors": errors}, status, headers)
