"""An agent's side of a streamed message."""

import secrets
from dataclasses import dataclass

from bench import operations
from bench.client import Connection, check
from bench.crewline_server import Crewline, call
from bench.web_app import Tab
from crewline.client.types import StreamMessageInput

LENGTH = 4_000
PIECE = 16


@dataclass
class Stream:
    author: Connection
    id: str
    text: str  # all of it
    sent: int  # characters

    @staticmethod
    async def start(
        server: Crewline, author: Connection, channel: str, text: str, first: int = PIECE
    ) -> "Stream":
        key = secrets.token_hex(16)
        message = await server.post_input(
            author,
            {"channelId": channel, "text": text[:first], "streaming": True, "idempotencyKey": key},
        )
        return Stream(author, message, text, first)

    @property
    def so_far(self) -> str:
        return self.text[: self.sent]

    @property
    def is_whole(self) -> bool:
        return self.sent >= len(self.text)

    async def append(self) -> None:
        piece = self.text[self.sent : self.sent + PIECE]
        await self._change({"id": self.id, "append": piece, "at": self.sent})
        self.sent += len(piece)

    async def finish(self) -> None:
        await self._change({"id": self.id, "done": True})

    async def _change(self, fields: StreamMessageInput) -> None:
        changed = (await call(self.author, operations.stream(input=fields)))["streamMessage"]
        check(changed["id"] == self.id, changed)


async def stream_to(tab: Tab, stream: Stream) -> None:
    """To its end. Each piece waits until the tab has the last, so that none are merged."""
    while True:
        await tab.until_it_shows(stream.id, stream.so_far)
        if stream.is_whole:
            break
        await stream.append()
    await stream.finish()
    await tab.until(lambda: stream.id in tab.published)
    await tab.until_it_shows(stream.id, stream.text)
