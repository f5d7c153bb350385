"""An organization's worth of data for the survey, at a given size, made through the API."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench import operations
from bench.cases import NEW_WORK
from bench.client import Connection
from bench.crewline_server import Crewline, call
from bench.texts import texts
from bench.workloads import fill, posters
from crewline import AsyncClient
from crewline.client.requests import Json, Request
from crewline.client.types import CreateChannelInput, TaskPatch, WaitingInput

_VARIABLE_TYPES = {
    "ID!": "channel tree quiet group topic message ask organization webhook made",
    "String!": "name other lead worker peer owner guest text cursor secret url answer",
    "[String!]!": "handles",
    "[TaskPatch!]!": "tasks",
    "Boolean!": "toggle",
}
_TYPE_OF = {name: type_ for type_, names in _VARIABLE_TYPES.items() for name in names.split()}


def with_variables_declared(document: str) -> tuple[str, set[str]]:
    """So that a document can name any of a world's values without declaring it."""
    names = set(re.findall(r"\$(\w+)", document))
    declared = ", ".join(f"${name}: {_TYPE_OF[name]}" for name in sorted(names))
    kind, body = document.split("{", 1)
    return (f"{kind.strip() or 'query'}({declared}) {{{body}" if names else document), names


@dataclass
class Size:
    name: str
    tree: int  # agents of the measured user
    other_fleets: int  # each as large, and all in the one big channel
    items: int  # boards, asks, work items, groups, topics
    attachment_mib: int


@dataclass
class World:
    server: Crewline
    clients: dict[str, Connection] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)

    async def call(self, who: str, document: str, /, **values: object) -> Any:
        """The value of the document's first root field."""
        declared, names = with_variables_declared(document)
        known = self.values | values
        request = Request[Json](declared, {name: known[name] for name in names})
        return next(iter((await call(self.clients[who], request)).values()))


async def build(server: Crewline, size: Size, folder: Path) -> World:
    world, text = World(server), texts(6)
    clients, values = world.clients, world.values
    clients["admin"] = server.admin
    clients["owner"] = await server.user("owner")
    clients["guest"] = await server.user("guest")
    tree = await _fleet(server, clients["owner"], "agent", size.tree)
    clients |= {"lead": tree[0], "worker": tree[1], "peer": tree[2]}
    values |= {who: server.handles[client] for who, client in clients.items()}
    values |= {"text": text(), "tasks": [_task(number, text()) for number in range(30)]}
    owner = clients["owner"]
    bearings = await call(owner, operations.bearings())
    values["organization"] = bearings["viewer"]["organizations"][0]["id"]
    values["cursor"] = bearings["eventCursor"]

    values["url"] = f"http://127.0.0.1:{server.port}"
    await server.agent(owner, "hooked")
    hook = await call(owner, operations.create_webhook(handle="hooked", url=values["url"]))
    values["webhook"] = hook["createWebhook"]["id"]

    async def make(channel: CreateChannelInput) -> str:
        return (await call(owner, operations.create_channel(input=channel)))["createChannel"]["id"]

    async def bring(user: Connection, agents: list[Connection]) -> None:
        handles = [server.handles[agent] for agent in agents]
        await call(user, operations.add_members(channel=big, handles=handles))

    big = values["channel"] = await make({"name": "everyone", "access": "PUBLIC"})
    values["tree"] = await make({"name": "tree", "anchor": values["lead"], "membership": "TREE"})
    await bring(owner, tree)
    for number in range(size.other_fleets):
        other = await server.user(f"user{number}")
        fleet = await _fleet(server, other, f"other{number}-", size.tree)
        await call(other, operations.join(channel=big))
        await bring(other, fleet)

    for number in range(size.items):
        writer = tree[number % size.tree]
        await call(writer, operations.write_tasks(tasks=values["tasks"]))
        [ask] = (await call(writer, operations.ask_yes_or_no(channel=big)))["postMessage"]["blocks"]
        assert ask["__typename"] == "Ask"
        await world.call("owner", f"mutation {{ {NEW_WORK} }}", name=f"item{number}")
        group = await call(owner, operations.create_group(name=f"group{number}"))
        values |= {"ask": ask["id"], "group": group["createChannelGroup"]["id"]}
        for _ in range(10):
            post = operations.post_in_topic(channel=big, topic=f"topic{number}", text=text())
            posted = (await call(writer, post))["postMessage"]
        values |= {"message": posted["id"], "topic": posted["topic"]["id"]}
    values["quiet"] = await _quiet_among_busy(server, tree[:5], size.items * 100)
    values["log"] = log = folder / "build.log"
    log.write_text("".join(f"{text()}\n" for _ in range(6_000))[: 2**20] * size.attachment_mib)
    async with AsyncClient(values["url"], clients["worker"].token) as worker:
        values["logged"] = (await worker.send("The log", files={log.name: log})).id
    await server.settle()
    return world


async def _quiet_among_busy(server: Crewline, agents: list[Connection], messages: int) -> str:
    """A channel of 200 messages, after which so many more go into others."""
    quiet, *busy = [await server.channel(agents) for _ in range(len(agents) + 1)]
    await fill(posters(server, agents, [quiet], seed=8), 200)
    await fill(posters(server, agents, busy, seed=9), messages)
    return quiet


async def _fleet(server: Crewline, owner: Connection, prefix: str, count: int) -> list[Connection]:
    """Four agents under each."""
    return [
        await server.agent(owner, f"{prefix}{n}", f"{prefix}{(n - 1) // 4}" if n else None)
        for n in range(count)
    ]


def _task(number: int, note: str) -> TaskPatch:
    waiting: list[WaitingInput] = [{"on": "AGENT", "agent": "agent0"}] if number == 0 else []
    refs = [f"acme/app#{number + 1}"]
    return {"key": f"t{number}", "title": note[:60], "note": note, "waiting": waiting, "refs": refs}
