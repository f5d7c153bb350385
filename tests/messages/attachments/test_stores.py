"""What must hold wherever the bytes are kept: in PostgreSQL, or in a bucket."""

import tracemalloc

import aiohttp
import pytest

from crewline.jobs import pruner
from tests.support.clients import refused
from tests.support.files import MIB, attach, download, fetch, noise, picture, post_upload, upload
from tests.support.programs import free_port
from tests.support.talk import found, tables_holding
from tests.support.waiting import eventually


@pytest.fixture(params=["postgres", "s3"])
def bucket(request):
    return request.getfixturevalue("s3").prefix() if request.param == "s3" else None


@pytest.fixture
async def server(deployment, bucket):
    return await deployment.start(**bucket.settings if bucket else {})


@pytest.fixture
def holds_nothing(database, bucket):
    async def check():
        async with database.connect() as connection:
            rows = await connection.fetchval(
                "SELECT (SELECT count(*) FROM attachments) + (SELECT count(*) FROM"
                " attachment_chunks) + (SELECT count(*) FROM discarded_attachments)"
            )
        return not (rows or (bucket and await bucket.keys()))

    return check


async def test_the_same_bytes_come_back(database, bucket, bo, scout, room):
    sizes = (0, 1, MIB, 11 * MIB + 7)
    for size in sizes:
        sent = await attach(scout, room, noise(size))
        assert sent["size"] == size
        assert (await fetch(bo, sent["url"])).body == noise(size)
    async with database.connect() as connection:
        chunks = await connection.fetchval("SELECT count(*) FROM attachment_chunks")
    assert (chunks, bucket and len(await bucket.keys())) == ((0, 4) if bucket else (14, None))


async def test_ranges(ana, room):
    content = noise(2 * MIB + 5)
    url = (await attach(ana, room, content))["url"]
    for asked, expected in [
        (f"{MIB - 3}-{MIB + 2}", content[MIB - 3 : MIB + 3]),
        ("7-", content[7:]),
        ("-9", content[-9:]),
        (f"{2 * MIB}-{9 * MIB}", content[-5:]),
    ]:
        reply = await fetch(ana, url, Range=f"bytes={asked}")
        assert (reply.status, reply.body) == (206, expected)
        assert reply.headers["Content-Range"].endswith(f"/{len(content)}")
    with refused("INVALID_ARGUMENT", "range") as caught:
        await fetch(ana, url, Range=f"bytes={3 * MIB}-")
    assert caught.value.status == 416


async def test_the_largest_file_passes_in_little_memory(ana, room):
    piece = noise(MIB)

    async def pieces():
        for _ in range(100):
            yield piece

    await upload(ana, b"loads what the first upload needs")
    tracemalloc.start()
    try:
        sent, size = await attach(ana, room, pieces()), 0
        async with ana.http.get(ana.url + sent["url"], headers=ana.headers) as reply:
            async for received in reply.content.iter_any():
                size += len(received)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert size == sent["size"] == 100 * MIB
    assert peak < 20 * MIB


async def test_deleting_removes_the_bytes_and_the_name(database, holds_nothing, ana, bo, room):
    large = await attach(ana, room, noise(17 * MIB), "numbat.bin")
    image = await attach(ana, room, picture(9, 9), "numbat.png")
    for sent in (large, image):
        await ana.mutate("deleteMessage", "id", id=sent["message"])
    for client in (ana, bo):
        for path in (large["url"], image["url"], image["thumbnailUrl"]):
            with refused("NOT_FOUND"):
                await fetch(client, path)
    assert await found(bo, "numbat") == await tables_holding(database, "numbat") == []
    await eventually(holds_nothing)


async def test_uploads_expire_and_posted_ones_last_until_retention(
    database, server, holds_nothing, ana, room
):
    pool = server.running.services.database
    posted, unposted = await attach(ana, room, b"posted"), await upload(ana, b"unposted")
    await database.advance_clock(hours=25)
    with refused("NOT_FOUND", "expires"):
        await post_upload(ana, room, unposted)
    with refused("NOT_FOUND"):
        await download(ana, unposted)
    await pruner.prune(pool)
    assert await download(ana, posted) == b"posted"

    await ana.mutate("setChannelRetention", "id", channelId=room, days=1)
    await pruner.prune(pool)
    await eventually(holds_nothing)


async def test_a_download_ends_with_access(caplog, ana, bo, room):
    sent = await attach(ana, room, bytes(40 * MIB))
    async with bo.http.get(bo.url + sent["url"], headers=bo.headers) as reply:
        await ana.change_members(room, remove=[bo])
        with pytest.raises(aiohttp.ClientError):
            await reply.read()
    assert "ERROR" not in caplog.text


async def test_a_bucket_that_fails_is_said_to_and_takes_no_quota(deployment, s3):
    for wrong in ({"s3_secret_access_key": "wrong"}, {"s3_endpoint": closed_port()}):
        server = await deployment.start(**s3.prefix().settings | wrong, attachment_quota_bytes=9)
        user = await server.user(f"user{len(deployment.servers)}")
        for _ in range(2):
            with refused("UNAVAILABLE", "store of attachments"):
                await upload(user, b"123456")


def closed_port():
    return f"http://127.0.0.1:{free_port()}"


async def test_a_server_that_gains_a_bucket_still_serves_what_it_had(deployment, s3):
    before = await (await deployment.start()).user("ana")
    room = await before.channel("room")
    old = await attach(before, room, b"old")
    after = before.on(await deployment.start(**s3.prefix().settings))
    new = await attach(after, room, b"new")
    assert [await download(after, one) for one in (old, new)] == [b"old", b"new"]
    with refused("FAILED_PRECONDITION", "CREWLINE_S3_BUCKET"):
        await download(before, new)
