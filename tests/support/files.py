"""Shorthand for attachments."""

import random
from io import BytesIO

from PIL import Image

from tests.support.clients import Refused

MIB = 1024 * 1024
FIELDS = "id name mediaType size url thumbnailUrl width height"


def noise(size):
    return random.Random(size).randbytes(size)


def picture(width, height, format="PNG", mode="RGB", colour="teal", **options):
    file = BytesIO()
    Image.new(mode, (width, height), colour).save(file, format, **options)
    return file.getvalue()


async def _checked(reply):
    if not reply.ok:
        refusal = Refused((await reply.json())["errors"][0])
        refusal.status = reply.status
        raise refusal
    return reply


async def upload(client, content, name="a.bin"):
    body = BytesIO(content) if isinstance(content, bytes) else content
    async with client.http.post(
        f"{client.url}/files", params={"name": name}, data=body, headers=client.headers
    ) as reply:
        return await (await _checked(reply)).json()


async def fetch(client, path, **headers):
    """The response, with its bytes as `body`."""
    async with client.http.get(client.url + path, headers=client.headers | headers) as reply:
        reply.body = await (await _checked(reply)).read()
        return reply


async def download(client, attachment):
    return (await fetch(client, f"/files/{attachment['id']}")).body


async def post_upload(client, channel, uploaded, *more_blocks, **fields):
    """The Attachment block, with the id of its `message`."""
    blocks = [{"attachment": uploaded["id"]}, *more_blocks]
    message = await client.mutate(
        "postMessage",
        f"id blocks {{ ... on Attachment {{ {FIELDS} }} }}",
        input={"channelId": channel, "blocks": blocks, **fields},
    )
    return {"message": message["id"]} | next(iter(message["blocks"]), {})


async def attach(client, channel, content, name="a.bin", *more_blocks):
    return await post_upload(client, channel, await upload(client, content, name), *more_blocks)
