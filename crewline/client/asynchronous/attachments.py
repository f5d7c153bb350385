"""Files of any bytes, which travel beside GraphQL."""

import os
from contextlib import nullcontext
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO, cast

from crewline.client import operations, uploads
from crewline.client.asynchronous.session import AsyncSession
from crewline.client.blocks import parts_of
from crewline.client.saving import saving
from crewline.client.types import Attachment, Message
from crewline.client.uploads import Body, Source, Uploaded

_RANGE_BYTES = 8 * 1024 * 1024  # held in memory, and fetched again if its connection breaks


class AsyncAttachments:
    def __init__(self, session: AsyncSession) -> None:
        self._session = session

    def of(self, message: Message) -> list[Attachment]:
        """Those that a message holds, in its order."""
        return parts_of(message).attachments

    async def upload(self, name: str, source: Source) -> Uploaded:
        """For the block `{"attachment": id}`. `send` and `ask` do both for their `files`."""
        limits = (await self._session.execute(operations.limits()))["limits"]
        with uploads.opened(name, source, limits["maxAttachmentBytes"]) as body:
            return await self.upload_opened(body)

    async def upload_opened(self, body: Body) -> Uploaded:
        # It is safe to repeat: a copy that is never posted expires.
        reply = await self._session.retried(partial(self._session.transport.upload, body))
        return cast(Uploaded, reply)

    async def read(self, attachment: Attachment, start: int = 0, end: int | None = None) -> bytes:
        """Its bytes, or those of them from `start` up to `end`."""
        content = BytesIO()
        await self._copy(attachment, content, *slice(start, end).indices(attachment["size"])[:2])
        return content.getvalue()

    async def download(
        self, attachment: Attachment, into: str | os.PathLike[str] | IO[bytes]
    ) -> None:
        """Writes it to an open file, or to a path once all of it has arrived. In little memory.

        Its sender chose its `name`, which may hold `../`: do not use that as the path.
        """
        with (
            saving(Path(into)) if isinstance(into, str | os.PathLike) else nullcontext(into) as file
        ):
            await self._copy(attachment, file, 0, attachment["size"])

    async def _copy(self, attachment: Attachment, into: IO[bytes], start: int, end: int) -> None:
        download = partial(self._session.transport.download, attachment["url"])
        for at in range(start, end, _RANGE_BYTES):
            into.write(
                await self._session.retried(partial(download, at, min(at + _RANGE_BYTES, end)))
            )
