import asyncio
from io import BytesIO, StringIO

import pytest

from crewline import Code, Refusal
from tests.client.conftest import call
from tests.support.files import MIB, noise


async def test_files_of_every_kind_are_sent_and_come_back(crew, tmp_path):
    (tmp_path / "core").write_bytes(noise(9 * MIB))
    stream = BytesIO(b"skipped, then sent")
    stream.seek(9)
    files = {"note.txt": "text", "core": tmp_path / "core", "a+b &c=é": b"", "rest": stream}
    sent = await call(crew.send, "All of it", files=files | {"long.log": "é" * MIB})

    assert await call(crew.messages.read_files, sent.id) == {"note.txt": "text"}
    attached = crew.attachments.of(sent.message)
    assert {one["name"]: await call(crew.attachments.read, one) for one in attached} == {
        "core": noise(9 * MIB),
        "a+b &c=é": b"",
        "rest": b"then sent",
        "long.log": "é".encode() * MIB,
    }
    await call(crew.attachments.download, attached[0], tmp_path / "saved")
    assert (tmp_path / "saved").read_bytes() == noise(9 * MIB)
    assert await call(crew.attachments.read, attached[2], -4) == b"sent"
    assert not stream.closed


async def test_an_upload_outlasts_a_restart(server, crew, scout):
    home = await scout.home()
    draft = await call(crew.messages.draft)
    await server.stop()
    uploading = asyncio.ensure_future(call(crew.attachments.upload, "a.bin", noise(MIB)))
    await server.start()
    draft.attachment_ids.append((await uploading)["id"])
    sent = await call(crew.messages.post, draft)
    assert sent.message["channel"]["id"] == home
    assert await call(crew.attachments.read, *crew.attachments.of(sent.message)) == noise(MIB)


async def test_refusals_reach_the_caller(deployment, client_of, crew):
    small = await deployment.start(attachment_quota_bytes=MIB)
    with pytest.raises(Refusal, match="does not fit") as caught:
        await call(client_of(await small.user("cy")).attachments.upload, "a", bytes(30 * MIB))
    assert caught.value.code is Code.FAILED_PRECONDITION

    [one] = crew.attachments.of((await call(crew.send, files={"a": b"x"})).message)
    with pytest.raises(Refusal, match="not found"):
        await call(client_of(await small.user("di")).attachments.read, one)


async def test_a_file_that_shrinks_is_not_sent_cut_short(crew):
    class Rotated(BytesIO):
        def read(self, size):
            self.truncate(5)
            return super().read(size)

    with pytest.raises(Refusal, match="shrank"):
        await call(crew.send, files={"a.log": Rotated(bytes(MIB))})


async def test_a_download_that_fails_leaves_the_earlier_file(ana, crew, tmp_path):
    sent = await call(crew.send, files={"a": bytearray(b"earlier")})
    [one], path = crew.attachments.of(sent.message), tmp_path / "saved" / "a"
    path.parent.mkdir()
    await call(crew.attachments.download, one, str(path))
    await ana.mutate("deleteMessage", "id", id=sent.id)
    with pytest.raises(Refusal, match="not found"):
        await call(crew.attachments.download, one, path)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [b"earlier"]


async def test_what_cannot_be_sent_is_refused_before_any_upload(crew, scout):
    before = await scout.balance()
    with pytest.raises(Refusal, match='opened with "rb"'):
        await call(crew.send, files={"a": b"x", "b": StringIO("é")})
    with pytest.raises(Refusal, match="as bytes, a Path"):
        await call(crew.attachments.upload, "a", "build.log")
    with pytest.raises(Refusal, match="this has 21"):
        await call(crew.send, files={str(n): b"x" for n in range(21)})
    assert await scout.balance() == before
