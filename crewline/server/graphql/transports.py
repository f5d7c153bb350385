"""Every transport, at one path."""

from starlette.routing import Route, WebSocketRoute

from crewline.server.graphql.http import HttpEndpoint
from crewline.server.graphql.origins import cors
from crewline.server.graphql.requests import Api
from crewline.server.graphql.websocket import SocketEndpoint

PATH = "/graphql"


def transport_routes(api: Api) -> tuple[Route, WebSocketRoute]:
    return (
        Route(PATH, HttpEndpoint(api), middleware=cors(api.engine.settings)),
        WebSocketRoute(PATH, SocketEndpoint(api)),
    )
