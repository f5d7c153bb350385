"""What each release stored opens whole: its data folder, its backup and its command's files.

A release's own code fills them, so nothing here knows how it laid its data out.
"""

import asyncio
import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.integrations.github import GitHub
from tests.integrations.helpers import add_webhook
from tests.integrations.receiver import Receiver
from tests.support.clients import refused
from tests.upgrade import kept, mended  # noqa: F401 (they register)
from tests.upgrade.cases import Filling, cases_for, new_code, redeemed, signed_in
from tests.upgrade.reads import differences, read_everything, read_log
from tests.upgrade.releases import RELEASES, Release, Shell

SETTINGS = {
    "allowed_networks": "127.0.0.1/32",
    "loop_guard_items": kept.LOOP_GUARD_ITEMS,
    "max_query_cost": 10**12,
}
MAY_BE_EMPTY = {"pending_events", "reindex_ranges", "revocations_start"}


@dataclass
class Stored:
    release: Release
    folder: Path  # holds `data`, `home` and `backup.zip`
    old: Filling
    cursor: str
    reads: dict
    checks: list
    check_revocations: object

    def copy(self, name, to):
        return shutil.copytree(self.folder / name, to / name)


async def read_as_everyone(release, readers, server, cursor):
    reads = {}
    for reader in readers:
        reads[reader.handle] = await read_everything(release.schema, reader.on(server))
        reads[reader.handle]["log"] = await read_log(release.schema, reader.on(server), cursor)
    return reads


async def back_up_and_then_revoke(old, file):
    """Gives a check that what was revoked after the backup does not work."""
    rita, rob = await old.users("Revoked", "rita", "rob", password="the first one")
    leaked, code = await rita.agent("leaked"), await new_code(old.server, "rita")
    webhook = await add_webhook(rita, old.receiver.url)
    await old.shell.text("backup", file, "--data-dir", old.server.data_dir)
    await rita.mutate("revokeApiKey", id=leaked.key_id)
    await rita.mutate("deleteWebhook", id=webhook["id"])
    await redeemed(old.server, code)
    await rob.mutate("setPassword", password="the second", currentPassword="the first one")

    async def check(server):
        assert await rita.on(server).query("webhooks", "id") == []
        assert await signed_in(server, "rob", "the second")
        for attempt in (leaked.on(server).balance, rob.on(server).balance):
            with refused("UNAUTHENTICATED"):
                await attempt()
        with refused("UNAUTHENTICATED"):
            await redeemed(server, code)

    return check


@pytest.fixture(scope="module", params=RELEASES)
async def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    release = Release(request.param, folder / "code")
    async with (
        Receiver() as receiver,
        GitHub() as forge,
        release.server(folder / "data", **SETTINGS) as server,
    ):
        old = Filling(server, Shell(folder / "home", release), receiver, forge)
        cursor = await server.admin.query("eventCursor")
        checks = await asyncio.gather(*(store(old) for store in cases_for(release.revision)))
        revocations = await back_up_and_then_revoke(old, folder / "backup.zip")
        reads = await read_as_everyone(release, old.readers, server, cursor)
        await server.stop()
        yield Stored(release, folder, old, cursor, reads, checks, revocations)


async def check_whole(stored, deployment, tmp_path, **place):
    # The saved sign-in names the server's address.
    server = await deployment.start(port=stored.old.server.port, **place, **SETTINGS)
    reads = await read_as_everyone(stored.release, stored.old.readers, server, stored.cursor)
    for handle, read in reads.items():
        del read["log"][len(stored.reads[handle]["log"]) :]  # an upgrade may add events
    changed = sorted(differences(stored.reads, reads))
    assert not changed, "\n".join(changed)
    shell = Shell(stored.copy("home", tmp_path))
    await asyncio.gather(*(check(server, shell) for check in stored.checks))
    return server


def test_the_release_itself_filled_every_table(stored):
    with ZipFile(stored.folder / "backup.zip") as archive:
        manifest = json.loads(archive.read("manifest.json"))
    assert manifest["revision"] == stored.release.revision
    empty = {table["name"] for table in manifest["tables"] if not table["rows"]}
    assert empty <= MAY_BE_EMPTY, "Add a case that fills these."


async def test_its_data_folder_opens_whole(stored, deployment, terminal, tmp_path):
    data = stored.copy("data", tmp_path)
    server = await check_whole(stored, deployment, tmp_path, data_dir=data, database_url=None)
    await terminal.text("restore", stored.folder / "backup.zip", "--replace", "--data-dir", data)
    await stored.check_revocations(server)


async def test_its_backup_opens_whole(stored, deployment, database, terminal, tmp_path):
    data = tmp_path / "data"
    place = ("--data-dir", data, "--database-url", database.url)
    said = await terminal.text("restore", stored.folder / "backup.zip", *place)
    assert "These work again" in said and "@leaked: API key" in said
    await check_whole(stored, deployment, tmp_path, data_dir=data)


async def test_a_restore_over_its_data_folder_keeps_its_revocations(
    stored, deployment, terminal, tmp_path
):
    data = stored.copy("data", tmp_path)
    file = stored.folder / "backup.zip"
    report = await terminal.json("restore", file, "--replace", "--data-dir", data)
    assert {one["holder"] for one in report["stillEnded"]} == {"@leaked", "@rita", "@rob"}
    assert {one["holder"] for one in report["worksAgain"]} <= {"@admin"}  # whom an upgrade readmits
    await stored.check_revocations(await deployment.start(data_dir=data, database_url=None))
