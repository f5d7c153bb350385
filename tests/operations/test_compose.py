"""docker-compose.yml's arrangement, as processes, behind the real proxy and its configuration."""

import asyncio
import json
import os
import re
import shutil
import ssl
import stat
import subprocess
import sys
from contextlib import AsyncExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import aiohttp
import pytest
import yaml
from hatchling.builders.wheel import WheelBuilder

from tests.operations.helpers import WHO, status_of
from tests.support.clients import Client, refused
from tests.support.files import download, upload
from tests.support.processes import ServerProcess, run
from tests.support.programs import free_port, require_program
from tests.support.talk import posted_texts
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


@pytest.fixture
async def secrets(tmp_path):
    file = tmp_path / "env"
    await run(ROOT / "deploy/make-env", file)
    made = file.read_text()
    await run(ROOT / "deploy/make-env", file)
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == (made, 0o600)
    return dict(line.split("=") for line in made.split())


def settings_of(service, secrets):
    def filled(value):
        return re.sub(r"\$\{(\w+):[-?](.*?)\}", lambda it: secrets.get(it[1], it[2]), value)

    return {
        name.removeprefix("CREWLINE_").lower(): filled(value)
        for name, value in SERVICES[service]["environment"].items()
        if name.startswith("CREWLINE_")
    }


@contextmanager
def proxy(folder, address, servers):
    variables = {
        "PROXY_ADDRESS": address,
        "PROXY_SERVERS": " ".join(f"127.0.0.1:{server.port}" for server in servers),
        "PROXY_BIND": "127.0.0.1",
        "PROXY_HTTP_PORT": str(free_port()),
        "HOME": str(folder),
    }
    caddy = require_program("caddy", "apt-get install caddy")
    with (folder / "proxy.log").open("w") as log:
        command = [caddy, "run", "--config", ROOT / "deploy/Caddyfile"]
        process = subprocess.Popen(command, env=variables, stderr=log)
    try:
        yield
    finally:
        process.kill()
        process.wait()


async def until_ready(client):
    async def is_ready():
        with suppress(aiohttp.ClientError):
            return await status_of(client, "/readyz") == 200

    await eventually(is_ready)


def test_no_secret_has_a_default_and_only_the_proxy_is_published(secrets):
    text = (ROOT / "docker-compose.yml").read_text()
    assert set(re.findall(r"\$\{(\w+):\?", text)) == secrets.keys() - {"CREWLINE_METRICS_TOKEN"}
    assert not re.search(r"(PASSWORD|KEY|TOKEN):-[^}]", text)
    assert len(set(secrets.values())) == len(secrets)
    published = {name: each["ports"] for name, each in SERVICES.items() if "ports" in each}
    assert published == {"proxy": ["127.0.0.1:8470:8470"]}


async def test_compose_accepts_the_files_but_not_without_secrets(secrets):
    compose = require_program("docker-compose", "micromamba install -c conda-forge docker-compose")

    def config(variables, *files):
        flags = [f"--file={ROOT / file}" for file in ("docker-compose.yml", *files)]
        flags.append(f"--env-file={os.devnull}")
        return run(compose, *flags, "config", "--format=json", env=variables)

    assert "run deploy/make-env" in (await config({})).stderr
    plain = await config(secrets)
    secure = await config(secrets | {"CREWLINE_DOMAIN": "crew.example.com"}, "deploy/https.yml")
    for result, url in [(plain, "http://127.0.0.1:8470"), (secure, "https://crew.example.com")]:
        assert (result.returncode, result.stderr) == (0, "")
        services = json.loads(result.stdout)["services"]
        for name in ("server-1", "server-2"):
            assert services[name]["environment"]["CREWLINE_PUBLIC_URL"] == url
            assert services[name]["environment"]["PGPASSWORD"] == secrets["POSTGRES_PASSWORD"]


async def test_every_installed_caddy_listens_with_the_files_own_environment():
    """Releases read a Caddyfile differently, so CI has Debian's and a recent one."""
    require_program("caddy", "apt-get install caddy")
    for caddy in {shutil.which("caddy", path=folder) for folder in os.get_exec_path()} - {None}:
        command = (caddy, "adapt", "--config", ROOT / "deploy/Caddyfile")
        adapted = await run(*command, env=SERVICES["proxy"]["environment"])
        [server] = json.loads(adapted.stdout)["apps"]["http"]["servers"].values()
        assert server["listen"] == [":8470"]


def test_the_images_build_context_makes_a_whole_package(tmp_path):
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        for path in ROOT.glob(line[1:]) if line.startswith("!") else ():
            copy = partial(shutil.copytree, symlinks=True) if path.is_dir() else shutil.copy
            copy(path, tmp_path / path.name)
    with ZipFile(next(WheelBuilder(str(tmp_path)).build(versions=["standard"]))) as wheel:
        packed = set(wheel.namelist())
    wanted = {
        str(Path(folder, name).relative_to(ROOT))
        for folder, _, names in os.walk(ROOT / "crewline", followlinks=True)
        if "__pycache__" not in folder
        for name in names
    }
    assert "crewline/migrations/runner.py" in wanted
    assert wanted <= packed


async def test_the_images_health_check_asks_the_server_directly(server):
    [check] = re.findall(r'CMD (\["python".*)', (ROOT / "Dockerfile").read_text())
    command = [sys.executable, *json.loads(check)[1:]]
    variables = {"CREWLINE_PORT": str(server.port), "http_proxy": f"127.0.0.1:{free_port()}"}
    assert (await run(*command, env=variables)).returncode == 0
    await server.stop()
    assert (await run(*command, env=variables)).returncode == 1


async def test_two_servers_behind_the_proxy(empty_database, redis, secrets, terminal, tmp_path):
    port = free_port()
    here = {
        "database_url": empty_database.url,
        "redis_url": redis.url,
        "public_url": f"http://127.0.0.1:{port}",
        "trusted_proxies": "127.0.0.1",
        "failures_per_ten_minutes": 1,
    }
    servers = [
        ServerProcess(tmp_path / name, **settings_of(name, secrets) | here)
        for name in ("server-1", "server-2")
    ]
    async with AsyncExitStack() as stack:
        one, two = await asyncio.gather(*map(stack.enter_async_context, servers))
        stack.enter_context(proxy(tmp_path, f":{port}", servers))
        visitor = Client(one.http, here["public_url"], None)
        await until_ready(visitor)

        link = (await terminal.json("user", "link", "admin", "--data-dir", one.data_dir))["link"]
        assert link.startswith(visitor.url)
        session = await visitor.mutate("redeemSignInCode", "token", code=link.partition("=")[2])
        admin = Client(one.http, visitor.url, "admin", session["token"])
        channel = await admin.channel("log")
        async with admin.subscribe() as events:
            for text in "abcd":
                await admin.post(channel, text)
                assert posted_texts([await events.next("MessagePosted")]) == [text]
        assert not list(tmp_path.glob("*/secret.key"))
        scraper = Client(one.http, visitor.url, None, secrets["CREWLINE_METRICS_TOKEN"])
        assert await status_of(scraper, "/metrics") == 404
        assert await status_of(scraper.on(two), "/metrics") == 200

        # Another visitor fails too often, and cannot get round that by naming another address.
        connector = aiohttp.TCPConnector(local_addr=("127.0.0.2", 0))
        async with aiohttp.ClientSession(connector=connector) as http:
            for attempt in range(25):
                http.headers["X-Forwarded-For"] = f"192.0.2.{attempt}"
                reply = await Client(http, visitor.url, None).send(
                    'mutation { redeemSignInCode(code: "wrong") { token } }'
                )
        assert reply["errors"][0]["extensions"]["code"] == "RATE_LIMITED"
        with refused("UNAUTHENTICATED"):
            await visitor.mutate("redeemSignInCode", "token", code="wrong")

        await one.kill()

        async def post(text):
            with suppress(aiohttp.ContentTypeError):  # the proxy's 502
                return await admin.post(channel, text, idempotencyKey=text)

        for text in "efgh":
            await eventually(lambda text=text: post(text))
        assert await admin.texts(channel) == list("abcdefgh")
    log = (tmp_path / "proxy.log").read_text()
    assert admin.token not in log
    assert not any("request" in json.loads(line) for line in log.splitlines())


async def test_the_proxy_serves_https(deployment, tmp_path):
    """For `localhost`, Caddy signs the certificate itself."""
    address = f"localhost:{free_port()}"
    server = await deployment.start(public_url=f"https://{address}", trusted_proxies="127.0.0.1")
    key = (await server.user("ana")).token
    authority = tmp_path / ".local/share/caddy/pki/authorities/local/root.crt"

    async def trust():
        with suppress(OSError):
            return ssl.create_default_context(cafile=authority)

    with proxy(tmp_path, address, [server]):
        connector = aiohttp.TCPConnector(ssl=await eventually(trust))
        origin = {"Origin": f"https://{address}"}
        async with aiohttp.ClientSession(connector=connector, headers=origin) as http:
            ana = Client(http, f"https://{address}", "ana", key)
            await until_ready(ana)
            assert await ana.query("viewer", WHO) == {"account": {"handle": "ana"}}
            async with ana.subscribe() as events:
                assert events.opening["__typename"] == "CaughtUp"


async def test_the_proxy_passes_the_largest_attachment_and_refusals(server, ana, tmp_path):
    port, content = free_port(), bytes(server.settings.max_attachment_bytes)
    with proxy(tmp_path, f":{port}", [server]):
        ana.url = f"http://127.0.0.1:{port}"
        await until_ready(ana)
        with refused("INVALID_ARGUMENT", "larger than 100 MiB"):
            await upload(ana, content + b"x")
        assert await download(ana, await upload(ana, content)) == content
