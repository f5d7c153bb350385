"""Plays a night in rounds: the clock moves on, every agent acts, and the inboxes are read."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack, suppress
from datetime import timedelta
from random import Random
from time import monotonic

from tests.drill import troubles
from tests.drill.check import LEAD_SECONDS, ROUND_SECONDS, Record, Trouble, check
from tests.drill.fleet import Fleet
from tests.drill.plan import draw_items
from tests.drill.worker import journal_in
from tests.support.waiting import eventually

NIGHT = timedelta(hours=8)
MOST_IDLE_ROUNDS = 30  # with no item done; the check then names those that are left
STORED = "nodes { id state history { kind actor { handle } } } pageInfo { endCursor hasNextPage }"


class Night:
    def __init__(self, rig, plan, say=lambda _: None):
        self.rig = rig
        self.plan = plan
        self.say = say
        self.random = Random(f"{plan.seed} troubles")
        self.record = Record(*draw_items(plan))
        self.round = self.done = self.server_kills = 0
        self.troubles_to_come = list(enumerate(plan.troubles))
        self.under_way = []
        self.struck = Counter()

    async def __call__(self):
        """The findings: for each promise, the cases that broke it."""
        async with AsyncExitStack() as stack:
            self.fleet = fleet = Fleet(self.rig, self.plan, stack)
            await fleet.gather(self.record.items)
            self.record.owner, self.record.surprises = fleet.owner.handle, fleet.calls.surprises
            await self._start_work()
            await self._work()
            await self._sleep_until_morning()
        self.record.journal = [line for one in fleet.workers for line in journal_in(one.folder)]
        await self._read_items()
        return check(self.record)

    async def _start_work(self):
        async def hosts_are_at_work():
            return all(one.is_editing() for one in self.fleet.hosted)

        self.round_began = monotonic()
        for worker in self.fleet.workers:
            await worker.start()
        await eventually(hosts_are_at_work)
        await asyncio.gather(*(one.play_round() for one in self.fleet.polling))

    async def _work(self):
        progressed = 0
        while self.under_way or (
            self.done < self.plan.items and self.round - progressed < MOST_IDLE_ROUNDS
        ):
            await self._begin_troubles()
            await self._play_round()
            await self._end_troubles()
            digest = await self.fleet.owner.query(
                "digest", "finishedCount", since="2000-01-01T00:00Z"
            )
            if digest["finishedCount"] > self.done:
                self.done, progressed = digest["finishedCount"], self.round
        self.rounds_of_work = self.round

    async def _play_round(self):
        fleet = self.fleet
        before = await self._move_clock(ROUND_SECONDS)
        fleet.announce_round()
        async with asyncio.TaskGroup() as tasks:
            for worker in fleet.polling:
                tasks.create_task(worker.play_round())
            if self._is_due(self.server_kills + 1, self.plan.server_kills + 1):
                tasks.create_task(self._kill_a_server())
            await self.rig.seen([one.client for one in fleet.hosted if one.is_alive], before)
            # The first check after a jump of the clock reports nothing.
            await self.rig.stalls_checked(before)
            await self.rig.stalls_checked(await self.rig.now())
        await self._observe(fleet.owner, *fleet.leads)

    async def _move_clock(self, seconds):
        """Returns a time that only what happens from now on is later than."""
        before = await self.rig.now()
        self.round, self.round_began = self.round + 1, monotonic()
        await self.rig.database.advance_clock(seconds=seconds)
        return before + timedelta(seconds=seconds)

    async def _observe(self, *readers):
        for reader in readers:
            for one in await reader.read_inbox():
                if one["reason"] in ("STALLED", "HALT"):
                    alert = {"recipient": reader.handle, "agent": one["from"]["handle"]}
                    self.record.read.setdefault(one["id"], alert | {"round": self.round})
        for one in await self.rig.alerts(self.fleet.owner.client):
            self.record.given.setdefault(one["id"], dict(one, round=self.round))
        leases = await self.fleet.owner.query("leases", "id granted paths holder { handle }")
        self.record.lease_lists.append(leases)

    def _is_due(self, number, among):
        """Spreads things over the first three quarters of the items."""
        return number < among and self.done >= number / among * self.plan.items * 0.75

    async def _kill_a_server(self):
        self.server_kills += 1
        random = Random(f"{self.plan.seed} server {self.server_kills}")
        await asyncio.sleep(random.uniform(0.02, 0.1))
        self.say(f"round {self.round}, {self.done} done: kill a server")
        await self.rig.kill_and_restart(random.choice(self.rig.serving))

    async def _begin_troubles(self):
        """They come in waves, with one of each kind. Each waits for a worker that is editing."""
        wave_size = len(troubles.KINDS)
        for number, name in [*self.troubles_to_come]:
            kind = troubles.KINDS[name]
            if not self._is_due(number - number % wave_size, len(self.plan.troubles)):
                return
            candidates = self.fleet.hosted if name == troubles.KILL_HOST else self.fleet.polling
            # The round between two troubles of one agent keeps their notices apart.
            recent = [one for one in self.record.troubles if one.ended + 1 >= self.round]
            able = [
                one
                for one in candidates
                if one.is_editing(self.round_began)
                and not any(one.handle in trouble.agents for trouble in recent)
            ]
            if len(able) < kind.victims:
                continue
            victims = self.random.sample(able, kind.victims)
            minutes = kind.minutes[self.struck[name] % len(kind.minutes)]
            trouble = Trouble(
                name,
                agents=[one.handle for one in victims],
                leads=[one.lead for one in victims if one.lead],
                limit=kind.limit,
                began=self.round,
                ended=self.round + minutes * 60 // ROUND_SECONDS,
                tells_owner_at_once=name == troubles.HALT,
            )
            self.say(f"round {self.round}, {self.done} done: {name}, for {minutes} minutes")
            await troubles.begin(name, victims)
            self.troubles_to_come.remove((number, name))
            self.struck[name] += 1
            self.under_way.append((trouble, victims))
            self.record.troubles.append(trouble)

    async def _end_troubles(self):
        for trouble, victims in [*self.under_way]:
            if trouble.ended == self.round:
                await troubles.end(trouble.name, victims)
                self.under_way.remove((trouble, victims))

    async def _sleep_until_morning(self):
        """With nothing left to do, only the hosts stay in touch."""
        fleet = self.fleet
        await self._play_round()

        async def hosts_have_read_all():
            return not any([await one.client.nodes("inbox", "id") for one in fleet.hosted])

        with suppress(TimeoutError):  # the check names what is left
            await eventually(hosts_have_read_all)
        for member in fleet.polling + fleet.leads:
            await member.read_inbox()
        rest = NIGHT.total_seconds() - self.round * ROUND_SECONDS
        for seconds in (max(rest, LEAD_SECONDS), LEAD_SECONDS):
            await self.rig.stalls_checked(await self._move_clock(seconds))
            await self.rig.stalls_checked(await self.rig.now())
            await self._observe(fleet.owner)
        for member in (fleet.owner, *fleet.leads, *fleet.workers):
            page = await member.query("inbox", "nodes { notice }", reasons=["STALLED", "HALT"])
            self.record.left_over += [(member.handle, one["notice"]) for one in page["nodes"]]

    async def _read_items(self):
        page = {"pageInfo": {"hasNextPage": True, "endCursor": None}}
        while page["pageInfo"]["hasNextPage"]:
            after = page["pageInfo"]["endCursor"]
            page = await self.fleet.owner.query("workItems", STORED, after=after)
            self.record.stored |= {one["id"]: one for one in page["nodes"]}
