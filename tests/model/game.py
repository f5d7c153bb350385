"""Plays random operations on a server and on the model, and compares the two after each."""

import asyncio
import copy
import json
from contextlib import AsyncExitStack, suppress

from tests.model import account_steps, channel_steps, mending_steps  # noqa: F401 (they register)
from tests.model.follower import EVENT, UNTIMED, Follower
from tests.model.reads import check_downloads, check_lists, check_lookups, same
from tests.model.steps import DENIED, OPERATIONS, UPLOAD, NothingToPick, Step
from tests.model.topic_steps import check_unread
from tests.model.work_steps import adopt_lines, check_work
from tests.model.world import Account, World
from tests.support.clients import Refused, document_for, refused
from tests.support.files import upload
from tests.support.streams import StreamEnded
from tests.support.waiting import PATIENCE

FULL_BALANCE, PRICE = 10_000_000_000, 1_000
MOST_DRAWS = 10_000
# Default channels show agents to other owners, who can then invite them.
OPENING = [account_steps.create_agent] * 6 + [channel_steps.open_default_channel] * 4


class Player:
    """One account, with a follower that hears each step and one that catches up now and then."""

    def __init__(self, client):
        self.client = client
        self.balance = FULL_BALANCE
        self.prompt = self.late = self.live = None
        self.sockets = AsyncExitStack()

    async def hear(self, world, head):
        if not world.can_read(self.client.handle):
            await self.sockets.aclose()
            self.live = None
            return
        self.prompt = self.prompt or await Follower(self.client).start()
        self.late = self.late or await Follower(self.client).start()
        events = [e for e in await self.prompt.unread_events() if e["__typename"] not in UNTIMED]
        if self.live:
            for event in events:
                live = await asyncio.wait_for(self.live.get(), PATIENCE)
                same(live, event, f"{self.client.handle}'s live event")
            assert self.live.empty(), f"{self.client.handle} also got {self.live.get_nowait()}"
        else:
            await self._open_socket()
        await self.prompt.apply(world, events)
        self.prompt.check(world)
        # Like the socket, it has now passed what it could not see.
        self.prompt.cursor = head

    async def catch_up(self, world):
        await self.late.apply(world, await self.late.replayed_events())
        self.late.check(world)

    async def _open_socket(self):
        stream = await self.sockets.enter_async_context(self.client.subscribe(EVENT))
        self.live = asyncio.Queue()
        self.sockets.callback(asyncio.create_task(_pump(stream, self.live)).cancel)


async def _pump(stream, queue):
    """Always reads, since a socket that answers no ping is closed."""
    with suppress(StreamEnded):
        while True:
            with suppress(TimeoutError):
                if (event := await stream.next())["__typename"] not in UNTIMED:
                    queue.put_nowait(event)


async def _send(client, field, selection, arguments):
    """The reply, in GraphQL's form also for an upload."""
    if field != UPLOAD:
        return await client.send(document_for("mutation", field, selection, arguments), **arguments)
    try:
        return {"data": {field: await upload(client, **arguments)}}
    except Refused as refusal:
        return {"errors": [{"extensions": {"code": refusal.code}}]}


class Game:
    def __init__(self, server, random, note=print):
        self.server = server
        self.random = random
        self.note = note
        self.world = World()
        self.players = {}
        self.steps = 0

    async def __aenter__(self):
        """Two organizations, which share `admin` and `bo`."""
        admin, world = self.server.admin, self.world
        [first] = (await admin.query("viewer", "organizations { id }"))["organizations"]
        second = await admin.mutate("createOrganization", "id", name="Second")
        first, second = first["id"], second["id"]
        world.roles = {
            first: {"admin": "ADMIN", "ana": "ADMIN", "bo": "MEMBER"},
            second: {"admin": "ADMIN", "bo": "MEMBER", "cy": "ADMIN"},
        }
        for handle, org in [("ana", first), ("bo", first), ("cy", second)]:
            role = world.roles[org][handle]
            user = await self.server.user(handle, organizationId=org, role=role)
            self.players[handle] = Player(user)
        await admin.mutate("addOrganizationMember", "id", organizationId=second, handle="bo")
        key = await admin.mutate("createApiKey", "secret", handle="admin")
        self.players["admin"] = Player(self.server.client(key["secret"], "admin"))
        world.accounts = {handle: Account(handle) for handle in self.players}
        return self

    async def __aexit__(self, *_):
        for player in self.players.values():
            await player.sockets.aclose()

    async def play(self, steps):
        await self._hear()
        while self.steps < steps:
            choices = OPENING[self.steps : self.steps + 1] or OPERATIONS
            drawn = self._draw(self.random.choice(choices))
            if drawn and await self._step(*drawn):
                await self._hear()
                await self._read(self.random.choice(list(self.players)))
        for handle in self.players:
            await self._read(handle)

    async def force(self, me, operation, **wanted):
        """Plays the first draw with these arguments, and has everybody read. True if accepted."""
        for _ in range(MOST_DRAWS):
            step = Step(self.world, me, self.random, self.steps)
            running = operation(step)
            with suppress(NothingToPick):
                call = next(running)
                arguments = call[2].get("input", call[2])
                if all(arguments.get(name) == value for name, value in wanted.items()):
                    break
        else:
            raise AssertionError(f"{me} never drew {wanted}")
        accepted = await self._step(step, running, call)
        await self._hear()
        for handle in self.players:
            await self._read(handle)
        return accepted

    async def _hear(self):
        head = await self.server.admin.query("eventCursor")
        for player in self.players.values():
            await player.hear(self.world, head)

    async def _read(self, who):
        player = self.players[who]
        if bar := self._bar(who):
            with refused(bar):
                await player.client.nodes("channels", "id")
        else:
            await check_lists(self.world, player.client)
            await check_unread(self.world, player.client)
            await check_work(self.world, player.client)
            await check_downloads(self.world, player.client)
            await check_lookups(self.world, player.client, self.random)
            await player.catch_up(self.world)

    def _bar(self, who):
        if self.world.accounts[who].retired:
            return "UNAUTHENTICATED"
        return DENIED if self.world.is_paused(who) else None

    def _draw(self, operation):
        """A step that should be accepted, or one time in four any step."""
        world, random = self.world, self.random
        any_will_do = random.random() < 0.25
        accounts = [a for a in world.accounts if world.can_read(a) or random.random() < 0.1]
        for me in random.sample(accounts, len(accounts)):
            step = Step(world, me, random, self.steps)
            running = operation(step)
            with suppress(NothingToPick):
                call = next(running)
                if any_will_do or not (step.refusals or self._bar(me)):
                    return step, running, call
        return None

    async def _step(self, step, running, call):
        """Whether the call was accepted."""
        world, me, (field, _, arguments) = self.world, step.me, call
        self.steps += 1
        player = self.players[me]
        reply = await _send(player.client, *call)
        what = f"{me}: {field}({arguments}) gave {reply}"
        self.note(what)

        code = reply["errors"][0]["extensions"]["code"] if "errors" in reply else None
        expected = {self._bar(me)} if self._bar(me) else step.refusals or {None}
        assert code in expected, f"{what}, but the model expects one of {expected}"
        if code:
            await self._compare_with_missing(step, call, reply)
        else:
            result = reply["data"][field]
            if field == "createAgent":
                result = await self._welcome(arguments["input"]["handle"], result, me)
            if field == "updateAccount":
                self._rename(arguments["handle"], arguments["newHandle"])
            before = copy.deepcopy(world)
            with suppress(StopIteration):
                running.send(result)
            world.settle_desertions(before)
            world.cancel_abandoned_asks(me)
            world.free_abandoned_work()
            await adopt_lines(world, self.players)
            player.balance -= PRICE * (world != before and not step.free)
        if step.by_agent and not world.accounts[me].retired:
            same(await player.client.balance(), player.balance, f"the balance after {what}")
        return not code

    async def _compare_with_missing(self, step, call, reply):
        """With a missing target in place of one hidden target, only the name may differ."""
        field, selection, arguments = call
        for hidden, missing in step.hidden.items():
            if json.dumps(arguments).count(f'"{hidden}"') == 1:
                swapped = json.loads(json.dumps(arguments).replace(f'"{hidden}"', f'"{missing}"'))
                twin = await _send(self.players[step.me].client, field, selection, swapped)
                twin = json.loads(json.dumps(twin).replace(missing, hidden))
                assert reply == twin, f"Hidden {hidden} gave {reply}, and a missing one {twin}"

    def _rename(self, old, new):
        self.players[new] = self.players.pop(old)
        self.players[new].client.handle = new

    async def _welcome(self, handle, made, creator):
        owner = self.players[self.world.user_of(creator)].client
        await owner.mutate("grantTokens", handle=handle)
        self.players[handle] = Player(self.server.client(made["apiKey"]["secret"], handle))
        [home] = await owner.nodes("channels", "id", name=handle)
        return {"home": home["id"]}
