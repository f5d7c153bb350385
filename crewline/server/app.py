"""The ASGI application. It has no middleware, since every post would pay for it."""

from starlette.applications import Starlette

from crewline.schema.context import Services
from crewline.server.graphql.routes import graphql_routes
from crewline.server.local_routes import local_routes
from crewline.server.monitoring import monitoring_routes


def create_app(services: Services, *, local: bool) -> Starlette:
    """`local` is for admin.sock alone: there every caller is the bootstrap admin."""
    return Starlette(
        routes=[
            *graphql_routes(services, local=local),
            *(local_routes(services) if local else ()),
            *monitoring_routes(services, local),
        ]
    )
