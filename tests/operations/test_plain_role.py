"""A role that owns ready-made schemas, and may create nothing in the database itself."""

import re
import secrets

import pytest
from sqlalchemy import make_url

from crewline.core.errors import StartupError
from crewline.migrations import runner
from tests.operations.helpers import contents
from tests.support.clients import refused


@pytest.fixture
async def role(cluster, empty_database):
    if not cluster.is_superuser:
        pytest.skip("needs the right to make roles")
    name = f"Plain-{secrets.token_hex(4)}"
    await cluster.execute(f"CREATE ROLE \"{name}\" LOGIN PASSWORD 'plain'")
    await cluster.execute(f"REVOKE TEMPORARY ON DATABASE {empty_database.name} FROM PUBLIC")
    yield name
    await as_owner(empty_database, f'DROP OWNED BY "{name}" CASCADE; DROP ROLE "{name}"')


@pytest.fixture
def url(role, empty_database):
    own = make_url(empty_database.url).set(username=role, password="plain")
    return own.render_as_string(hide_password=False)


async def as_owner(database, statements):
    async with database.connect() as connection:
        await connection.execute(statements)


def advised(error):
    return re.search(r"CREATE SCHEMA.*;", str(error))[0]


async def give_two_schemas(database, role):
    for schema in ("crewline", "crewline_rules"):
        await as_owner(database, f'CREATE SCHEMA {schema} AUTHORIZATION "{role}"')


async def test_the_refusal_says_what_to_run_and_then_everything_works(
    deployment, empty_database, url, terminal, tmp_path
):
    with pytest.raises(StartupError, match="may not create the schema crewline") as refusal:
        await deployment.start(database_url=url)
    await as_owner(empty_database, advised(refusal.value))

    server = await deployment.start(database_url=url)
    ana, bo = await server.user("ana"), await server.user("bo")
    channel = await ana.channel("log")
    await ana.post(channel, "kept")
    place = ["--data-dir", server.settings.data_dir, "--database-url", url]
    await terminal.text("backup", tmp_path / "one.zip", *place)
    await bo.mutate("revokeApiKey", id=bo.key_id)
    for _ in range(2):
        await ana.post(channel, "undone")
        await terminal.text("restore", tmp_path / "one.zip", "--replace", *place)
        assert await ana.texts(channel) == ["kept"]
        with refused("UNAUTHENTICATED"):
            await bo.channel("mine")
    await server.stop()


async def test_it_upgrades_tables_and_rules(empty_database, database, role, url, monkeypatch):
    await give_two_schemas(empty_database, role)
    async with runner.open_schema(url) as schema, schema.transaction():
        await schema.upgrade_tables("0002")
    with monkeypatch.context() as patched:
        older = f"{runner.event_rules()}; CREATE VIEW retired AS SELECT 1"
        patched.setattr(runner, "event_rules", lambda: older)
        await runner.migrate(url)
    await runner.migrate(url)

    upgraded, usual = await contents(empty_database.url), await contents(database.url)
    assert upgraded["shape"] == usual["shape"]
    async with empty_database.connect() as connection:
        assert await connection.fetchval("SELECT to_regclass('retired')") is None


async def test_only_replacing_tables_needs_the_third_schema(
    server, ana, empty_database, role, url, terminal, tmp_path
):
    await give_two_schemas(empty_database, role)
    await terminal.text(
        "backup", tmp_path / "one.zip", "--database-url", server.settings.database_url
    )
    restore = ["restore", tmp_path / "one.zip", "--replace", "--database-url", url]
    await terminal.text(*restore)
    before = await contents(url)

    error = await terminal.error(*restore)
    assert await contents(url) == before
    await as_owner(empty_database, advised(error))
    await terminal.text(*restore)

    await as_owner(empty_database, "CREATE TABLE crewline_replaced.notes ()")
    assert "crewline_replaced empty" in await terminal.error(*restore)
