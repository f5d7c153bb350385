"""A PgBouncer of the test's own, on loopback, with its defaults but for what the test sets."""

import os
import shutil
from asyncio.subprocess import DEVNULL
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import make_url

from tests.support.processes import started
from tests.support.programs import free_port, listens, require_program
from tests.support.proxy import Proxy
from tests.support.waiting import eventually

PASSWORD = "through-the-pooler"


@asynccontextmanager
async def pgbouncer(database, files=(), password=PASSWORD, **settings):
    """Gives a URL for `database`. `files` are copied to where `settings` can name them."""
    program = shutil.which("pgbouncer") or require_program(
        "/usr/sbin/pgbouncer", "apt-get install pgbouncer"
    )
    behind, port = make_url(database.url), free_port()
    settings = {
        "listen_addr": "127.0.0.1",
        "listen_port": port,
        "unix_socket_dir": "",
        "auth_type": "scram-sha-256",
        "auth_file": "users",
    } | settings
    login = f"user={behind.username}" + (f" password={behind.password}" if behind.password else "")
    # It refuses to run as root, and another user can reach neither pytest's folders nor a socket.
    as_user = ["--user", "nobody"] if os.geteuid() == 0 else []
    with TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        for file in files:
            shutil.copyfile(file, folder / file.name)
        (folder / "users").write_text(f'"app" "{password}"\n')
        async with Proxy.before(database.url) as proxy:
            lines = [
                "[databases]",
                f"crew = host=127.0.0.1 port={proxy.port} dbname={database.name} {login}",
                "[pgbouncer]",
                *(f"{key} = {value}" for key, value in settings.items()),
            ]
            (folder / "pgbouncer.ini").write_text("\n".join([*lines, ""]))
            async with started(program, *as_user, "pgbouncer.ini", cwd=folder, stderr=DEVNULL):
                await eventually(lambda: listens(port))
                yield f"postgresql://app:{password}@127.0.0.1:{port}/crew"
