"""Who may upload and download, and the limits."""

import asyncio
import shutil
import threading
from contextlib import AsyncExitStack, asynccontextmanager
from types import SimpleNamespace

import pytest

from crewline.core import images
from crewline.core.turns import turn
from crewline.server import http
from crewline.server.attachments.routes import MOST_TRANSFERS
from tests.support.clients import refused
from tests.support.files import MIB, attach, download, fetch, picture, post_upload, upload
from tests.support.talk import found
from tests.support.waiting import PATIENCE, eventually


@asynccontextmanager
async def begun_upload(client, size):
    """A connection that has sent the headers, and none of the body."""
    reader, writer = await asyncio.open_connection("127.0.0.1", int(client.url.rsplit(":")[-1]))
    writer.write(
        f"POST /files?name=slow HTTP/1.1\r\nHost: x\r\nContent-Length: {size}\r\n"
        f"Authorization: Bearer {client.token}\r\n\r\n".encode()
    )
    try:
        yield reader, writer
    finally:
        writer.close()


async def until_uploads(database, count):
    async def are_there():
        async with database.connect() as connection:
            return await connection.fetchval("SELECT count(*) FROM attachments") == count

    await eventually(are_there)


async def test_an_upload_becomes_a_block_whose_name_is_searched(bo, scout, room):
    uploaded = await upload(scout, b"line\n", " nightly_build é.log ")
    described = {"name": "nightly_build é.log", "mediaType": "text/plain", "size": 5}
    assert uploaded == {"id": uploaded["id"], **described}
    sent = await post_upload(scout, room, uploaded, {"text": "It failed"})
    assert sent == uploaded | {
        "message": sent["message"],
        "url": f"/files/{uploaded['id']}",
        **dict.fromkeys(["thumbnailUrl", "width", "height"]),
    }
    assert await found(bo, "nightly failed") == [sent["message"]]


async def test_access_is_the_uploaders_and_then_the_messages(server, ana, bo, room):
    cy = await server.user("cy")
    uploaded = await upload(bo, picture(4, 4))
    assert await download(bo, uploaded) == picture(4, 4)
    with refused("NOT_FOUND"):
        await download(ana, uploaded)
    with refused("NOT_FOUND"):
        await post_upload(ana, room, uploaded)

    sent = await post_upload(bo, room, uploaded)
    await ana.change_members(room, add=[cy], remove=[bo])
    with refused("NOT_FOUND") as made_up:
        await fetch(bo, "/files/12-ab")
    for path in (sent["url"], sent["thumbnailUrl"]):
        assert (await fetch(cy, path)).body
        with refused("NOT_FOUND", made_up.value.message):
            await fetch(bo, path)
        with refused("UNAUTHENTICATED"):
            await fetch(server.client(), path)
    for malformed in ("x", "1-%00", "9" * 30, sent["id"].partition("-")[0]):
        with refused("NOT_FOUND"):
            await fetch(cy, f"/files/{malformed}")
        with refused("NOT_FOUND"):
            await post_upload(cy, room, {"id": malformed})


async def test_an_upload_is_posted_once(ana, room):
    uploaded = await upload(ana, b"once")
    with refused("INVALID_ARGUMENT", "twice"):
        await post_upload(ana, room, uploaded, {"attachment": uploaded["id"]})
    await post_upload(ana, room, uploaded)
    with refused("FAILED_PRECONDITION", "another message"):
        await post_upload(ana, room, uploaded)
    assert len(await ana.texts(room)) == 1


async def test_a_repeat_is_known_by_name_and_bytes_even_after_deletion(ana, room):
    uploaded = await upload(ana, b"same")
    first = await post_upload(ana, room, uploaded, idempotencyKey="k")
    for again in (uploaded, await upload(ana, b"same")):
        assert await post_upload(ana, room, again, idempotencyKey="k") == first
    for other in (await upload(ana, b"other"), await upload(ana, b"same", "b.bin")):
        with refused("ALREADY_EXISTS"):
            await post_upload(ana, room, other, idempotencyKey="k")
    await ana.mutate("deleteMessage", "id", id=first["message"])
    repeat = await post_upload(ana, room, uploaded, idempotencyKey="k")
    assert repeat == {"message": first["message"]}


async def test_an_upload_is_a_write(server, ana, scout, room):
    before = await scout.balance()
    sent = await attach(scout, room, b"x")
    assert await scout.balance() == before - 2000
    with refused("UNAUTHENTICATED"):
        await upload(server.client("clk_wrong"), b"x")
    async with begun_upload(await ana.agent("broke", funded=False), MIB) as (reader, _):
        assert b" 402 " in await reader.readline()
    await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
    for attempt in (upload(scout, b"x"), download(scout, sent)):
        with refused("PERMISSION_DENIED", "paused"):
            await attempt


@pytest.mark.parametrize("ending", ["pause", "revocation"])
async def test_access_that_ends_during_an_upload_refuses_it(database, ana, scout, ending):
    async with begun_upload(scout, 2) as (reader, writer):
        await until_uploads(database, 1)
        if ending == "pause":
            await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
        else:
            await ana.mutate("revokeApiKey", id=scout.key_id)
        writer.write(b"ab")
        assert (b" 403 " if ending == "pause" else b" 401 ") in await reader.readline()
    await until_uploads(database, 0)


async def test_the_size_limit_and_the_quota(deployment):
    async def chunked(size):
        yield bytes(size)

    server = await deployment.start(max_attachment_bytes=1000, attachment_quota_bytes=2500)
    ana, bo = await server.user("ana"), await server.user("bo")
    scout, room = await ana.agent("scout"), await ana.channel("room")
    assert await ana.query("limits", "maxAttachmentBytes") == {"maxAttachmentBytes": 1000}
    for body in (bytes(1001), chunked(1001)):
        with refused("INVALID_ARGUMENT", "1,000 bytes") as caught:
            await upload(ana, body)
        assert caught.value.status == 413

    sent = await attach(ana, room, bytes(1000))
    tries = [upload(client, bytes(1000)) for client in (ana, scout, ana, scout)]
    outcomes = await asyncio.gather(*tries, return_exceptions=True)
    assert sum(isinstance(one, dict) for one in outcomes) == 1
    for body in (bytes(501), chunked(501)):
        with refused("FAILED_PRECONDITION", "500 bytes is left"):
            await upload(scout, body)
    with refused("FAILED_PRECONDITION", "not posted take 1000 bytes, and expire within 24 hours"):
        await upload(ana, bytes(501))
    await upload(bo, bytes(1000))
    await ana.mutate("deleteMessage", "id", id=sent["message"])
    await upload(scout, chunked(1000))


async def test_the_last_of_the_disk_is_left_to_messages(monkeypatch, ana, room):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=260 * MIB))
    with refused("UNAVAILABLE", "nearly full"):
        await upload(ana, bytes(2 * MIB))
    await attach(ana, room, b"small")


async def test_an_upload_stops_when_others_have_filled_the_disk(database, monkeypatch, ana):
    async with begun_upload(ana, 2) as (reader, writer):
        await until_uploads(database, 1)
        await upload(ana, b"by now the first has found room")
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=250 * MIB))
        writer.write(b"ab")
        assert b" 503 " in await reader.readline()
    await until_uploads(database, 1)


async def test_a_server_that_stops_gives_back_the_quota_of_its_uploads(
    database, monkeypatch, server, ana
):
    monkeypatch.setattr(http, "GRACE_SECONDS", 0.1)
    async with begun_upload(ana, MIB):
        await until_uploads(database, 1)
        await server.stop()
    await until_uploads(database, 0)


async def test_many_images_of_one_account_let_anothers_through(monkeypatch, ana, bo):
    decode, go_on, widths, asked = images._decode, threading.Event(), [], []

    def held(*arguments):
        go_on.wait(PATIENCE)
        widths.append((found := decode(*arguments)).width)
        return found

    monkeypatch.setattr(images, "_decode", held)
    monkeypatch.setattr(images, "turn", lambda *key: asked.append(key) or turn(*key))

    async def until_waiting(count):
        async def are_waiting():
            return len(asked) == count

        await eventually(are_waiting)

    hers = asyncio.gather(*(upload(ana, picture(1, 1)) for _ in range(5)))
    await until_waiting(5)
    his = asyncio.create_task(upload(bo, picture(2, 2)))
    await until_waiting(6)
    go_on.set()
    await asyncio.gather(hers, his)
    assert widths == [1, 2, 1, 1, 1, 1]


async def test_bad_names_and_forms_are_refused(ana):
    for name in ("", " ", "a\r\nSet-Cookie: x=1", "a\0b", "gpj\u202e.exe", "x" * 256):
        with refused("INVALID_ARGUMENT", "name"):
            await upload(ana, b"x", name)
    form = ana.headers | {"Content-Type": "multipart/form-data; boundary=x"}
    async with ana.http.post(f"{ana.url}/files?name=a", data=b"--x--", headers=form) as reply:
        assert reply.status == 415


async def test_stalled_uploads_hold_up_nobody_and_leave_nothing(database, server, ana, bo, room):
    async with AsyncExitStack() as stack:
        for _ in range(MOST_TRANSFERS):
            _, writer = await stack.enter_async_context(begun_upload(ana, 5 * MIB))
            writer.write(bytes(3 * MIB))
        await until_uploads(database, MOST_TRANSFERS)
        with refused("RATE_LIMITED"):
            await upload(ana, b"x")
        await ana.post(room, "still prompt")
        await attach(bo, room, bytes(MIB))
    await until_uploads(database, 1)


async def test_an_upload_may_be_slow_but_not_stand_still(deployment):
    ana = await (await deployment.start(slow_client_seconds=1)).user("ana")

    async def trickle():
        for _ in range(15):
            await asyncio.sleep(0.1)
            yield bytes(64 * 1024)

    async with begun_upload(ana, MIB) as (reader, _):
        assert (await upload(ana, trickle()))["size"] == 15 * 64 * 1024
        assert b" 408 " in await reader.readline()


async def test_an_allowed_origin_may_upload(deployment):
    server = await deployment.start(allowed_origins="https://app.test")
    asking = {"Origin": "https://app.test", "Access-Control-Request-Method": "POST"}
    async with server.http.options(f"{server.url}/files?name=a", headers=asking) as reply:
        assert reply.headers["Access-Control-Allow-Origin"] == "https://app.test"
