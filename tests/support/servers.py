"""Real servers on loopback ports, run inside the test's process."""

from contextlib import AsyncExitStack

import aiohttp

from crewline.core.settings import Settings
from crewline.server.run import running
from tests.support.clients import Client

TEST_SETTINGS = {"port": 0, "tick_seconds": 0.05, "writes_per_minute": 0, "pool_size": 5}
# Or a test that moves the clock would find notices in its inboxes. tests/stalls turns them on.
TEST_SETTINGS["stall_seconds"] = 0


class GivenSettings(Settings):
    """Only what a test passes: the variables of whoever runs it must not count."""

    @classmethod
    def settings_customise_sources(cls, _settings_class, init_settings, **_other_sources):
        return (init_settings,)


class Reachable:
    """What a test does with a server, wherever that runs. Subclasses add `start`."""

    def __init__(self, http):
        self.http = http
        self._stack = AsyncExitStack()

    async def _connect(self, url, socket_path):
        self.url = url
        self.port = int(url.rsplit(":")[-1])
        local = aiohttp.ClientSession(connector=aiohttp.UnixConnector(str(socket_path)))
        self.admin = Client(await self._stack.enter_async_context(local), "http://local", "admin")

    async def stop(self):
        await self._stack.aclose()

    async def restart(self):
        await self.stop()
        await self.start()

    def client(self, token=None, handle=None):
        return Client(self.http, self.url, handle, token)

    async def user(self, handle, **fields):
        """A new user, holding an API key. `fields` are those of CreateUserInput."""
        made = await self.admin.mutate("createUser", "id", input={"handle": handle, **fields})
        key = await self.admin.mutate("createApiKey", "id secret", handle=handle)
        return Client(self.http, self.url, handle, key["secret"], made["id"], key["id"])


class Server(Reachable):
    def __init__(self, settings, http):
        super().__init__(http)
        self.settings = settings

    async def start(self):
        self.running = await self._stack.enter_async_context(running(self.settings))
        await self._connect(self.running.url, self.running.socket_path)
        # A restart comes back at the same address.
        self.settings = self.settings.model_copy(update={"port": self.port})
        return self


class Deployment:
    def __init__(self, database, folder, http):
        self.database = database
        self.folder = folder
        self.http = http
        self.servers = []

    async def start(self, **overrides):
        """One more server. `overrides` are fields of Settings."""
        place = {
            "data_dir": self.folder / str(len(self.servers)),
            "database_url": self.database.url,
        }
        server = Server(GivenSettings(**TEST_SETTINGS | place | overrides), self.http)
        self.servers.append(server)
        return await server.start()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        self.database.is_finished = True
        for server in self.servers:
            await server.stop()
