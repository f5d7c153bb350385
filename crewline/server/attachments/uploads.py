"""`POST /files?name=NAME`."""

import asyncio
import errno
import hmac
import logging
import shutil
from collections.abc import AsyncIterator
from functools import partial
from tempfile import TemporaryFile
from typing import IO
from urllib.parse import parse_qs

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Send

from crewline.core import images
from crewline.core.background import survive
from crewline.core.errors import Code, Refusal, invalid
from crewline.core.media_types import SAMPLE_BYTES, guess_media_type
from crewline.core.names import clean_name
from crewline.core.settings import Settings
from crewline.core.sizes import in_units
from crewline.schema.context import Context
from crewline.server.graphql.http import HttpRefusal
from crewline.store.messages import attachments
from crewline.store.messages.attachments import CHUNK_BYTES, Contents
from crewline.store.rows import Json

logger = logging.getLogger(__name__)

THUMBNAIL_SIDE = 800  # pixels
_KEPT_FREE_BYTES = 256 * 1024 * 1024


async def upload(context: Context, request: Request, send: Send) -> None:
    name, declared = _name(request), _declared_size(request)
    reply = await take(context, name, declared, request.stream())
    await JSONResponse(reply)(request.scope, request.receive, send)


async def take(
    context: Context, name: str, declared: int | None, pieces: AsyncIterator[bytes]
) -> Json:
    """Stores an upload, of `declared` bytes if that is known. Returns the reply."""
    services, name = context.services, clean_name(name, "A file's name", 255)
    if declared and declared > services.settings.max_attachment_bytes:
        raise _too_large(services.settings)
    key = services.bucket.new_key() if services.bucket else None
    number, room = await context.write(attachments.begin, name, declared, key)
    try:
        contents = await _keep(context, pieces, name, number, room, key)
        made = await context.continue_write(attachments.finish, number, contents)
    except (Exception, asyncio.CancelledError):  # a server that stops cancels it
        # If this fails too, or the server dies first, the upload expires.
        await survive(partial(services.database.run, attachments.abandon, number, key))
        raise
    return {"id": made.id, "name": made.name, "mediaType": made.media_type, "size": made.size}


def _name(request: Request) -> str:
    try:
        query: str = request.scope["query_string"].decode()
        names = parse_qs(query, errors="strict").get("name", [])
    except ValueError:
        raise invalid("name must be UTF-8, with percent escapes.") from None
    if len(names) != 1:
        raise invalid("Give the file's name once, as in POST /files?name=shot.png")
    return names[0]


def _declared_size(request: Request) -> int | None:
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise HttpRefusal(415, "Send the file's bytes as the body, not as a form.")
    size = request.headers.get("content-length")
    return None if size is None else int(size)


def _too_large(settings: Settings) -> Refusal:
    most = settings.max_attachment_bytes
    return HttpRefusal(413, f"The file is larger than {in_units(most)} ({most:,} bytes).")


async def _keep(
    context: Context,
    pieces: AsyncIterator[bytes],
    name: str,
    number: int,
    room: int,
    key: str | None,
) -> Contents:
    services = context.services
    try:
        _require_disk_space(services.settings, room)
        # Not in /tmp, which is often memory.
        with TemporaryFile(dir=services.settings.data_dir.expanduser()) as file:
            digest = hmac.new(services.secret, f"attachment {name}\n".encode(), "sha256")
            size = await _receive(pieces, file, digest, room, services.settings)
            contents = await _described(context, file, name, size, digest.hexdigest()[:16])
            await _store(context, file, size, number, key)
    except OSError as error:
        logger.error("Cannot keep an upload in the data folder: %s.", error.strerror)
        raise Refusal(Code.UNAVAILABLE, f"The server cannot take it: {error.strerror}.") from None
    return contents


def _require_disk_space(settings: Settings, size: int) -> None:
    """Attachments must not take the last room from messages.

    The embedded PostgreSQL is on this disk too, and writes the bytes to its log and to a table.
    It is checked again for each piece, since uploads that begin together all find the same room.
    """
    if shutil.disk_usage(settings.data_dir.expanduser()).free < 3 * size + _KEPT_FREE_BYTES:
        raise OSError(errno.ENOSPC, "its disk is nearly full")


async def _receive(
    pieces: AsyncIterator[bytes], file: IO[bytes], digest: hmac.HMAC, room: int, settings: Settings
) -> int:
    def keep(piece: bytes) -> None:
        _require_disk_space(settings, len(piece))
        digest.update(piece)
        file.write(piece)

    size = 0
    async for piece in pieces:
        size += len(piece)
        if size > settings.max_attachment_bytes:
            raise _too_large(settings)
        if size > room:
            raise attachments.over_quota(settings, room)
        await asyncio.to_thread(keep, piece)
    return size


async def _described(context: Context, file: IO[bytes], name: str, size: int, tag: str) -> Contents:
    """The request's Content-Type is not believed."""
    if image := await images.decode(file, THUMBNAIL_SIDE, context.caller.id):
        return Contents(size, tag, image.media_type, image.width, image.height, image.preview)
    file.seek(0)
    return Contents(size, tag, guess_media_type(name, file.read(SAMPLE_BYTES)))


async def _store(
    context: Context, file: IO[bytes], size: int, number: int, key: str | None
) -> None:
    async def chunks() -> AsyncIterator[bytes]:
        file.seek(0)
        while chunk := await asyncio.to_thread(file.read, CHUNK_BYTES):
            yield chunk

    services, ordinal = context.services, 0
    if services.bucket and key:
        return await services.bucket.put(key, chunks(), size)
    async for chunk in chunks():
        _require_disk_space(services.settings, len(chunk))
        # All uploads have one share of the pool, so that an account's own posts are not held up.
        await services.database.run(attachments.add_chunk, number, ordinal, chunk)
        ordinal += 1
    return None
