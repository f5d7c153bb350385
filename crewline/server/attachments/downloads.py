"""`GET /files/ID` and its thumbnail."""

import asyncio
import re
from collections.abc import AsyncIterator
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Send

from crewline.core import images
from crewline.core.errors import Code, Refusal
from crewline.schema.context import Context
from crewline.server.connections import CUT_SHORT
from crewline.server.graphql.errors import shown
from crewline.server.graphql.http import HttpRefusal, while_connected
from crewline.store.messages import attachments
from crewline.store.messages.attachments import CHUNK_BYTES, Stored
from crewline.store.rows import Attachment

# A browser must never run what somebody uploaded, nor keep it past the end of access.
_INERT = {
    "cache-control": "no-store",
    "content-security-policy": "default-src 'none'; sandbox",
    "x-content-type-options": "nosniff",
}
_RANGE = re.compile(r"bytes=(\d{1,18})-(\d{0,18})|bytes=-(\d{1,18})", re.ASCII)
_SEND_BYTES = 64 * 1024  # a client must take this much within `slow_client_seconds`


async def thumbnail(context: Context, request: Request, send: Send) -> None:
    content = await context.read(attachments.thumbnail, request.path_params["id"])
    response = Response(content, headers=_INERT, media_type=images.PREVIEW_TYPE)
    await response(request.scope, request.receive, send)


async def download(context: Context, request: Request, send: Send) -> None:
    stored = await context.read(attachments.find, request.path_params["id"])
    size = stored.attachment.size
    wanted = _wanted_range(request.headers.get("range", ""), size)
    start, end = wanted or (0, size)
    headers = _headers(stored.attachment) | {"content-length": str(end - start)}
    if wanted:
        headers["content-range"] = f"bytes {start}-{end - 1}/{size}"
    chunks = _chunks(context, stored, start, start if request.method == "HEAD" else end)
    first = await anext(chunks, b"")  # while a failure can still be told
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    await send(
        {"type": "http.response.start", "status": 206 if wanted else 200, "headers": encoded}
    )
    await while_connected(_send_all(context, request, send, first, chunks), request.receive)


async def read(context: Context, attachment_id: str, start: int, end: int) -> bytes:
    """For a caller in this process."""
    stored = await context.read(attachments.find, attachment_id)
    return b"".join([chunk async for chunk in _chunks(context, stored, start, end)])


def _wanted_range(header: str, size: int) -> tuple[int, int] | None:
    """One range. HTTP lets a server answer any other wish with the whole."""
    if not (found := _RANGE.fullmatch(header.strip())):
        return None
    first, last, suffix = found.groups()
    start = max(size - int(suffix), 0) if suffix else int(first)
    end = min(int(last) + 1, size) if last else size
    if start >= end:
        whole = (b"content-range", b"bytes */%d" % size)
        raise HttpRefusal(416, f"That range is not within the file's {size:,} bytes.", whole)
    return start, end


def _headers(attachment: Attachment) -> dict[str, str]:
    """Only an image that we decoded keeps its type, so a page's blob of it is harmless too."""
    is_image = attachment.width is not None
    return _INERT | {
        "content-type": attachment.media_type if is_image else "application/octet-stream",
        "content-disposition": _disposition(attachment.name),
        "accept-ranges": "bytes",
    }


def _disposition(name: str) -> str:
    """The plain name is for programs such as curl, which do not read the encoded one."""
    plain = re.sub(r"[^\w. -]", "_", name, flags=re.ASCII)
    return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"


async def _chunks(context: Context, stored: Stored, start: int, end: int) -> AsyncIterator[bytes]:
    """Access is checked again for each."""
    attachment_id, bucket = stored.attachment.id, context.services.bucket
    while start < end:
        ordinal, skipped = divmod(start, CHUNK_BYTES)
        length = min(CHUNK_BYTES - skipped, end - start)
        if stored.object_key is None:
            whole = await context.read(attachments.chunk, attachment_id, ordinal)
            yield whole[skipped : skipped + length]
        elif bucket:
            await context.read(attachments.find, attachment_id)
            yield await bucket.read(stored.object_key, start, start + length)
        else:
            message = "The attachment is in a bucket, and this server has no CREWLINE_S3_BUCKET."
            raise Refusal(Code.FAILED_PRECONDITION, message)
        start += length


async def _send_all(
    context: Context, request: Request, send: Send, chunk: bytes, rest: AsyncIterator[bytes]
) -> None:
    try:
        while chunk:
            for at in range(0, len(chunk), _SEND_BYTES):
                async with asyncio.timeout(context.services.settings.slow_client_seconds):
                    body = chunk[at : at + _SEND_BYTES]
                    await send({"type": "http.response.body", "body": body, "more_body": True})
            chunk = await anext(rest, b"")
        await send({"type": "http.response.body", "body": b""})
    except Exception as error:
        if not isinstance(error, TimeoutError):
            shown(error)  # which logs an unexpected one
        # The client can tell, since it has fewer bytes than Content-Length promised.
        request.scope["extensions"][CUT_SHORT]()
