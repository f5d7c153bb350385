"""A Redis of the test's own, on loopback."""

import subprocess

from tests.support.programs import free_port, listens, require_program
from tests.support.waiting import eventually


class RedisServer:
    def __init__(self, folder):
        self.program = require_program("redis-server", "apt-get install redis-server")
        self.folder = folder
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"

    async def start(self):
        self.process = subprocess.Popen(
            [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
        )
        await eventually(lambda: listens(self.port))

    def kill(self):
        self.process.kill()
        self.process.wait()

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        self.kill()
