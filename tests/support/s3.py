"""SeaweedFS on loopback, as a real S3-compatible store."""

import asyncio
import json
import secrets
import subprocess

from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.support.programs import free_port, require_program

KEYS = {"access_key_id": "crewline", "secret_access_key": "only-for-tests"}
_PARTS = ("master", "volume", "filer", "s3")


class Prefix:
    """One test's part of the bucket."""

    def __init__(self, endpoint):
        name = secrets.token_hex(4)
        self.settings = {f"s3_{setting}": value for setting, value in KEYS.items()}
        self.settings |= {"s3_endpoint": endpoint, "s3_bucket": f"crew/{name}"}
        self.variables = {f"CREWLINE_{one.upper()}": value for one, value in self.settings.items()}
        self.store = S3Store(
            "crew",
            prefix=name,
            endpoint=endpoint,
            client_options={"allow_http": True},
            retry_config={"max_retries": 0},
            **KEYS,
        )

    async def keys(self):
        return [one["path"] for one in await self.store.list().collect_async()]


class S3Server:
    def __init__(self, folder):
        self.program = require_program("weed", "micromamba install -c conda-forge seaweedfs")
        self.folder = folder

    def prefix(self):
        return Prefix(self.url)

    async def __aenter__(self):
        ports = {f"{part}.port{kind}": free_port() for part in _PARTS for kind in ("", ".grpc")}
        self.url = f"http://127.0.0.1:{ports['s3.port']}"
        keys = {"accessKey": KEYS["access_key_id"], "secretKey": KEYS["secret_access_key"]}
        identity = {"name": "crewline", "credentials": [keys], "actions": ["Admin"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = ports | {
            "dir": ".",
            "ip": "127.0.0.1",
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 16,
            "volume.minFreeSpace": "100MiB",
            "filer.localSocket": "filer.sock",
            "s3.localSocket": "s3.sock",
            "s3.config": "s3.json",
            "s3.port.iceberg": 0,
        }
        self.process = subprocess.Popen(
            [self.program, "server", "-s3", *(f"-{name}={to}" for name, to in options.items())],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            await self._until_it_stores()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def _until_it_stores(self):
        """An admin's first object makes the bucket. Unlike a small one, it waits for a volume."""
        async with asyncio.timeout(90):
            while True:
                try:
                    return await self.prefix().store.put_async("first", bytes(2**20))
                except (BaseError, FileNotFoundError):
                    assert self.process.poll() is None, "SeaweedFS did not start."
                    await asyncio.sleep(0.2)

    async def __aexit__(self, *_):
        self.process.kill()
        self.process.wait()
