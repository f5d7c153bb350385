"""What admin.sock offers beside `/graphql`, for the administration commands."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import Scope

from crewline.resolvers.root import schema
from crewline.schema.context import Context
from crewline.schema.services import Services
from crewline.server.graphql.engine import Engine
from crewline.server.graphql.http import HttpEndpoint
from crewline.server.graphql.requests import Api
from crewline.server.sockets import url_of
from crewline.store.accounts import accounts
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db


def local_routes(services: Services) -> list[BaseRoute]:
    settings = services.settings

    async def addresses(_: Request) -> Response:
        url = url_of(settings.host, settings.port)
        return JSONResponse({"url": url, "publicUrl": settings.public_url})

    # The bootstrap admin may make a key for any user, so this grants nothing new. It spares
    # a command from making one, which would be left behind if the command were killed.
    async def authenticate_owner(token: str | None, scope: Scope, is_batched: bool) -> Context:
        admin, handle = await services.identify_local(), scope["path_params"]["handle"]
        return Context(services, await services.database.run(_owner_of, admin, handle), "local")

    as_owner = HttpEndpoint(Api(Engine(schema, settings), authenticate_owner))
    return [Route("/addresses", addresses), Route("/owner-of/{handle}/graphql", as_owner)]


async def _owner_of(db: Db, admin: Caller, handle: str) -> Caller:
    """An agent's user, or a user itself."""
    user = await accounts.require(db, admin, handle, unseen_too=True)
    if user.owner_id is not None:
        user = (await accounts.profiles(db, admin, [user.owner_id]))[user.owner_id]
    return Caller(user.id, user.handle, user.kind, user.id, paused=False)
