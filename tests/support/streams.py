"""A `comms` subscription over graphql-transport-ws."""

import asyncio

import aiohttp

from tests.support.waiting import PATIENCE

EVENT_FIELDS = """
    __typename cursor actor { handle }
    ... on MessagePosted { message { id text state topic { name } } }
    ... on MessageUpdated { message { id text state topic { name } } }
    ... on TopicChanged { topic { id name } }
    ... on ChannelChanged { channel { id name } }
    ... on ChannelLeft { channelId }
    ... on ChannelGroupChanged { group { id name } }
    ... on AccountChanged { account { handle } }
    ... on AgentBoardChanged { board { agent { handle } tasks { key } } }
    ... on AgentPresenceChanged { entry { agent { handle } presence } }
"""


class StreamEnded(Exception):
    """`code` is the error's, and None when the stream completed or its socket closed."""

    def __init__(self, errors=()):
        super().__init__(errors)
        self.errors = errors
        self.code = errors[0].get("extensions", {}).get("code") if errors else None


class EventStream:
    def __init__(self, client, document, variables):
        self.client = client
        self.request = {"query": document, "variables": variables}

    async def __aenter__(self):
        """Afterwards `replayed` holds what came before `opening`: CaughtUp or ResyncRequired."""
        self.socket = await self.client.http.ws_connect(
            f"{self.client.url}/graphql",
            protocols=["graphql-transport-ws"],
            headers=self.client.headers,
        )
        try:
            await self.socket.send_json({"type": "connection_init"})
            await self._frame()
            await self.socket.send_json({"type": "subscribe", "id": "1", "payload": self.request})
            *self.replayed, self.opening = await self.until("CaughtUp", "ResyncRequired")
        except BaseException:
            await self.socket.close()
            raise
        return self

    async def __aexit__(self, *_):
        await self.socket.close()

    async def next(self, *kinds):
        """The next event, or the next of these kinds."""
        return (await self.until(*kinds))[-1]

    async def until(self, *kinds):
        """Every event up to and including the next of these kinds."""
        events = [await self._event()]
        while kinds and events[-1]["__typename"] not in kinds:
            events.append(await self._event())
        return events

    async def _event(self):
        frame = await self._frame()
        if frame["type"] != "next":
            raise StreamEnded(frame.get("payload", ()))
        if errors := frame["payload"].get("errors"):
            raise StreamEnded(errors)
        return frame["payload"]["data"]["comms"]

    async def _frame(self):
        async with asyncio.timeout(PATIENCE):
            received = await self.socket.receive()
        if received.type is not aiohttp.WSMsgType.TEXT:
            raise StreamEnded
        return received.json()
