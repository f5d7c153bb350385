"""A small schema with every kind of field, type and fault that the door has to handle."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from enum import StrEnum
from typing import Annotated, Any

import strawberry
from strawberry.extensions import FieldExtension

from crewline.core.errors import denied, unauthenticated


@dataclass
class World:
    """What tests and resolvers share."""

    callers: dict = field(default_factory=lambda: {"ana-key": "ana", "bo-key": "bo"})
    outage: Exception | None = None
    calls: list = field(default_factory=list)
    feeds: list = field(default_factory=list)
    gate: asyncio.Event = field(default_factory=asyncio.Event)

    def publish(self, event):
        for feed in self.feeds:
            feed.put_nowait(event)


@dataclass
class Context:
    world: World = field(default_factory=World)
    caller: str | None = None
    faults: bool = False  # whether rows hold values that do not fit their fields
    delays: bool = True  # whether resolvers answer later

    identity = property(lambda self: self.caller)

    def for_all_subscribers(self):
        return self

    async def audience_of(self, event):
        return {"everyone"}

    def is_in(self, audience):
        return "everyone" in audience


def later(info, value):
    """As a loader answers: by a future, on the next turn of the loop."""
    if not info.context.delays:
        return value
    future = asyncio.get_running_loop().create_future()
    settle = future.set_exception if isinstance(value, Exception) else future.set_result
    asyncio.get_running_loop().call_soon(lambda: future.cancelled() or settle(value))
    return future


async def slowly(turns, value):
    for _ in range(turns):
        await asyncio.sleep(0)
    if isinstance(value, Exception):
        raise value
    return value


@strawberry.enum
class Mood(StrEnum):
    CALM = "calm"
    BUSY = "busy"


@dataclass(slots=True)
class Row:
    """Stands in for every object type. Its values follow from its number."""

    id: int
    faults: bool = False
    renderings: dict = field(default_factory=dict)

    def pick(self, salt, good, *bad):
        index = (self.id * 7 + salt) % 11
        return bad[index] if self.faults and index < len(bad) else good

    def other(self, salt):
        return Row((self.id * 5 + salt) % 97, self.faults)

    @property
    def name(self):
        return self.pick(1, f'né "{self.id}"', None, 7, [])

    @property
    def note(self):
        if self.pick(2, False, True):
            raise ValueError("a secret")
        return None if self.id % 2 else "noted"

    count = property(lambda self: self.pick(3, self.id, 2**40, "x", True))
    ratio = property(lambda self: self.pick(4, self.id / 4, float("nan"), 3))
    done = property(lambda self: self.pick(5, self.id % 3 == 0, 1, denied("Not this.")))
    mood = property(lambda self: self.pick(6, [*Mood][self.id % 2], "calm", "odd"))
    tags = property(lambda self: self.pick(7, ["a", "b"], ("t",), ["a", None], "ab"))
    grid = property(lambda self: self.pick(8, [[1, None], None], [[1, "x"], 4]))
    twin = property(lambda self: self.pick(9, self.other(1), None))
    friend = property(lambda self: None if self.id % 4 == 0 else self.other(2))
    parts = property(lambda self: [self.other(3), self.pick(10, self.other(4), None)])
    loose_parts = parts
    things = parts
    named = twin

    @property
    def at(self):
        zone = timezone(timedelta(minutes=330)) if self.id % 3 else UTC
        return datetime(2030, 1, 2, 3, 4, 5, self.id % 2 * 1500, zone)


@strawberry.input(one_of=True)
class Choice:
    word: strawberry.Maybe[str]
    number: strawberry.Maybe[int]


@strawberry.input
class Filter:
    text: str
    top_n: int = 3
    mood: Mood = Mood.CALM
    ids: list[strawberry.ID] = strawberry.field(default_factory=list)
    since: datetime | None = None
    bare: str | None
    choice: Choice | None = None
    any_of: list["Filter"] | None = None


class Shouted(FieldExtension):
    def resolve(self, next_, source, info, **arguments):
        return next_(source, info, **arguments).upper()


@strawberry.interface
class Named:
    id: strawberry.ID
    name: str


@strawberry.type
class Gadget(Named):
    count: int | None
    friend: "Item | None"

    @classmethod
    def is_type_of(cls, row, info):
        return row.id % 3 == 1


@strawberry.type
class Widget(Named):
    note: str | None
    twin: "Item"

    @classmethod
    def is_type_of(cls, row, info):
        return row.id % 3 != 1 and not (row.faults and row.id % 13 == 0)

    @strawberry.field
    def viewer(self, info: strawberry.Info) -> str | None:
        return info.context.caller

    @strawberry.field(graphql_type=str, metadata={"shared": True})
    def loaded(self, info: strawberry.Info, suffix: str = "") -> Any:
        info.context.world.calls.append("loaded")
        return later(info, info.context.world.outage or f"row {self.id}{suffix}")


Thing = Annotated[Gadget | Widget, strawberry.union("Thing")]


@strawberry.type
class Item:
    id: strawberry.ID
    name: str
    note: str | None
    count: int | None
    ratio: float | None
    done: bool
    mood: Mood | None
    at: datetime
    tags: list[str] | None
    grid: list[list[int | None] | None]
    twin: "Item"
    friend: "Item | None"
    parts: list["Item"] = strawberry.field(metadata={"size": 2})
    loose_parts: list["Item | None"] | None
    things: list[Thing | None]
    named: Named | None

    @strawberry.field(graphql_type="Item | None")
    def loaded(root, info: strawberry.Info) -> Any:
        return later(info, root.pick(0, root.other(5), denied("Not that."), KeyError("a secret")))

    @strawberry.field(graphql_type="Item")
    def awaited(self, info: strawberry.Info) -> Any:
        value = self.pick(3, self.other(6), None, denied("No."))
        return slowly(self.id % 3, value) if info.context.delays else value

    @strawberry.field(graphql_type="list[Item | None]")
    def each_loaded(self, info: strawberry.Info) -> Any:
        return [later(info, self.pick(n, self.other(n), denied("No."))) for n in (7, 8)]

    @strawberry.field(graphql_type=Gadget | None)
    def gadget(self) -> Any:
        return self if self.faults or self.id % 3 == 1 else None

    @strawberry.field
    def echo(self, where: Filter | None = None, size: int = 2, mood: Mood | None = None) -> str:
        return repr((where, size, mood))

    @strawberry.field(extensions=[Shouted()])
    def shout(self, word: str = "hey") -> str:
        return word

    @strawberry.field(metadata={"cost": 1000})
    def dear(self) -> int:
        return 1

    @strawberry.field(graphql_type="Page")
    def page(self, first: int = 2, last: int | None = None) -> Any:
        return Page(nodes=[self.other(n) for n in range(min(last or first, 200))])


@strawberry.type
class Page:
    nodes: list[Item]


async def held(info, name):
    """Notes how a resolver that waits at the gate starts and ends."""
    world = info.context.world
    world.calls.append(f"{name} started")
    try:
        await world.gate.wait()
    except asyncio.CancelledError:
        world.calls.append(f"{name} cancelled")
        raise
    world.calls.append(f"{name} finished")
    return True


@strawberry.type
class Query:
    @strawberry.field(graphql_type=Item | None)
    def item(self, info: strawberry.Info, size: int = 1) -> Any:
        info.context.world.calls.append("item")
        return Row(size, info.context.faults)

    @strawberry.field(graphql_type=list[Item])
    def items(self, info: strawberry.Info, size: int = 3) -> Any:
        return [Row(n, info.context.faults) for n in range(size)]

    @strawberry.field
    def viewer(self, info: strawberry.Info) -> str:
        if info.context.caller is None:
            raise unauthenticated()
        return info.context.caller

    @strawberry.field
    def broken(self, text: str = "") -> str | None:
        raise RuntimeError(f"could not store {text}")

    @strawberry.field
    async def waited(self, info: strawberry.Info, wait_seconds: int = 0) -> bool:
        return await held(info, "wait")


@strawberry.type
class Mutation:
    @strawberry.mutation(graphql_type=Item)
    def change(self, info: strawberry.Info, size: int = 1) -> Any:
        info.context.world.calls.append(f"change {size}")
        return later(info, Row(size, info.context.faults))

    @strawberry.mutation
    async def slow_change(self, info: strawberry.Info, wait_seconds: int = 0) -> bool:
        return await held(info, "change")


@strawberry.type
class Subscription:
    @strawberry.subscription(graphql_type=Named)
    async def events(self, info: strawberry.Info, after: str = "") -> AsyncGenerator[Any, None]:
        """Yields what is published. An exception is raised, and None ends it."""
        if info.context.caller is None:
            raise unauthenticated()
        feed = asyncio.Queue()
        info.context.world.feeds.append(feed)
        try:
            while event := await feed.get():
                if isinstance(event, Exception):
                    raise event
                yield event
        finally:
            info.context.world.feeds.remove(feed)


schema = strawberry.Schema(Query, Mutation, Subscription)
