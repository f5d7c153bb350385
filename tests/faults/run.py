"""Drives a crowd on a rig, strikes while it writes, and reconciles afterwards."""

import asyncio
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from random import Random
from time import monotonic

from tests.faults.actors import STREAM_PIECES, Actor, Bystander, Doorkeeper, Subscriber, Writer
from tests.faults.crowd import gather_crowd
from tests.faults.ledger import Ledger
from tests.faults.reconcile import read_back, reconcile
from tests.faults.rig import FAULTS
from tests.support.clients import Refused

ASK_SHARE = 0.1
WRITES_A_STREAM = STREAM_PIECES + 2
WRITES_A_MEMBERSHIP_CHANGE = 10
STALL_SECONDS = 180
SETTLE_SECONDS = 60


@dataclass(frozen=True)
class Plan:
    writes: int
    faults: int
    seed: int
    teams: int = 10
    stream_share: float = 0.1  # of what agents post


class Run:
    def __init__(self, rig, plan, say=lambda _: None):
        self.rig = rig
        self.plan = plan
        self.say = say
        self.ledger = Ledger()
        self.faults = Counter()
        self.allowed = self.begun = self.ended = 0  # writes
        self.more_allowed = asyncio.Event()

    def actor(self, kind, name):
        return kind(self.rig, self.ledger, Random(f"{self.plan.seed} {kind.__name__} {name}"))

    async def __call__(self):
        """The findings: for each promise, the cases that broke it."""
        server, prefix = self.rig.serving[0], f"s{self.plan.seed}-"
        self.crowd = crowd = await gather_crowd(server, self.plan.teams, prefix, self.ledger)
        bystander = await server.user(f"{prefix}bystander")
        aside = await bystander.channel(f"{prefix}aside")
        start = await server.admin.query("eventCursor")
        async with asyncio.TaskGroup() as background:
            subscribers = [
                background.create_task(self.actor(Subscriber, one.handle).follow(one, start))
                for one in crowd.everybody
            ]
            posting = self.actor(Bystander, "").keep_posting(bystander, aside)
            watching = background.create_task(posting)
            began = monotonic()
            async with asyncio.TaskGroup() as work:
                for writer in crowd.writers:
                    work.create_task(self._write(writer))
                work.create_task(self._churn())
                work.create_task(self._strike())
            self.seconds = monotonic() - began
            await self._settle()
            for task in (*subscribers, watching):
                task.cancel()
        return reconcile(self.ledger, await read_back(self.actor(Actor, "reader"), crowd))

    async def _write(self, me):
        writer = self.actor(Writer, me.handle)
        choices = Random(f"{self.plan.seed} {me.handle}")
        rooms = [room for room in self.crowd.rooms if me in room.writers]
        while self.begun < self.plan.writes:
            if self.begun >= self.allowed:
                await self.more_allowed.wait()
                continue
            room, text = choices.choice(rooms), f"Write {self.begun} by {me.handle}"
            asks = choices.random() < ASK_SHARE and self.begun + 2 <= self.allowed
            streams = choices.random() < self.plan.stream_share and me in self.crowd.agents
            streams = streams and not asks and self.begun + WRITES_A_STREAM <= self.allowed
            writes = WRITES_A_STREAM if streams else 1 + asks
            self.begun += writes
            try:
                if asks:
                    answerer = choices.choice([other for other in room.writers if other is not me])
                    await writer.ask_and_be_answered(me, answerer, room, text)
                elif streams:
                    await writer.stream(me, room, text)
                else:
                    await writer.post(me, room, text)
            except* Refused as refusals:
                self.ledger.surprises.append(f"{text} gave {refusals.exceptions[0]}")
            self.ended += writes

    async def _churn(self):
        """Each round lets a few visitors in or out, so that each comes and goes many times."""
        choices = Random(f"{self.plan.seed} churn")
        pairs = [(room, visitor) for room in self.crowd.rooms for visitor in room.visitors]
        at_once = self.plan.teams
        for due in range(0, self.plan.writes, at_once * WRITES_A_MEMBERSHIP_CHANGE):
            await self._written(due)
            async with asyncio.TaskGroup() as changes:
                for room, visitor in choices.sample(pairs, at_once):
                    keeper = self.actor(Doorkeeper, f"{visitor.handle} {due}")
                    changes.create_task(keeper.toggle(room, visitor))

    async def _strike(self):
        """Writes are let out a stretch at a time, so that every fault hits writers at work."""
        plan, choices = self.plan, Random(f"{self.plan.seed} faults")
        kinds = cycle(choices.sample(FAULTS, len(FAULTS)))
        while (struck := self.faults.total()) < plan.faults:
            faults = [next(kinds)]
            # Once each kind has come alone, some come with a fault of another process.
            if len(FAULTS) <= struck <= plan.faults - 2 and choices.random() < 0.3:
                target = faults[0].split()[-1]
                faults.append(choices.choice([kind for kind in FAULTS if target not in kind]))
            start, end = self.allowed, plan.writes * (struck + len(faults)) // plan.faults
            self._allow(end)
            await self._written(start + (end - start) * choices.uniform(0.1, 0.5))
            self.say(f"{self.ledger.writes:>9,} writes: {' and '.join(faults)}")
            async with asyncio.TaskGroup() as posts:
                await self.rig.suffer(faults, choices, partial(self._post_everywhere, posts))
            self.faults.update(faults)
        self._allow(plan.writes)

    def _post_everywhere(self, posts, server):
        """Most writers soon hang on a frozen server, so these are what meets its locks."""
        for room in self.crowd.rooms:
            text = f"During fault {self.faults.total()} in {room.id}"
            writer = self.actor(Writer, text)
            writer.first_choice = server
            posts.create_task(writer.post(room.host, room, text))

    def _allow(self, writes):
        self.allowed = writes
        self.more_allowed.set()
        self.more_allowed.clear()

    async def _written(self, writes):
        async with asyncio.timeout(STALL_SECONDS + writes / 10):
            while self.ended < writes:
                await asyncio.sleep(0.005)

    async def _settle(self):
        """Ends each channel with a post, and waits until the open subscriptions bring it."""
        # Whatever is wrongly sent of the first round arrives before the second does.
        for room in self.crowd.rooms:
            await self.actor(Writer, room.id).post(room.host, room, f"Closing {room.id}")
        awaited, earlier = set(), {who: len(got) for who, got in self.ledger.deliveries.items()}
        for room in self.crowd.rooms:
            last, _ = await self.actor(Writer, room.id).post(room.host, room, f"End of {room.id}")
            inside = {
                handle
                for (handle, channel), visits in self.ledger.visits.items()
                if channel == room.id and visits and visits[-1].is_open
            }
            awaited |= {(handle, last.id) for handle in self.ledger.members[room.id] | inside}
        with suppress(TimeoutError):  # the reconciliation names what is missing
            async with asyncio.timeout(SETTLE_SECONDS):
                while awaited:
                    await asyncio.sleep(0.05)
                    for handle, deliveries in self.ledger.deliveries.items():
                        latest = deliveries[earlier.get(handle, 0) :]
                        awaited -= {(handle, delivery.subject) for delivery in latest}
