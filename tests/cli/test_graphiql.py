"""`crewline graphiql`, and what the server then serves."""

import shutil

import pytest
from yarl import URL

from crewline.server.graphql.graphiql import ASSETS
from tests.support.npm import pack_graphiql, registry


@pytest.fixture
def packed(node_modules, tmp_path):
    return pack_graphiql(node_modules, tmp_path / "packed")


async def served(server, name):
    async with server.http.get(URL(f"{server.url}/graphiql/{name}", encoded=True)) as reply:
        return await reply.read() if reply.status == 200 else None


async def test_it_fetches_from_the_operators_registry_and_mends_a_damaged_file(
    server, terminal, packed, node_modules
):
    async with registry(packed, terminal.beside(server)) as shell:
        assert (await shell.json("graphiql"))["changed"]
        assert "already" in await shell.text("graphiql")
        (server.settings.data_dir / "graphiql" / ASSETS[0].name).write_text("damaged")
        assert (await shell.json("graphiql"))["changed"]
    for one in ASSETS:
        assert (
            await served(server, one.name) == (node_modules / one.package / one.path).read_bytes()
        )
    (server.settings.data_dir / "graphiql" / "other.js").write_text("not listed")
    for name in ("other.js", "..%2Fsecret.key", "../secret.key"):
        assert await served(server, name) is None


async def test_a_changed_package_installs_nothing(server, terminal, packed, node_modules, tmp_path):
    changed = tmp_path / "changed"
    for one in ASSETS:
        for path in ("package.json", one.path):
            (changed / one.package / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(node_modules / one.package / path, changed / one.package / path)
    with (changed / ASSETS[-1].package / ASSETS[-1].path).open("a") as script:
        script.write("// changed")
    async with registry(pack_graphiql(changed, packed), terminal.beside(server)) as shell:
        assert "expected hash" in await shell.error("graphiql")
    assert not (server.settings.data_dir / "graphiql").exists()


async def test_each_failure_says_what_to_do(server, terminal, packed, tmp_path):
    shell = terminal.beside(server)
    assert "--data-dir" in await shell.error("graphiql", "--data-dir", tmp_path / "mistyped")
    assert "This needs npm" in await shell.having(PATH=str(tmp_path)).error("graphiql")

    package = packed / "react-18.2.0.tgz"
    package.write_bytes(package.read_bytes()[:900])
    assert "Cannot read" in await shell.error("graphiql", "--from", packed)
    package.unlink()
    assert "npm pack graphiql@" in await shell.error("graphiql", "--from", packed)
    async with registry(packed, shell) as shell:
        assert "npm could not fetch" in await shell.error("graphiql")
