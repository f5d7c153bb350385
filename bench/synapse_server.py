"""Synapse as one process in an environment of its own, driven through the Matrix client API."""

import json
import subprocess
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psutil
from sqlalchemy import make_url

from bench.chat import HITS, PAGE
from bench.client import Connection, check
from bench.machine import Machine, free_port, listening
from bench.measure import Cpu

UV = str(Path(__file__).parents[1] / "scripts" / "uv")
PACKAGES = ["matrix-synapse>=1.163,<1.164", "psycopg2-binary>=2.9,<3"]
DATABASE = "synapse"

_API = "/_matrix/client/v3"
_UNLIMITED = {"per_second": 1_000_000, "burst_count": 1_000_000}


class Synapse:
    name = "Synapse"

    def __init__(self, machine: Machine, port: int, process: psutil.Process) -> None:
        self.machine = machine
        self.port = port
        self.process = process
        self._numbers = count()

    def cpu_seconds(self) -> Cpu:
        return self.machine.cpu_seconds(self.process)

    async def settle(self) -> None:
        await self.machine.settle(DATABASE)

    async def accounts(self, count: int) -> list[Connection]:
        anonymous = Connection(self.port)
        wanted = {"password": "benchmark", "auth": {"type": "m.login.dummy"}}
        made = [await anonymous.request("POST", f"{_API}/register", wanted) for _ in range(count)]
        return [Connection(self.port, account["access_token"]) for account in made]

    async def channel(self, members: Sequence[Connection]) -> str:
        made = await members[0].request("POST", f"{_API}/createRoom", {"preset": "public_chat"})
        room = quote(made["room_id"])
        for member in members[1:]:
            await member.request("POST", f"{_API}/rooms/{room}/join", {})
        return room

    async def post(self, author: Connection, channel: str, text: str) -> None:
        path = f"{_API}/rooms/{channel}/send/m.room.message/{next(self._numbers)}"
        posted = await author.request("PUT", path, {"msgtype": "m.text", "body": text})
        check(posted["event_id"], posted)

    async def read_newest(self, reader: Connection, channel: str) -> None:
        path = f"{_API}/rooms/{channel}/messages?dir=b&limit={PAGE}"
        page = (await reader.request("GET", path))["chunk"]
        check(len(page) == PAGE and all(event["content"]["body"] for event in page), page)

    async def search(self, reader: Connection, word: str) -> None:
        wanted = {"search_term": word, "order_by": "recent", "filter": {"limit": HITS}}
        found = await reader.request(
            "POST", f"{_API}/search", {"search_categories": {"room_events": wanted}}
        )
        hits = found["search_categories"]["room_events"]["results"]
        check(hits and all(word in hit["result"]["content"]["body"] for hit in hits), hits)

    async def listen(
        self, reader: Connection, on_ready: Callable[[], None], on_text: Callable[[str], None]
    ) -> None:
        connection = Connection(self.port, reader.token)
        only = quote(json.dumps({"room": {"state": {"lazy_load_members": True}}}))
        sync = f"{_API}/sync?set_presence=offline&filter={only}"
        try:
            since = (await connection.request("GET", sync))["next_batch"]
            on_ready()
            while True:
                news = await connection.request("GET", f"{sync}&timeout=30000&since={since}")
                since = news["next_batch"]
                for room in news.get("rooms", {}).get("join", {}).values():
                    for event in room["timeline"]["events"]:
                        on_text(event["content"]["body"])
        finally:
            connection.close()


@asynccontextmanager
async def synapse_on(machine: Machine) -> AsyncIterator[Synapse]:
    folder, port = machine.folder / "synapse", free_port()
    python = _install(folder)
    url = make_url(await machine.new_database(DATABASE))
    connect = {"user": url.username, "dbname": DATABASE, **url.query, "cp_min": 5, "cp_max": 10}
    config = folder / "homeserver.yaml"
    config.write_text(json.dumps(_config(folder, port, connect)))
    quiet = {"version": 1, "root": {"level": "CRITICAL"}, "disable_existing_loggers": False}
    (folder / "log.yaml").write_text(json.dumps(quiet))
    command = [str(python), "-m", "synapse.app.homeserver", "--config-path", str(config)]
    subprocess.run([*command, "--generate-keys"], check=True, capture_output=True)
    async with listening(command, port, cwd=folder) as process:
        yield Synapse(machine, port, process)


def _install(folder: Path) -> Path:
    environment = folder / "venv"
    if not environment.exists():
        subprocess.run([UV, "venv", "--quiet", "--no-project", environment], check=True)
    install = [UV, "pip", "install", "--quiet", "--python", str(environment), *PACKAGES]
    subprocess.run(install, check=True)
    return environment / "bin" / "python"


def _config(folder: Path, port: int, connect: dict[str, Any]) -> dict[str, Any]:
    listener = {"port": port, "bind_addresses": ["127.0.0.1"], "type": "http", "tls": False}
    return {
        "server_name": "localhost",
        "listeners": [listener | {"resources": [{"names": ["client"], "compress": False}]}],
        "database": {"name": "psycopg2", "args": connect},
        "log_config": str(folder / "log.yaml"),
        "media_store_path": str(folder / "media"),
        "signing_key_path": str(folder / "signing.key"),
        "macaroon_secret_key": "benchmark",
        "report_stats": False,
        "federation_domain_whitelist": [],
        "trusted_key_servers": [],
        "presence": {"enabled": False},
        "enable_registration": True,
        "enable_registration_without_verification": True,
        "bcrypt_rounds": 4,
        "rc_message": _UNLIMITED,
        "rc_registration": _UNLIMITED,
        "rc_room_creation": _UNLIMITED,
        "rc_joins": {"local": _UNLIMITED},
        "rc_joins_per_room": _UNLIMITED,
    }
