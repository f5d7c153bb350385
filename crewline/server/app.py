"""The ASGI application. It has no middleware, since every post would pay for it."""

from starlette.applications import Starlette
from starlette.routing import Route

from crewline.schema.services import Services
from crewline.server.graphql.routes import graphql_routes
from crewline.server.local_routes import local_routes
from crewline.server.mcp_endpoint import McpEndpoint
from crewline.server.monitoring import monitoring_routes
from crewline.web.routes import web_routes


def create_app(services: Services, *, local: bool) -> Starlette:
    """`local` is for admin.sock alone: there every caller is the bootstrap admin."""
    return Starlette(
        routes=[
            *graphql_routes(services, local=local),
            *monitoring_routes(services, local),
            *(local_routes(services) if local else [Route("/mcp", McpEndpoint(services))]),
            *web_routes(),
        ]
    )
