"""Every transport, at one path."""

from starlette.routing import BaseRoute, Route, WebSocketRoute

from crewline.server.graphql.http import HttpEndpoint
from crewline.server.graphql.origins import cors
from crewline.server.graphql.requests import Api
from crewline.server.graphql.websocket import SocketEndpoint

PATH = "/graphql"


def transport_routes(api: Api) -> list[BaseRoute]:
    return [
        Route(PATH, HttpEndpoint(api), middleware=cors(api.engine.settings)),
        WebSocketRoute(PATH, SocketEndpoint(api)),
    ]
