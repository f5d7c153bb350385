"""`crewline serve`, as real processes."""

import asyncio
import json
import os
import re
import shutil
import signal
import socket
import stat
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest

from crewline.core.settings import Settings
from tests.operations.helpers import stop_during_a_post
from tests.support.clients import Refused, refused
from tests.support.manual import ROOT
from tests.support.processes import (
    CREWLINE,
    NEW_INTERPRETER,
    ServerProcess,
    ended,
    environment,
    run,
)
from tests.support.programs import free_port, require_program
from tests.support.waiting import eventually

LONG_NAME = "it's a long name, with spaces " + "x" * 100

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def postmaster_of(server):
    return psutil.Process(int((server.data_dir / "postgres/postmaster.pid").read_text().split()[0]))


async def explanation(*flags, **settings):
    """The one line of a server that refuses to start."""
    result = await run(CREWLINE, "serve", *flags, env=environment(**{"port": 0} | settings))
    assert (result.returncode, result.stdout) == (1, "")
    assert re.fullmatch(r"crewline: .+\n", result.stderr), result.stderr
    return result.stderr


@pytest.fixture(scope="module")
async def first():
    """A first start, with a long path, in a place that other users can enter."""
    with TemporaryDirectory(dir="/tmp") as place:
        Path(place).chmod(0o755)
        async with ServerProcess(Path(place, LONG_NAME)) as server:
            yield server


class TestFirstStart:
    async def test_it_is_healthy_on_loopback_only(self, first):
        async with first.http.get(f"{first.url}/healthz") as reply:
            assert reply.status == 200
        listening = psutil.Process(first.process.pid).net_connections("tcp")
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}

    async def test_only_the_local_socket_is_trusted(self, first):
        assert await first.admin.query("viewer", "account { handle }") == {
            "account": {"handle": "admin"}
        }
        with refused("UNAUTHENTICATED"):
            await first.client().query("viewer", "account { handle }")

    async def test_the_printed_command_makes_a_key(self, first):
        require_program("curl", "apt-get install curl")
        made = await run("sh", "-c", re.search(r"curl .*", first.greeting)[0])
        admin = first.client(json.loads(made.stdout)["data"]["createApiKey"]["secret"])
        assert (await admin.query("viewer", "account { handle }"))["account"]["handle"] == "admin"

    async def test_the_printed_commands_add_a_person_and_an_agent(self, first, tmp_path):
        commands = "\n".join(re.findall(r".* (?:user|agent) add .*", first.greeting))
        new_terminal = environment() | {"HOME": str(tmp_path), "PATH": os.defpath}
        added = await run("sh", "-ec", commands, env=new_terminal, cwd=tmp_path)
        assert "Added @scout, owned by @ana." in added.stdout, added.stderr

    async def test_the_printed_link_signs_in_once(self, first):
        code = re.search(rf"{first.url}/#code=(\S+)", first.greeting)[1]
        session = await first.client().mutate("redeemSignInCode", "account { handle }", code=code)
        assert session == {"account": {"handle": "admin"}}
        with refused("UNAUTHENTICATED"):
            await first.client().mutate("redeemSignInCode", "token", code=code)

    async def test_the_folder_and_its_socket_are_private(self, first):
        assert mode_of(first.data_dir) == 0o700
        assert mode_of(first.data_dir / "admin.sock") == 0o600
        assert mode_of(first.data_dir.parent) == 0o755

    @as_root
    async def test_even_postgresqls_own_user_cannot_reach_the_sockets(self, first):
        for name in ("admin.sock", "postgres/.s.PGSQL.5432"):
            command = ("test", "-S", first.data_dir / name)
            assert (await run(*command)).returncode == 0
            assert (await run(*command, user="nobody", cwd="/")).returncode == 1
        assert postmaster_of(first).username() == "nobody"

    async def test_a_second_server_on_the_folder_is_explained(self, first):
        line = await explanation("--data-dir", first.data_dir)
        assert f"already running on {first.data_dir} (process {first.process.pid})" in line
        await first.admin.query("viewer", "account { id }")

    async def test_a_frame_past_the_limit_closes_its_socket(self, first):
        async with first.http.ws_connect(
            f"{first.url}/graphql", protocols=["graphql-transport-ws"], compress=15
        ) as websocket:
            assert not websocket.compress
            with suppress(ConnectionError):
                await websocket.send_str("x" * (2 * 1024 * 1024 + 1))
            await websocket.receive()
            # The close frame can be lost when the connection is reset with the rest unread.
            assert websocket.close_code in (1009, 1006)


async def test_nothing_is_lost_whichever_processes_are_killed(tmp_path):
    tmp_path.chmod(0o700)
    async with ServerProcess(tmp_path / "data") as server:
        ana = await server.user("ana")
        channel = await ana.channel("log")

        await ana.post(channel, "the server")
        orphans = server.descendants()
        await server.kill()
        await ended(orphans)
        await server.start()
        assert "#code=" not in server.greeting

        await ana.post(channel, "the server and its watchdog")
        watchdog = postmaster_of(server).parent()
        watchdog.suspend()
        await server.kill()
        watchdog.kill()
        await server.start()

        await ana.post(channel, "everything")
        everything = server.descendants()
        for process in everything:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        await server.kill()
        for process in everything:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        await server.start()

        assert await ana.texts(channel) == [
            "the server",
            "the server and its watchdog",
            "everything",
        ]
    assert mode_of(tmp_path) == 0o700


async def test_postgresql_comes_back_and_a_subscriber_misses_nothing(tmp_path):
    async with ServerProcess(tmp_path) as server:
        ana = await server.user("ana")
        channel = await ana.channel("log")

        async def post(text):
            try:
                return await ana.post(channel, text, idempotencyKey=text)
            except Refused as refusal:
                assert refusal.code == "UNAVAILABLE"

        async with ana.subscribe() as events:
            for text in ("postmaster", "watchdog"):
                postmaster = postmaster_of(server)
                (postmaster if text == "postmaster" else postmaster.parent()).kill()
                await ended([postmaster])
                await eventually(lambda text=text: post(text))
                assert (await events.next("MessagePosted"))["message"]["text"] == text


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_a_signal_stops_everything_cleanly(tmp_path, number):
    async with ServerProcess(tmp_path, prefix=NEW_INTERPRETER) as server:
        ana = await server.user("ana")
        children = server.descendants()
        async with ana.subscribe():
            # A launcher such as uv repeats the signal, at any point of the stop.
            while server.process.returncode is None:
                with suppress(ProcessLookupError):
                    os.kill(server.process.pid, number)
                await asyncio.sleep(0.01)
            assert await server.end() == 0
    assert server.stderr == ""
    assert not any(child.is_running() for child in children)
    assert not (tmp_path / "admin.sock").exists()
    assert "database system is shut down" in (tmp_path / "postgres.log").read_text()


async def test_ctrl_c_during_the_first_start_is_clean(tmp_path):
    async def is_being_made():
        return (tmp_path / "postgres.log").exists()

    server = ServerProcess(tmp_path)
    try:
        await server.launch()
        await eventually(is_being_made)
        children = server.descendants()
        assert await server.end(signal.SIGINT) == 0
    finally:
        await server.close()
    assert server.stderr == ""
    await ended(children)


@as_root
async def test_it_runs_as_an_ordinary_user(tmp_path):
    """The other tests show this when they are not run as root."""
    prefix = ("unshare", "--map-user=nobody", "--map-group=65534")
    if not shutil.which("unshare") or (await run(*prefix, "true")).returncode:
        pytest.skip("needs user namespaces")
    async with ServerProcess(tmp_path / LONG_NAME, prefix=prefix) as server:
        ana = await server.user("ana")
        assert await ana.post(await ana.channel("log"), "hello")


async def test_flags_win_over_variables_and_another_database_is_used(tmp_path, database):
    flags = ("--public-url", " https://Crew.example/ ", "--host", "localhost")
    settings = {"public_url": "https://other.example", "database_url": database.url}
    async with ServerProcess(tmp_path, *flags, **settings) as server:
        assert server.url.startswith("http://localhost:")
        assert "https://crew.example/#code=" in server.greeting
        assert not (tmp_path / "postgres").exists()


async def test_a_request_under_way_is_finished_before_the_stop(server, ana, database):
    channel = await ana.channel("log")
    post = ana.post(channel, "just in time")
    posted, _ = await stop_during_a_post(server, database, post, server.stop())
    assert posted


@pytest.mark.parametrize(
    ("trusted", "other_visitor_gets"), [("", "RATE_LIMITED"), ("127.0.0.0/8", "UNAUTHENTICATED")]
)
async def test_only_a_trusted_proxy_names_the_visitor(deployment, trusted, other_visitor_gets):
    server = await deployment.start(trusted_proxies=trusted, failures_per_ten_minutes=1)

    async def wrong_code_from(address):
        body = {"query": 'mutation { redeemSignInCode(code: "wrong") { token } }'}
        headers = {"X-Forwarded-For": address}
        async with server.http.post(f"{server.url}/graphql", json=body, headers=headers) as reply:
            return (await reply.json())["errors"][0]["extensions"]["code"]

    assert [await wrong_code_from("192.0.2.1") for _ in range(25)][-1] == "RATE_LIMITED"
    assert await wrong_code_from("192.0.2.2") == other_visitor_gets


async def test_a_taken_port_is_explained(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = await explanation("--port", str(port), data_dir=tmp_path)
    assert f"Port {port} on 127.0.0.1 is taken" in line
    assert not (tmp_path / "postgres").exists()


async def test_an_unreachable_database_is_explained_without_its_password(tmp_path):
    url = f"postgresql://crew:hunter2@127.0.0.1:{free_port()}/crew"
    line = await explanation("--database-url", url, data_dir=tmp_path)
    assert "PostgreSQL" in line or "database" in line
    assert "hunter2" not in line


@pytest.mark.parametrize(
    ("flags", "settings", "expected"),
    [
        (["--port", "70000"], {}, "--port is not valid"),
        ([], {"pool_size": "many"}, "CREWLINE_POOL_SIZE is not valid"),
        (["--public-url", "crew.example"], {}, "--public-url is not valid"),
        (["--redis-url", "redis://:hunter2/x@127.0.0.1:1"], {}, "write / as %2F"),
        ([], {"database_url": "mysql://a:hunter2@b"}, "must start with postgresql://"),
    ],
)
async def test_a_bad_setting_is_named(tmp_path, flags, settings, expected):
    line = await explanation(*flags, data_dir=tmp_path, **settings)
    assert expected in line
    assert "hunter2" not in line


async def test_a_shared_folder_is_not_taken_over(tmp_path):
    tmp_path.chmod(0o755)
    (tmp_path / "notes.txt").touch()
    assert "holds other files" in await explanation(data_dir=tmp_path)
    assert mode_of(tmp_path) == 0o755
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


async def test_short_commands_do_not_import_the_server():
    listing = "import sys, crewline.cli.main; print(*sys.modules)"
    imported = set((await run(sys.executable, "-c", listing)).stdout.split())
    assert "typer" in imported
    assert not imported & {"asyncpg", "graphql", "pydantic", "starlette", "uvicorn", "mcp"}


def test_every_setting_is_documented():
    manual = (ROOT / "docs/operations.md").read_text()
    documented = {name.lower() for name in re.findall(r"^\| `CREWLINE_(\w+)`", manual, re.M)}
    assert documented == set(Settings.model_fields)
