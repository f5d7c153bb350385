"""Two server processes on one database, and its clock."""

from contextlib import AsyncExitStack

import aiohttp

from tests.support.processes import ServerProcess
from tests.support.waiting import eventually

SERVERS = 2
# The limits are the defaults. Only the servers look for what is due more often.
SETTINGS = {"stall_seconds": 300, "tick_seconds": 0.01, "pool_size": 3}


class Rig:
    strike = None  # of the fault run, whose `Actor` times its writes during one

    def __init__(self, database, folder):
        self.database = database
        self.folder = folder
        self.serving = []
        self.logs = []

    async def __aenter__(self):
        async with AsyncExitStack() as stack:
            http = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
            await stack.enter_async_context(http)
            for number in range(SERVERS):
                folder = self.folder / f"server{number}"
                server = ServerProcess(folder, database_url=self.database.url, **SETTINGS)
                server.http = http
                stack.push_async_callback(server.stop)
                self.serving.append(await server.start())
            self.connection = await stack.enter_async_context(self.database.connect())
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()
        self.logs += [server.stderr for server in self.serving]

    def client_on_any(self, client, random):
        return client.on(random.choice(self.serving))

    async def kill_and_restart(self, server):
        """It comes back on its port, where the hosts look for it."""
        self.serving.remove(server)
        await server.kill()
        self.logs.append(server.stderr)
        self.serving.append(await server.start())

    async def now(self):
        return await self.connection.fetchval("SELECT clock()")

    async def stalls_checked(self, since):
        done = "SELECT checked_at > $1 FROM stall_checks"
        await eventually(lambda: self.connection.fetchval(done, since))

    async def seen(self, clients, since):
        """Waits until these have been in touch, as they would have in the time that was skipped."""
        done = "SELECT bool_and(last_seen_at > $1) FROM presences WHERE agent_id = ANY ($2)"
        if ids := [int(client.id) for client in clients]:
            await eventually(lambda: self.connection.fetchval(done, since, ids))

    async def alerts(self, owner):
        """All that her fleet or she was ever given, also what was taken back before it was read."""
        return await self.connection.fetch(
            """
            SELECT item.id, recipient.handle AS recipient, sender.handle AS agent, reason, notice
            FROM inbox_items item
            JOIN accounts recipient ON recipient.id = account_id
            JOIN accounts sender ON sender.id = from_id
            WHERE recipient.owner_id = $1
                AND reason IN ('STALLED', 'HALT', 'LOOP_GUARD', 'NOTICE', 'ASK')
            """,
            int(owner.id),
        )
