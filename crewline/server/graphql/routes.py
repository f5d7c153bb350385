"""`/graphql`, for Crewline's schema and callers."""

from starlette.routing import Route, WebSocketRoute
from starlette.types import Scope

from crewline.resolvers.root import schema
from crewline.schema.context import Context
from crewline.schema.services import Services
from crewline.server.graphql.engine import Engine
from crewline.server.graphql.requests import Api
from crewline.server.graphql.transports import transport_routes


def graphql_routes(services: Services, local: bool) -> tuple[Route, WebSocketRoute]:
    """With `local`, whoever connects is the bootstrap admin."""

    async def authenticate_local(token: str | None, scope: Scope, is_batched: bool) -> Context:
        return Context(services, await services.identify_local(), "local")

    async def authenticate(token: str | None, scope: Scope, is_batched: bool) -> Context:
        identify = services.identify_writer if is_batched else services.identify
        caller = await identify(token) if token else None
        client = scope.get("client")
        return Context(services, caller, client[0] if client else "unknown")

    return transport_routes(
        Api(Engine(schema, services.settings), authenticate_local if local else authenticate)
    )
