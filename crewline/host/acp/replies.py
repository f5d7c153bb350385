"""What the agent says, streamed to where it was addressed."""

import asyncio
from contextlib import suppress

from crewline.client.asynchronous.client import AsyncClient
from crewline.core.errors import Refusal
from crewline.host import SILENCE

# The server marks a stream as interrupted after five silent minutes, as during a long build.
IDLE_SECONDS = 120


class Reply:
    """To a message, or with None in the home channel. Writing never waits."""

    def __init__(
        self, client: AsyncClient, message_id: str | None, idle_seconds: float = IDLE_SECONDS
    ) -> None:
        self.has_text = False
        self.failure: Refusal | None = None  # set if some text could be posted nowhere
        self._client = client
        self._message_id = message_id
        self._idle_seconds = idle_seconds
        self._held: str | None = ""  # the start of a paragraph, while it may still be SILENCE
        # A future ends the message, and is done when that is published.
        self._pieces: asyncio.Queue[str | asyncio.Future[None]] = asyncio.Queue()
        self._sender = asyncio.create_task(self._send_all())

    def write(self, text: str) -> None:
        if self._held is None:
            self._pieces.put_nowait(text)
            return
        self._held += text
        if not SILENCE.startswith(self._held.strip()):
            self._release()

    def end_paragraph(self) -> None:
        if self._held and self._held.strip() not in ("", SILENCE):
            self._release()
        if self._held is None:
            self._pieces.put_nowait("\n\n")
        self._held = ""

    async def publish(self) -> None:
        """Ends the message. Later text starts another."""
        self.end_paragraph()
        published: asyncio.Future[None] = asyncio.Future()
        self._pieces.put_nowait(published)
        await asyncio.shield(published)

    def close(self) -> None:
        self._sender.cancel()

    def _release(self) -> None:
        self._pieces.put_nowait(self._held or "")
        self._held, self.has_text = None, True

    async def _send_all(self) -> None:
        while True:
            piece: str | asyncio.Future[None] | None = await self._pieces.get()
            if isinstance(piece, str):
                piece = await self._send_message(piece)
            if piece:
                piece.set_result(None)

    async def _next(self) -> str | asyncio.Future[None] | None:
        with suppress(TimeoutError):
            async with asyncio.timeout(self._idle_seconds):
                return await self._pieces.get()
        return None

    async def _send_message(self, first: str) -> asyncio.Future[None] | None:
        piece: str | asyncio.Future[None] | None = first
        text = ""
        try:
            async with self._client.stream(reply_to=self._message_id) as writer:
                gap = ""  # blank text waits for more, so that no message ends in it
                while isinstance(piece, str):
                    if not piece.isspace():
                        writer.write(gap + piece)
                    gap = gap + piece if piece.isspace() else ""
                    text += piece
                    piece = await self._next()
        except Refusal as refusal:
            while isinstance(piece, str):
                text += piece
                piece = await self._next()
            await self._send_home(text, refusal)
        return piece

    async def _send_home(self, text: str, why: Refusal) -> None:
        try:
            await self._client.send(
                f"*This could not be posted in place. {why.message}*\n\n{text}".rstrip()
            )
        except Refusal as refusal:
            self.failure = refusal
