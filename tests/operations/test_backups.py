"""`crewline backup` and `crewline restore`."""

import asyncio
import json
import shutil
import stat
from pathlib import Path
from zipfile import ZipFile

import pytest

from crewline.core.errors import StartupError
from crewline.migrations import runner
from crewline.server.backups import restoring
from crewline.server.backups.saving import save
from crewline.server.postgres import running_postgres
from tests.operations.helpers import WHO, contents
from tests.support.clients import refused
from tests.support.talk import answer, ask, ask_state, found, patch_board, posted_texts

AWKWARD = "tab\tline\n\\.\nback\\slash \\N 'quote' \"double\" é 日本語 🙂"


def on(server):
    flags = ["--data-dir", server.settings.data_dir]
    url = server.settings.database_url
    return [*flags, "--database-url", url] if url else flags


def elsewhere(database, tmp_path):
    return ["--data-dir", tmp_path / "elsewhere", "--database-url", database.url]


@pytest.fixture
async def backup(server, ana, terminal, tmp_path):
    await ana.post(await ana.channel("log"), "kept")
    return Path((await terminal.json("backup", tmp_path, *on(server)))["file"])


def rewritten(backup, change):
    with ZipFile(backup) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest, members)
    members["manifest.json"] = json.dumps(manifest)
    with ZipFile(backup, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


async def test_everything_moves_from_an_embedded_server_to_another_and_back(
    deployment, empty_database, terminal, tmp_path
):
    home = await deployment.start(database_url=None)
    ana = await home.user("ana")
    await ana.mutate("setPassword", password="correct horse")
    scout = await ana.agent("scout")
    channel = await ana.channel("log", scout)
    await ana.post(channel, "before the cursor")
    cursor = await ana.query("eventCursor")
    first = await scout.post(channel, f"@ana {AWKWARD}", idempotencyKey="once")
    await scout.post(channel, blocks=[{"file": {"name": "a.txt", "content": AWKWARD * 999}}])
    question = await ask(scout, channel)
    await patch_board(scout)
    await ana.mutate("markRead", "id", messageId=first)
    page = await ana.query("messages", "pageInfo { endCursor }", channelId=channel, first=2)
    await ana.query("eventCursor")

    saved = await terminal.run("backup", tmp_path / "one.zip", *on(home))
    assert "Saving: 100%" in saved.stderr
    assert "secret.key" in saved.stdout
    assert stat.S_IMODE((tmp_path / "one.zip").stat().st_mode) == 0o600
    loaded = await terminal.run(
        "restore", tmp_path / "one.zip", *elsewhere(empty_database, tmp_path)
    )
    assert "Loading: 100%" in loaded.stderr
    assert "Set CREWLINE_SECRET_KEY" in loaded.stdout
    with running_postgres(home.settings.data_dir) as url:
        assert await contents(empty_database.url) == await contents(url)

    away = await deployment.start(database_url=empty_database.url, data_dir=tmp_path / "elsewhere")
    assert away.running.services.settings.secret_key == home.running.services.settings.secret_key
    moved = ana.on(away)
    assert await away.client().mutate("signIn", "token", handle="ana", password="correct horse")
    assert await scout.on(away).post(channel, f"@ana {AWKWARD}", idempotencyKey="once") == first
    assert await found(moved, "slash") == await found(ana, "slash") != []
    older = await moved.texts(channel, after=page["pageInfo"]["endCursor"])
    assert older == ["before the cursor", f"@ana {AWKWARD}"]
    async with moved.subscribe(after=cursor) as events:
        assert events.opening["__typename"] == "CaughtUp"
        assert posted_texts(events.replayed)[0] == f"@ana {AWKWARD}"
    await answer(moved, question)

    # Back into the running embedded server, and then out of its folder once it has stopped.
    await terminal.text("backup", tmp_path / "two.zip", *on(away))
    await terminal.text("restore", tmp_path / "two.zip", "--replace", *on(home))
    assert await ask_state(scout, question) == "ANSWERED"
    await home.stop()
    assert (await terminal.json("backup", tmp_path / "three.zip", *on(home)))["rows"] > 20


async def test_running_servers_carry_on_and_an_undone_cursor_is_refused(
    deployment, server, ana, backup, terminal
):
    other = await deployment.start()
    lost = await ana.channel("lost")
    undone = await ana.query("eventCursor")
    gone = await server.user("gone")

    assert "--replace" in await terminal.error("restore", backup, *on(server))
    assert await gone.query("viewer", WHO)
    await terminal.text("restore", backup, "--replace", *on(server))

    with refused("UNAUTHENTICATED"):
        await gone.on(other).query("viewer", WHO)
    channel = await ana.on(other).channel("lost")
    assert int(channel) > int(lost)
    for _ in range(10):
        await ana.post(channel, "past the undone cursor")
    async with ana.subscribe(after=undone) as events:
        assert events.opening["__typename"] == "ResyncRequired"


async def test_a_server_that_has_only_started_takes_the_backup_and_its_key(
    deployment, server, ana, backup, empty_database, terminal
):
    fresh = await deployment.start(database_url=empty_database.url)
    await fresh.running.services.first_sign_in_code()
    own_key = fresh.running.services.settings.secret_key
    assert "is kept as secret.key." in await terminal.text("restore", backup, *on(fresh))
    assert await ana.on(fresh).query("viewer", WHO) == {"account": {"handle": "ana"}}
    now, source = fresh.running.services, server.running.services
    assert (now.secret, now.settings.secret_key) == (source.secret, source.settings.secret_key)
    [kept] = fresh.settings.data_dir.glob("secret.key.*")
    assert kept.read_text().strip() == own_key


@pytest.mark.parametrize("flags", [[], ["--without-key"]])
async def test_a_key_that_is_left_out_is_asked_for(
    server, empty_database, terminal, tmp_path, flags
):
    key = "k" * 32 if not flags else server.running.services.settings.secret_key
    keyed, file = terminal.having(CREWLINE_SECRET_KEY=key), tmp_path / "b.zip"
    saving = terminal if flags else keyed
    assert "but not the key" in await saving.text("backup", file, *flags, *on(server))
    with ZipFile(file) as archive:
        assert key.encode() not in archive.read("manifest.json")
    restore = ("restore", file, *elsewhere(empty_database, tmp_path))
    assert "does not hold the key" in await terminal.text(*restore)
    assert (await keyed.json(*restore))["advice"] is None


async def test_a_bad_file_is_refused_with_nothing_changed(
    server, database, backup, terminal, tmp_path
):
    whole = backup.read_bytes()
    with ZipFile(backup) as archive:
        inside = archive.getinfo("tables/messages.copy").header_offset + 80
    with ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("manifest.json", '{"name": "a browser extension"}')
    await server.stop()
    before = await contents(database.url)

    async def refusal():
        return await terminal.error("restore", backup, "--replace", *on(server))

    flipped = whole[:inside] + bytes([whole[inside] ^ 1]) + whole[inside + 1 :]
    foreign = (tmp_path / "other.zip").read_bytes()
    for content in (b"", b"PGDMP", whole[: len(whole) // 2], whole[:-30], flipped, foreign):
        backup.write_bytes(content)
        assert "not a Crewline backup, or is cut short" in await refusal()
    await terminal.error("restore", backup, "--data-dir", tmp_path / "new")
    assert not (tmp_path / "new").exists()

    for change, expected in [
        (lambda manifest, _: manifest.update(version=2), "newer Crewline (format 2)"),
        (lambda manifest, _: manifest.update(revision="9999"), "newer Crewline (revision 9999)"),
        (lambda _, members: members.update({"tables/messages.copy": ""}), "damaged"),
        (lambda manifest, _: manifest["tables"].pop(), "not those of its revision"),
        (lambda _, members: members.update({"tables/messages.copy": "x\n"}), "Cannot use"),
    ]:
        backup.write_bytes(whole)
        rewritten(backup, change)
        assert expected in await refusal()
    assert await contents(database.url) == before


async def test_a_damaged_key_file_stops_a_restore_before_it_changes_anything(
    server, ana, backup, terminal
):
    later = await ana.channel("later")
    (server.settings.data_dir / "secret.key").write_text("")
    assert "holds no key" in await terminal.error("restore", backup, "--replace", *on(server))
    assert await ana.post(later, "still here")


async def test_a_restore_keeps_tables_that_are_not_crewlines(
    backup, empty_database, terminal, tmp_path
):
    async with empty_database.connect() as connection:
        await connection.execute("CREATE SCHEMA crewline; CREATE TABLE notes AS SELECT 'mine' n")
        place = elsewhere(empty_database, tmp_path)
        assert "--replace" in await terminal.error("restore", backup, *place)
        assert await connection.fetchval("SELECT n FROM notes") == "mine"


async def test_a_failed_backup_leaves_no_file_and_spoils_none(server, backup, terminal, tmp_path):
    whole, before = backup.read_bytes(), set(tmp_path.iterdir())

    def disk_full(*_):
        assert backup.read_bytes() == whole
        raise OSError(28, "No space left on device")

    with pytest.raises(StartupError, match=r"Cannot write .*No space left"):
        await save(server.settings, backup, disk_full, with_key=True)
    assert "exists" in await terminal.error("backup", backup, *on(server))
    nowhere = ("--data-dir", tmp_path / "typo")
    assert "holds no database" in await terminal.error("backup", tmp_path / "b.zip", *nowhere)
    assert (backup.read_bytes(), set(tmp_path.iterdir())) == (whole, before)


async def test_a_backup_is_one_moment_however_busy_the_server(
    server, ana, empty_database, terminal, tmp_path
):
    channel = await ana.channel("log")
    saving = asyncio.create_task(terminal.text("backup", tmp_path / "b.zip", *on(server)))
    for _ in range(5000):
        await ana.post(channel, "more")
        if saving.done():
            break
    await saving
    await terminal.text("restore", tmp_path / "b.zip", *elsewhere(empty_database, tmp_path))
    async with empty_database.connect() as connection:
        assert await connection.fetchval(
            "SELECT (SELECT count(*) FROM messages) = (SELECT sum(last_position) FROM channels)"
        )


async def test_a_server_that_stays_on_the_database_stops_a_restore(
    server, database, backup, terminal, monkeypatch
):
    monkeypatch.setattr(restoring, "LEAVING_SECONDS", 0)
    async with database.connect() as frozen:
        await frozen.execute("SET application_name = crewline")
        assert "did not let go" in await terminal.error("restore", backup, "--replace", *on(server))
    assert await server.admin.query("viewer", WHO)


async def test_later_revisions_are_applied_and_their_tables_are_covered(
    database, backup, empty_database, terminal, tmp_path, monkeypatch
):
    scripts = shutil.copytree(Path(runner.__file__).parent, tmp_path / "migrations")
    with ZipFile(backup) as archive:
        head = json.loads(archive.read("manifest.json"))["revision"]
    (scripts / "versions/later.py").write_text(f"""
from alembic import op
revision, down_revision = "later", {head!r}
def upgrade():
    op.execute('''CREATE TABLE "Later" (n int GENERATED ALWAYS AS IDENTITY, said text,
        size int GENERATED ALWAYS AS (length(said)) STORED)''')
    op.execute('''INSERT INTO "Later" (said) SELECT text FROM messages UNION SELECT 'seed' ''')
""")
    monkeypatch.setattr(runner, "SCRIPT_LOCATION", str(scripts))
    place = elsewhere(empty_database, tmp_path)
    await terminal.text("restore", backup, *place)
    upgraded = await contents(empty_database.url)
    assert any("kept,4" in row for row in upgraded["Later"])

    await terminal.text("backup", tmp_path / "later.zip", *place)
    await terminal.text("restore", tmp_path / "later.zip", "--replace", *place)
    assert await contents(empty_database.url) == upgraded


async def test_a_database_from_a_newer_release_is_refused_untouched(
    deployment, server, database, backup, terminal, tmp_path
):
    await server.stop()
    async with database.connect() as connection:
        await connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = await contents(database.url)
    with pytest.raises(StartupError, match=r"newer Crewline \(revision 9999\): upgrade Crewline"):
        await deployment.start()
    assert "upgrade Crewline" in await terminal.error("restore", backup, "--replace", *on(server))
    assert "upgrade Crewline" in await terminal.error("backup", tmp_path / "b.zip", *on(server))
    assert await contents(database.url) == before


async def test_a_folder_of_another_major_version_is_refused_untouched(backup, terminal, tmp_path):
    folder = tmp_path / "old"
    folder.mkdir(mode=0o700)
    (folder / "postgres").mkdir()
    (folder / "postgres/PG_VERSION").write_text("16\n")
    for command in (("restore", backup, "--replace"), ("backup", tmp_path / "b.zip")):
        assert "made by PostgreSQL 16" in await terminal.error(*command, "--data-dir", folder)
    assert [path.name for path in (folder / "postgres").iterdir()] == ["PG_VERSION"]
