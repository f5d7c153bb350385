"""The ASGI application. It has no middleware, since every post would pay for it."""

from starlette.applications import Starlette
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from crewline.schema.services import Services
from crewline.server.attachments.routes import attachment_routes
from crewline.server.graphql.graphiql import assets_route
from crewline.server.graphql.routes import graphql_routes
from crewline.server.local_routes import local_routes
from crewline.server.mcp_endpoint import McpEndpoint
from crewline.server.monitoring import monitoring_routes
from crewline.web.routes import web_routes


def create_app(services: Services, *, local: bool) -> ASGIApp:
    """`local` is for admin.sock alone: there every caller is the bootstrap admin."""
    graphql, socket = graphql_routes(services, local=local)
    routed = Starlette(
        routes=[
            socket,
            *monitoring_routes(services, local),
            *(local_routes(services) if local else [Route("/mcp", McpEndpoint(services))]),
            graphql,
            assets_route(services.settings.data_dir),
            *attachment_routes(services),
            *web_routes(),
        ]
    )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        # GraphQL handles its own errors, so it can skip Starlette's layers for that.
        is_graphql = scope["type"] == "http" and scope["path"] == graphql.path
        await (graphql.app if is_graphql else routed)(scope, receive, send)

    return app
