"""A `comms` subscription on one websocket, which unlike the client's `events` never resumes."""

import asyncio
from contextlib import AsyncExitStack, contextmanager

from crewline.client.asynchronous.subscriptions import subscribe
from crewline.client.endpoints import Endpoint
from crewline.client.requests import Request
from crewline.client.retries import Unreachable
from crewline.client.transports.async_io import AsyncHttpTransport
from crewline.core.errors import Refusal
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


@contextmanager
def _ending_the_stream():
    try:
        yield
    except (StopAsyncIteration, Unreachable):
        raise StreamEnded from None
    except Refusal as refusal:
        raise StreamEnded(
            [{"message": refusal.message, "extensions": refusal.extensions}]
        ) from None


class EventStream:
    def __init__(self, client, document, variables):
        self.client = client
        self.request = Request(document, variables)

    async def __aenter__(self):
        """Afterwards `replayed` holds what came before `opening`: CaughtUp or ResyncRequired."""
        endpoint = Endpoint(self.client.url, self.client.token)
        transport = AsyncHttpTransport(endpoint, self.client.http, ping_seconds=None)
        async with AsyncExitStack() as stack:
            with _ending_the_stream():
                self._replies = await stack.enter_async_context(subscribe(transport, self.request))
            self.socket = self._replies.socket.connection
            *self.replayed, self.opening = await self.until("CaughtUp", "ResyncRequired")
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()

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
        async with asyncio.timeout(PATIENCE):
            with _ending_the_stream():
                return (await anext(self._replies))["comms"]
