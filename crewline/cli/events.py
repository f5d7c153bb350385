"""The `comms` subscription over a websocket."""

import json
from collections.abc import Generator

from crewline.cli.connection import PATIENCE_SECONDS, Connection
from crewline.client.api import Json, data_of
from crewline.core.errors import Refusal


def subscribe(
    server: Connection, selection: str, after: str | None, channel_ids: list[str] | None = None
) -> Generator[Json, None, None]:
    """Events until the stream completes. A lost socket raises Refusal, as UNAVAILABLE."""
    from websockets import Subprotocol, WebSocketException
    from websockets.sync.client import connect

    document = f"""subscription($after: String, $channels: [ID!]) {{
      comms(after: $after, channelIds: $channels) {{ __typename cursor {selection} }}
    }}"""
    request = {"query": document, "variables": {"after": after, "channels": channel_ids}}
    try:
        with connect(
            f"ws{server.url.removeprefix('http')}/graphql",
            subprotocols=[Subprotocol("graphql-transport-ws")],
            additional_headers={"Authorization": f"Bearer {server.key}"},
            proxy=None,
            max_size=None,
            close_timeout=1,
        ) as socket:
            socket.send(json.dumps({"type": "connection_init"}))
            socket.recv(PATIENCE_SECONDS)
            socket.send(json.dumps({"type": "subscribe", "id": "1", "payload": request}))
            while (frame := json.loads(socket.recv()))["type"] != "complete":
                if frame["type"] == "ping":
                    socket.send(json.dumps({"type": "pong"}))
                elif frame["type"] == "next":
                    yield data_of(frame["payload"])["comms"]
                elif frame["type"] == "error":
                    data_of({"errors": frame["payload"]})
    except Refusal as refusal:
        raise server.explained(refusal) from None
    except (OSError, WebSocketException) as error:
        server.call("{ viewer { approved } }")  # says why, if it is the credential
        raise server.unreachable(error) from None
