"""Backups hold attachments, wherever their bytes are."""

from zipfile import ZipFile

import pytest

from crewline.server.backups import objects
from crewline.server.backups.saving import save
from crewline.store.messages import attachments
from tests.messages.attachments.test_uploads import begun_upload, until_uploads
from tests.operations.test_backups import elsewhere, on
from tests.support.clients import refused
from tests.support.files import MIB, attach, download, fetch, noise, picture
from tests.support.waiting import eventually

CONTENTS = [noise(9 * MIB + 1), b"", picture(9, 9)]


@pytest.fixture
def bucket(s3):
    return s3.prefix()


async def filled(deployment, **settings):
    server = await deployment.start(**settings)
    ana = await server.user("ana")
    room = await ana.channel("room")
    return server, ana, room, [await attach(ana, room, content) for content in CONTENTS]


@pytest.mark.parametrize(("source", "target"), [("pg", "pg"), ("s3", "pg"), ("s3", "s3")])
async def test_they_come_back_on_another_server(
    deployment, empty_database, bucket, terminal, tmp_path, source, target
):
    settings = {"pg": {}, "s3": bucket.settings}
    shells = {"pg": terminal, "s3": terminal.having(**bucket.variables)}
    home, ana, _, sent = await filled(deployment, **settings[source])
    await shells[source].text("backup", tmp_path / "b.zip", *on(home))
    await shells[target].text("restore", tmp_path / "b.zip", *elsewhere(empty_database, tmp_path))

    for one in sent:
        await ana.mutate("deleteMessage", "id", id=one["message"])

    async def only_the_copies_are_left():
        return len(await bucket.keys()) == (3 if target == "s3" else 0)

    await eventually(only_the_copies_are_left)
    moved = ana.on(await deployment.start(database_url=empty_database.url, **settings[target]))
    assert [await download(moved, one) for one in sent] == CONTENTS
    assert (await fetch(moved, sent[2]["thumbnailUrl"])).body


@pytest.mark.own_database
async def test_a_restore_in_place_leaves_no_stray_object(deployment, bucket, terminal, tmp_path):
    shell = terminal.having(**bucket.variables)
    server, ana, room, sent = await filled(deployment, **bucket.settings)
    await shell.text("backup", tmp_path / "b.zip", *on(server))
    await ana.mutate("deleteMessage", "id", id=sent[0]["message"])
    later = await attach(ana, room, b"later")
    await server.stop()
    await shell.text("restore", tmp_path / "b.zip", "--replace", *on(server))
    await server.start()

    async def is_tidy():
        return len(await bucket.keys()) == 3

    await eventually(is_tidy)
    assert [await download(ana, one) for one in sent] == CONTENTS
    with refused("NOT_FOUND"):
        await download(ana, later)


async def test_a_deletion_during_a_backup_takes_nothing_from_it(
    deployment, bucket, monkeypatch, tmp_path
):
    server, ana, _, sent = await filled(deployment, **bucket.settings)
    save_objects = objects.save

    async def after_a_deletion(*arguments):
        await ana.mutate("deleteMessage", "id", id=sent[0]["message"])
        assert await server.running.services.database.run(attachments.discarded_objects) == {}
        return await save_objects(*arguments)

    monkeypatch.setattr(objects, "save", after_a_deletion)
    manifest = await save(server.settings, tmp_path / "b.zip", lambda *_: None, with_key=False)
    with ZipFile(tmp_path / "b.zip") as backup:
        members = [name for name in backup.namelist() if name.startswith("attachments/")]
        assert (manifest.lost_attachments, list(map(backup.read, members))) == ([], CONTENTS)


async def test_what_a_backup_would_lack_is_said(
    deployment, empty_database, bucket, terminal, tmp_path
):
    server, ana, _, sent = await filled(deployment, **bucket.settings)
    shell, command = (
        terminal.having(**bucket.variables),
        ("backup", tmp_path / "b.zip", *on(server)),
    )
    wrong_key = shell.having(CREWLINE_S3_SECRET_ACCESS_KEY="wrong")
    assert "CREWLINE_S3_" in await terminal.error(*command)
    assert "refuses these keys" in await wrong_key.error(*command)
    assert "holds none" in await shell.having(CREWLINE_S3_BUCKET="crew/other").error(*command)
    assert not (tmp_path / "b.zip").exists()

    largest = max(await bucket.store.list().collect_async(), key=lambda one: one["size"])
    await bucket.store.delete_async(largest["path"])
    with refused("FAILED_PRECONDITION", "no longer in"):
        await download(ana, sent[0])
    assert "lacks 1 of the attachments" in (await shell.run(*command)).stderr
    restore = ("restore", tmp_path / "b.zip", *elsewhere(empty_database, tmp_path))
    assert "Nothing was changed" in await wrong_key.error(*restore)
    assert (await shell.json(*restore))["lostAttachments"] == 1


async def test_leaving_a_bucket_that_lost_one_leaves_backups_working(
    deployment, empty_database, bucket, terminal, tmp_path
):
    server, ana, _, sent = await filled(deployment, **bucket.settings)
    largest = max(await bucket.store.list().collect_async(), key=lambda one: one["size"])
    await bucket.store.delete_async(largest["path"])
    await terminal.having(**bucket.variables).text("backup", tmp_path / "b.zip", *on(server))
    await terminal.text("restore", tmp_path / "b.zip", *elsewhere(empty_database, tmp_path))

    moved = await deployment.start(database_url=empty_database.url)
    with refused("FAILED_PRECONDITION", "were lost"):
        await download(ana.on(moved), sent[0])
    assert await download(ana.on(moved), sent[2]) == CONTENTS[2]
    await terminal.text("backup", tmp_path / "next.zip", *on(moved))


async def test_an_upload_under_way_takes_no_quota_after_a_restore(
    database, empty_database, server, ana, terminal, tmp_path
):
    async with begun_upload(ana, MIB):
        await until_uploads(database, 1)
        await terminal.text("backup", tmp_path / "b.zip", *on(server))
    await terminal.text("restore", tmp_path / "b.zip", *elsewhere(empty_database, tmp_path))
    await until_uploads(empty_database, 0)
