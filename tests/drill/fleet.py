"""The owner and her agents. A worker does nothing unless it is at work, or its inbox wakes it."""

import asyncio
import sys
from collections import Counter
from contextlib import AsyncExitStack
from random import Random
from types import SimpleNamespace

from tests.drill.plan import LEADS
from tests.drill.worker import Worker, journal_in
from tests.faults.actors import Actor
from tests.support.listeners import running
from tests.support.manual import ROOT


class Member:
    """An account that reads its inbox each round."""

    def __init__(self, fleet, client, lead=None):
        self.fleet = fleet
        self.client = client
        self.handle = client.handle
        self.lead = lead
        self.random = Random(f"{fleet.plan.seed} {self.handle}")
        self.actor = Actor(fleet.rig, fleet.calls, self.random)

    async def query(self, field, selection="", **arguments):
        return await self.actor.call(self.client, "query", field, selection, **arguments)

    async def mutate(self, field, selection="", **arguments):
        return await self.actor.call(self.client, "mutate", field, selection, **arguments)

    async def read_inbox(self):
        """A stall's notice is left there, since it must go by itself."""
        page = await self.query("inbox", "nodes { id reason from { handle } }", first=200)
        if ids := [one["id"] for one in page["nodes"] if one["reason"] not in ("STALLED", "HALT")]:
            await self.mutate("acknowledge", ids=ids)
        return page["nodes"]


class WorkingMember(Member):
    def __init__(self, fleet, client, lead):
        super().__init__(fleet, client, lead)
        self.folder = fleet.rig.folder / self.handle
        self.folder.mkdir()
        self.is_alive = True
        self.is_stuck = False  # it is there, but does no work

    def is_editing(self, since=0):
        last = journal_in(self.folder)[-1:]
        return any(one["what"] == "leased" and one["sent_at"] > since for one in last)


class PollingWorker(WorkingMember):
    """It runs in this process, and calls any server."""

    async def start(self):
        self.worker = Worker(self.handle, self.folder, self._address)
        self.is_busy = True

    def _address(self):
        return f"{self.random.choice(self.fleet.rig.serving).url}/mcp", self.client.headers

    async def play_round(self):
        if not self.is_alive:
            return
        if self.is_stuck:
            await self.query("viewer", "tokenBalance")
        elif any(one["reason"] == "WORK" for one in await self.read_inbox()) or self.is_busy:
            self.is_busy = await asyncio.to_thread(self.worker.step)

    async def kill(self):
        self.is_alive = False

    async def revive(self):
        """As a laptop that wakes: it finishes its item, whether or not that is still its own."""
        self.is_alive, self.worker.rounds_left = True, 0


class HostedWorker(WorkingMember):
    """It runs under a real `crewline run`, which knows one server."""

    async def start(self):
        self._stack = AsyncExitStack()
        script = (sys.executable, "-m", "tests.drill.worker", self.handle, self.fleet.round_file)
        agent = ("env", f"PYTHONPATH={ROOT}", *script)
        client = self.fleet.rig.client_on_any(self.client, self.random)
        self.host = await self._stack.enter_async_context(running(client, self.folder, agent=agent))
        self.fleet.stack.push_async_callback(self._stack.aclose)
        await self.host.reports("listening")

    async def kill(self):
        self.is_alive = False
        self.host.process.kill()
        await self._stack.aclose()

    async def revive(self):
        """It has forgotten its item, so only the server's reminder sets it to work again."""
        await self.start()
        self.is_alive = True


class Fleet:
    def __init__(self, rig, plan, stack):
        self.rig = rig
        self.plan = plan
        self.stack = stack
        self.calls = SimpleNamespace(counts=Counter(), surprises=[])  # filled by `Actor`
        self.round_file = rig.folder / f"round-{plan.seed}"
        self.round_file.touch()

    async def gather(self, items):
        """Every fourth worker has no lead above it. The leads write the items."""
        prefix = f"s{self.plan.seed}-"
        owner = await self.rig.serving[0].user(f"{prefix}owner")
        self.owner = Member(self, owner)
        self.leads = [Member(self, await owner.agent(f"{prefix}lead{n}")) for n in range(LEADS)]
        self.workers = []
        for number in range(self.plan.workers):
            lead = None if number % 4 == 3 else self.leads[number % LEADS].handle
            client = await owner.agent(f"{prefix}worker{number}", parent=lead)
            kind = HostedWorker if number < self.plan.hosted else PollingWorker
            self.workers.append(kind(self, client, lead))
        self.hosted, self.polling = (
            self.workers[: self.plan.hosted],
            self.workers[self.plan.hosted :],
        )
        members = [one.client for one in self.leads + self.workers]
        self.channel = await owner.channel(f"{prefix}refactor", *members)
        for worker in self.workers:
            await worker.mutate("setSubscribed", "id", channelId=self.channel, subscribed=True)
        for number, item in enumerate(items):
            fields = {
                "channelId": self.channel,
                "title": item.title,
                "after": [items[earlier].id for earlier in item.after],
                "assignee": None if item.worker is None else self.workers[item.worker].handle,
            }
            made = await self.leads[number % LEADS].mutate("createWorkItem", "id", input=fields)
            item.id = made["id"]

    def announce_round(self):
        with self.round_file.open("a") as file:
            file.write(".")
