"""A subscriber that stands for one of the web app's tabs."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import orjson

from bench import page_documents
from bench.client import Connection, check
from bench.crewline_server import Crewline
from bench.workloads import PATIENCE_SECONDS

_ENVELOPE_BYTES = len('{"id":"1","type":"next","payload":{"data":}}')


class Tab:
    """Keeps each message's text as the events give it. `on_text` hears of every change."""

    def __init__(self) -> None:
        self.bytes_received = 0
        self.texts: dict[str, str] = {}
        self.published: set[str] = set()
        self.on_text: Callable[[str, str], None] = lambda message, text: None
        self._changed = asyncio.Event()

    async def follow(self, replies: AsyncIterator[Any]) -> None:
        async for reply in replies:
            self.bytes_received += _ENVELOPE_BYTES + len(orjson.dumps(reply))
            self._apply(reply["comms"])
        check(False, "The subscription ended.")

    def _apply(self, event: Any) -> None:
        if event["__typename"] == "MessageGrew":
            message, known = event["messageId"], self.texts[event["messageId"]]
            check(event["at"] <= len(known), f"a gap after {len(known)} characters: {event}")
            text = known[: event["at"]] + event["text"]
        elif event["__typename"] == "MessagePosted" or event["__typename"] == "MessageUpdated":
            whole = event["message"]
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
    tab = Tab()
    async with (
        server.subscribed(user, page_documents.events()) as replies,
        asyncio.TaskGroup() as group,
    ):
        await anext(replies)  # CaughtUp
        following = group.create_task(tab.follow(replies))
        yield tab
        following.cancel()
