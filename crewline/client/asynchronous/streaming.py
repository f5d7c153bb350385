"""A message that people watch being written."""

from collections import deque
from typing import Self

from crewline.client import operations
from crewline.client.asynchronous.session import AsyncSession
from crewline.client.drafts import Draft, new_key
from crewline.client.results import Sent
from crewline.client.retries import TEMPORARY
from crewline.client.splitting import split_message
from crewline.client.transports.async_io import AsyncTicker
from crewline.core.errors import Code, Refusal, wrong_state

FLUSH_SECONDS = 0.25


class AsyncMessageWriter:
    """Takes pieces of any size, in the `with` block of a client's `stream`.

    Pieces are merged and sent in the background, a few times a second. Each update sets the
    message's whole text, so one that is lost or repeated does no harm. Text past the message limit
    goes on in a further message. Leaving the block publishes the text, and `sent` then has an
    entry for each message. If the block raises, the text so far stays, and is not published: the
    server marks it as interrupted.
    """

    def __init__(self, session: AsyncSession, draft: Draft, limit: int) -> None:
        self.sent: list[Sent] = []
        self._session = session
        self._draft = draft
        self._limit = limit
        self._pieces: deque[str] = deque()  # all that `write` shares with the background
        self._text = ""  # all that is not in a finished message
        self._opening: tuple[str, str] | None = None  # the first post's text and idempotency key
        self._message_id: str | None = None
        self._shown = ""  # the open message's text, as far as the server has confirmed it
        self._failure: Refusal | None = None
        self._ticker: AsyncTicker | None = None

    def write(self, text: str) -> None:
        """Never waits. Raises the Refusal that ended the stream, if one has."""
        if self._failure:
            raise self._failure
        if not self._ticker:
            raise wrong_state("Write inside the stream's `with` block.")
        self._pieces.append(text)

    async def __aenter__(self) -> Self:
        self._ticker = AsyncTicker(FLUSH_SECONDS, self._flush_in_background)
        return self

    async def __aexit__(self, error_type: object, *_: object) -> None:
        ticker, self._ticker = self._ticker, None
        assert ticker
        await ticker.stop()
        if error_type:
            await self._flush_in_background()
        elif self._failure:
            raise self._failure
        else:
            await self._flush(publish=True)

    async def _flush_in_background(self) -> None:
        try:
            if not self._failure:
                await self._flush(publish=False)
        except Refusal as refusal:
            if refusal.code not in TEMPORARY:
                self._failure = refusal

    async def _flush(self, publish: bool) -> None:
        while self._pieces:
            self._text += self._pieces.popleft()
        while self._text.strip():
            head, rest = split_message(self._text, self._limit)
            done = publish or bool(rest)
            if head == self._shown and not done:
                return
            if not head.strip():
                self._text = rest
            elif not self._message_id:
                await self._open(head)
            else:
                await self._update(self._message_id, head, rest, done)

    async def _open(self, text: str) -> None:
        # A repeat under the same key must have the same text.
        text, key = self._opening = self._opening or (text, new_key())
        request = operations.start_stream(
            input={
                **self._draft.destination(),
                "text": text,
                "streaming": True,
                "idempotencyKey": key,
            }
        )
        posted = await self._session.execute(request, repeatable=True)
        self._message_id, self._shown, self._opening = posted["postMessage"]["id"], text, None

    async def _update(self, message_id: str, text: str, rest: str, done: bool) -> None:
        try:
            if not done:
                request = operations.update_stream(id=message_id, text=text)
                await self._session.execute(request, repeatable=True)
                self._shown = text
                return
            ending = operations.finish_stream(id=message_id, text=text)
            message = (await self._session.execute(ending, repeatable=True))["streamMessage"]
        except Refusal as refusal:
            if refusal.code is not Code.FAILED_PRECONDITION:
                raise
            # The server ends a stream after five silent minutes. The rest goes in a new message.
            found = (await self._session.execute(operations.sent_message(id=message_id)))["message"]
            if not found or found["state"] != "INTERRUPTED":
                raise
            message, rest = found, self._text.removeprefix(found["text"])
        self.sent.append(Sent(message, self._draft.warnings))
        self._text, self._message_id, self._shown = rest, None, ""
