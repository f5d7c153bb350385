"""Debian's ejabberd as one process, with group chat archived in PostgreSQL."""

import asyncio
import json
import os
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path
from subprocess import DEVNULL
from typing import Any
from xml.sax.saxutils import escape, unescape

import psutil
from sqlalchemy import URL, make_url

from bench.chat import PAGE
from bench.client import check
from bench.machine import Machine, free_port, listening
from bench.measure import Cpu
from bench.xmpp import XmppConnection, body_of

DATABASE = "ejabberd"

_TABLES = Path("/usr/share/ejabberd/sql/pg.sql")
_HOW_TO_INSTALL = """ejabberd is not installed. On Debian or Ubuntu:

    sudo apt-get install --no-install-recommends ejabberd erlang-p1-pgsql gcc
    sudo systemctl disable --now ejabberd epmd.socket epmd   # the benchmark runs its own

Or measure Crewline without it, with --alone."""
# Without a node name, Erlang opens no port of its own. Its busy waiting would count as CPU.
_ERLANG = "erl -noinput +sbwt none +sbwtdcpu none +sbwtdio none -s ejabberd"
_JOIN = "<presence to='{}/member{}'><x xmlns='http://jabber.org/protocol/muc'/></presence>"
_READ = (
    "<iq type='set' id='read' to='{}'><query xmlns='urn:xmpp:mam:2'>"
    f"<set xmlns='http://jabber.org/protocol/rsm'><max>{PAGE}</max><before/></set></query></iq>"
)


class Ejabberd:
    name = "ejabberd"

    def __init__(self, machine: Machine, port: int, process: psutil.Process) -> None:
        self.machine = machine
        self.port = port
        self.process = process
        self.posts = 0
        self._rooms = count()

    def cpu_seconds(self) -> Cpu:
        return self.machine.cpu_seconds(self.process)

    async def settle(self) -> None:
        await self.machine.settle(DATABASE)

    async def accounts(self, count: int) -> list[XmppConnection]:
        connections = [XmppConnection() for _ in range(count)]
        for connection in connections:
            await connection.sign_in(self.port)
        return connections

    async def channel(self, members: Sequence[XmppConnection]) -> str:
        room = f"room{next(self._rooms)}@conference.localhost"
        for number, member in enumerate(members):
            await member.request(_JOIN.format(room, number), until=b"<subject")
        return room

    async def post(self, author: XmppConnection, channel: str, text: str) -> None:
        """Done when the room echoes it, with the id that the archive gave it."""
        self.posts += 1
        label, body = f"id='post{self.posts}'", escape(text)
        message = f"<message type='groupchat' to='{channel}' {label}><body>{body}</body></message>"
        echo = await author.request(message, until=label.encode())
        check(b"<stanza-id" in echo and body_of(echo) == body.encode(), echo)

    async def read_newest(self, reader: XmppConnection, channel: str) -> None:
        stanzas: list[bytes] = []
        reader.on_stanza = stanzas.append
        await reader.request(_READ.format(channel), until=b"<fin ")
        reader.on_stanza = None
        check(sum(1 for stanza in stanzas if body_of(stanza)) == PAGE, stanzas)

    async def listen(
        self, reader: XmppConnection, on_ready: Callable[[], None], on_text: Callable[[str], None]
    ) -> None:
        failure: asyncio.Future[None] = asyncio.Future()

        def on_stanza(stanza: bytes) -> None:
            try:
                if body := body_of(stanza):
                    on_text(unescape(body.decode()))
            except Exception as error:
                reader.on_stanza = None
                failure.set_exception(error)

        reader.on_stanza = on_stanza
        on_ready()
        try:
            await failure
        finally:
            reader.on_stanza = None


def require_installed() -> Path:
    """The folder of Erlang libraries that holds ejabberd."""
    found = next(Path("/usr/lib").glob("*/ejabberd-*/ebin"), None)
    if not (found and any(Path("/usr/lib/erlang/lib").glob("p1_pgsql-*"))):
        raise SystemExit(_HOW_TO_INSTALL)
    return found.parent.parent


@asynccontextmanager
async def ejabberd_on(machine: Machine) -> AsyncIterator[Ejabberd]:
    port, url = free_port(), make_url(await machine.new_database(DATABASE))
    await machine.sql(_TABLES.read_text(), DATABASE)
    with tempfile.TemporaryDirectory(dir=machine.folder) as folder:
        config = Path(folder, "ejabberd.yml")
        config.write_text(json.dumps(_config(port, url)))
        environment = os.environ | {
            "ERL_LIBS": str(require_installed()),
            "EJABBERD_CONFIG_PATH": str(config),
            "EJABBERD_LOG_PATH": str(machine.folder / "ejabberd.log"),
            "HOME": folder,
        }
        options: dict[str, Any] = {"cwd": folder, "env": environment, "stderr": DEVNULL}
        async with listening(_ERLANG.split(), port, **options) as process:
            _confirm_only_port(process, port)
            server = Ejabberd(machine, port, process)
            yield server
            archived = await machine.value("SELECT count(*) FROM archive", DATABASE)
            check(archived == server.posts, f"{archived} of {server.posts} posts were archived")


def _confirm_only_port(process: psutil.Process, port: int) -> None:
    """Anybody may sign in to this server, so it must be out of other machines' reach."""
    listeners = [each.laddr for each in process.net_connections() if each.status == "LISTEN"]
    check(listeners == [("127.0.0.1", port)], f"ejabberd listens on {listeners}")


def _config(port: int, database: URL) -> dict[str, object]:
    """Only rooms and their archive, with no limit on anybody's rate."""
    room = {"mam": True, "persistent": True, "max_users": 1000}
    return {
        "hosts": ["localhost"],
        "loglevel": "warning",
        "listen": [{"ip": "127.0.0.1", "port": port, "module": "ejabberd_c2s", "shaper": "none"}],
        "s2s_access": "none",
        "acme": {"auto": False},
        "auth_method": ["anonymous"],
        "anonymous_protocol": "sasl_anon",
        "sql_type": "pgsql",
        "sql_server": database.host,
        "sql_port": database.port,
        "sql_database": database.database,
        "sql_username": database.username,
        "sql_password": database.password,
        "sql_pool_size": 10,
        "modules": {
            "mod_mam": {"db_type": "sql", "default": "always"},
            "mod_muc": {"max_users": 1000, "history_size": 0, "default_room_options": room},
        },
    }
