"""What the web app asks of the server, and a subscriber that stands for one of its tabs."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import aiohttp

from bench.client import Connection, check
from bench.crewline_server import Crewline, call, event_in, next_event
from bench.workloads import PATIENCE_SECONDS

# These follow crewline/web/static/js: api/fragments.js, api/live.js and state/attention.js.
_ACCOUNT = "id handle displayName kind"
_ASK = f"""__typename id channelId state ref mirrorUrl expiresAt answeredAt
    author {{ {_ACCOUNT} owner {{ id }} }} to {{ {_ACCOUNT} }} answeredBy {{ {_ACCOUNT} }}
    questions {{ key text allowMultiple recommended options {{ key label description }}
        answer {{ optionKeys text }} }}"""
_MESSAGE = f"""id channelId position state text createdAt editedAt topic {{ id name }}
    author {{ {_ACCOUNT} }} replyTo {{ id text state author {{ {_ACCOUNT} }} }}
    blocks {{ __typename ... on TextBlock {{ html }} ... on FileBlock {{ name length }}
        ... on Ask {{ {_ASK} }} }}"""
_ITEMS = (
    f"totalCount nodes {{ id reason createdAt from {{ {_ACCOUNT} }} message {{ {_MESSAGE} }} }}"
)
_EVENTS = f"""__typename cursor
    ... on MessagePosted {{ message {{ {_MESSAGE} }} }}
    ... on MessageUpdated {{ message {{ {_MESSAGE} }} }}
    ... on ChannelLeft {{ channelId }} ... on TopicChanged {{ topic {{ id name }} }}"""
_WHOLE_MESSAGES = f"subscription {{ comms {{ {_EVENTS} }} }}"
_PIECES = f"""subscription {{ comms(pieces: true) {{ {_EVENTS}
    ... on MessageGrew {{ messageId channelId at text }} }} }}"""

PAGE = f"query($channel: ID!) {{ messages(channelId: $channel) {{ nodes {{ {_MESSAGE} }} }} }}"
INBOX = f"""{{
    notices: inbox(reasons: [MENTION, REPLY, DIRECT, SUBSCRIBED, ANSWER], first: 50) {{ {_ITEMS} }}
    alarms: inbox(reasons: [HALT, LOOP_GUARD], first: 100) {{ {_ITEMS} }} }}"""


class Tab:
    """Keeps each message's text as the events give it. `on_text` hears of every change."""

    def __init__(self, in_pieces: bool) -> None:
        self.in_pieces = in_pieces
        self.bytes_received = 0
        self.texts: dict[str, str] = {}
        self.published: set[str] = set()
        self.on_text: Callable[[str, str], None] = lambda message, text: None
        self._changed = asyncio.Event()

    async def follow(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        while True:
            frame = (await socket.receive()).data
            self.bytes_received += len(frame.encode())
            self._apply(event_in(frame))

    def _apply(self, event: Any) -> None:
        if event["__typename"] == "MessageGrew":
            message, known = event["messageId"], self.texts[event["messageId"]]
            check(event["at"] <= len(known), f"a gap after {len(known)} characters: {event}")
            text = known[: event["at"]] + event["text"]
        elif whole := event.get("message"):
            message, text = whole["id"], whole["text"]
            if whole["state"] == "PUBLISHED":
                self.published.add(message)
        else:
            return
        self.texts[message] = text
        self.on_text(message, text)
        self._changed.set()

    async def until(self, condition: Callable[[], bool]) -> None:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not condition():
                self._changed.clear()
                await self._changed.wait()

    async def until_it_shows(self, message: str, text: str) -> None:
        await self.until(lambda: len(self.texts.get(message, "")) >= len(text))
        check(self.texts[message] == text, f"the tab shows {self.texts[message]}")


@asynccontextmanager
async def open_tab(server: Crewline, user: Connection) -> AsyncIterator[Tab]:
    tab = Tab(in_pieces=bool(await call(user, '{ __type(name: "MessageGrew") { name } }')))
    async with (
        server.subscribed(user, _PIECES if tab.in_pieces else _WHOLE_MESSAGES) as socket,
        asyncio.TaskGroup() as group,
    ):
        await next_event(socket)  # CaughtUp
        following = group.create_task(tab.follow(socket))
        yield tab
        following.cancel()
