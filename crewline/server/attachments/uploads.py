"""`POST /files?name=NAME`."""

import asyncio
import errno
import hmac
import logging
import shutil
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path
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
from crewline.store.rows import Attachment

logger = logging.getLogger(__name__)

THUMBNAIL_SIDE = 800  # pixels
_KEPT_FREE_BYTES = 256 * 1024 * 1024


async def upload(context: Context, request: Request, send: Send) -> None:
    services = context.services
    name, declared = _name(request), _declared_size(request, services.settings)
    key = services.bucket.new_key() if services.bucket else None
    number, room = await context.write(attachments.begin, name, declared, key)
    try:
        made = await _take(context, request, name, number, room, key)
    except Exception:
        # If this fails too, or the server stops first, the upload expires.
        await survive(partial(services.database.run, attachments.abandon, number, key))
        raise
    reply = {"id": made.id, "name": made.name, "mediaType": made.media_type, "size": made.size}
    await JSONResponse(reply)(request.scope, request.receive, send)


def _name(request: Request) -> str:
    try:
        names = parse_qs(request.scope["query_string"].decode(), errors="strict").get("name", [])
    except ValueError:
        raise invalid("name must be UTF-8, with percent escapes.") from None
    if len(names) != 1:
        raise invalid("Give the file's name once, as in POST /files?name=shot.png")
    return clean_name(names[0], "A file's name", 255)


def _declared_size(request: Request, settings: Settings) -> int | None:
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise HttpRefusal(415, "Send the file's bytes as the body, not as a form.")
    if "content-length" not in request.headers:
        return None
    if (size := int(request.headers["content-length"])) > settings.max_attachment_bytes:
        raise _too_large(settings)
    return size


def _too_large(settings: Settings) -> Refusal:
    most = settings.max_attachment_bytes
    return HttpRefusal(413, f"The file is larger than {in_units(most)} ({most:,} bytes).")


async def _take(
    context: Context, request: Request, name: str, number: int, room: int, key: str | None
) -> Attachment:
    services = context.services
    folder = services.settings.data_dir.expanduser()  # not /tmp, which is often memory
    try:
        _require_disk_space(folder, room)
        with TemporaryFile(dir=folder) as file:
            digest = hmac.new(services.secret, f"attachment {name}\n".encode(), "sha256")
            size = await _receive(request, file, digest, room, services.settings)
            contents = await _described(file, name, size, digest.hexdigest()[:16])
            await _store(context, file, size, number, key)
    except OSError as error:
        logger.error("Cannot keep an upload in the data folder: %s.", error.strerror)
        raise Refusal(Code.UNAVAILABLE, f"The server cannot take it: {error.strerror}.") from None
    return await context.continue_write(attachments.finish, number, contents)


def _require_disk_space(folder: Path, size: int) -> None:
    """Attachments must not take the last room from messages.

    The embedded PostgreSQL is on this disk too, and writes the bytes to its log and to a table.
    """
    if shutil.disk_usage(folder).free < 3 * size + _KEPT_FREE_BYTES:
        raise OSError(errno.ENOSPC, "its disk is nearly full")


async def _receive(
    request: Request, file: IO[bytes], digest: hmac.HMAC, room: int, settings: Settings
) -> int:
    def keep(piece: bytes) -> None:
        digest.update(piece)
        file.write(piece)

    size = 0
    async for piece in request.stream():
        size += len(piece)
        if size > settings.max_attachment_bytes:
            raise _too_large(settings)
        if size > room:
            raise attachments.over_quota(settings.attachment_quota_bytes, room)
        await asyncio.to_thread(keep, piece)
    return size


async def _described(file: IO[bytes], name: str, size: int, tag: str) -> Contents:
    """The request's Content-Type is not believed."""
    if image := await images.decode(file, THUMBNAIL_SIDE):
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
        # All uploads have one share of the pool, so that an account's own posts are not held up.
        await services.database.run(attachments.add_chunk, number, ordinal, chunk)
        ordinal += 1
    return None
