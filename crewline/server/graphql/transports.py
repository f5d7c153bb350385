"""Every transport, at one path."""

from starlette.routing import BaseRoute, Route, WebSocketRoute

from crewline.server.graphql.door import Door
from crewline.server.graphql.http import HttpEndpoint
from crewline.server.graphql.origins import cors
from crewline.server.graphql.websocket import SocketEndpoint

PATH = "/graphql"


def transport_routes(door: Door) -> list[BaseRoute]:
    return [
        Route(PATH, HttpEndpoint(door), middleware=cors(door.engine.settings)),
        WebSocketRoute(PATH, SocketEndpoint(door)),
    ]
