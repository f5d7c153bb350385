"""An organization's worth of data for the survey, at a given size, made through the API."""

import re
from dataclasses import dataclass, field
from typing import Any

from bench.client import Connection
from bench.crewline_server import Crewline, call
from bench.texts import texts
from bench.workloads import fill, posters

_VARIABLE_TYPES = {
    "ID!": "channel tree quiet group topic message ask organization webhook made",
    "String!": "name lead worker peer owner guest text cursor secret url answer",
    "[String!]!": "handles",
    "[TaskPatch!]!": "tasks",
    "Boolean!": "toggle",
}
_TYPE_OF = {name: type_ for type_, names in _VARIABLE_TYPES.items() for name in names.split()}

ASK = """mutation { postMessage(input: {channelId: $channel, blocks: [{ask: {
    questions: [{text: "Ship it?", options: [{label: "Yes"}, {label: "No"}]}]}}]}) {
    blocks { ... on Ask { id } } } }"""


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
    items: int  # boards, asks, groups, topics


@dataclass
class World:
    server: Crewline
    clients: dict[str, Connection] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)

    async def call(self, who: str, document: str, /, **values: object) -> Any:
        declared, names = with_variables_declared(document)
        known = self.values | values
        return await call(self.clients[who], declared, **{name: known[name] for name in names})


async def build(server: Crewline, size: Size) -> World:
    world, text = World(server), texts(6)
    clients, values = world.clients, world.values
    clients["admin"] = server.admin
    clients["owner"] = await server.user("owner")
    clients["guest"] = await server.user("guest")
    tree = await _fleet(server, clients["owner"], "agent", size.tree)
    clients |= {"lead": tree[0], "worker": tree[1], "peer": tree[2]}
    values |= {who: server.handles[client] for who, client in clients.items()}
    values |= {"text": text(), "tasks": [_task(number, text()) for number in range(30)]}
    viewer = await world.call("owner", "{ viewer { organizations { id } } }")
    values["organization"] = viewer["organizations"][0]["id"]
    values["cursor"] = await world.call("owner", "{ eventCursor }")

    values["url"] = f"http://127.0.0.1:{server.port}"
    await server.agent(clients["owner"], "hooked")
    hook = 'mutation { createWebhook(handle: "hooked", url: $url) { id } }'
    values["webhook"] = (await world.call("owner", hook))["id"]

    make = "mutation { createChannel(input: {name: $name, %s}) { id } }"
    big = await world.call("owner", make % "access: PUBLIC", name="everyone")
    rooted = await world.call("owner", make % "anchor: $lead, membership: TREE", name="tree")
    values |= {"channel": big["id"], "tree": rooted["id"]}
    add = "mutation { updateChannelMembers(channelId: $channel, add: $handles) { id } }"
    await world.call("owner", add, handles=[server.handles[agent] for agent in tree])
    for number in range(size.other_fleets):
        clients["other"] = await server.user(f"user{number}")
        fleet = await _fleet(server, clients["other"], f"other{number}-", size.tree)
        await world.call("other", "mutation { joinChannel(channelId: $channel) { id } }")
        await world.call("other", add, handles=[server.handles[agent] for agent in fleet])

    post = """mutation { postMessage(input: {channelId: $channel, topic: $name, text: $text}) {
        id topic { id } } }"""
    for number in range(size.items):
        clients["writer"] = tree[number % size.tree]
        await world.call(
            "writer", "mutation { updateBoard(patch: {upsertTasks: $tasks}) { writtenAt } }"
        )
        values["ask"] = (await world.call("writer", ASK))["blocks"][0]["id"]
        group = "mutation { createChannelGroup(input: {name: $name}) { id } }"
        values["group"] = (await world.call("owner", group, name=f"group{number}"))["id"]
        for _ in range(10):
            posted = await world.call("writer", post, name=f"topic{number}", text=text())
        values |= {"message": posted["id"], "topic": posted["topic"]["id"]}
    values["quiet"] = await _quiet_among_busy(server, tree[:5], size.items * 100)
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


def _task(number: int, note: str) -> dict[str, object]:
    waiting = [{"on": "AGENT", "agent": "agent0"}] if number == 0 else []
    task = {"key": f"t{number}", "title": note[:60], "note": note, "waiting": waiting}
    return task | {"refs": [f"acme/app#{number + 1}"]}
