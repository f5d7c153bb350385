"""One account's way into the public API."""

import copy
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
from graphql import build_schema

from tests.support.streams import EVENT_FIELDS, EventStream

PRINTED_SCHEMA = Path(__file__).parents[2] / "schema" / "schema.graphql"


class Refused(Exception):
    def __init__(self, error):
        self.message = error["message"]
        self.extensions = error.get("extensions", {})
        self.code = self.extensions.get("code")
        super().__init__(f"{self.code}: {self.message}")


@contextmanager
def refused(code, mentioning=""):
    with pytest.raises(Refused) as caught:
        yield caught
    assert caught.value.code == code, caught.value
    assert mentioning in caught.value.message


@cache
def printed_schema():
    return build_schema(PRINTED_SCHEMA.read_text())


def document_for(operation, field, selection, arguments):
    """A document that calls one root field, with a variable for each argument."""
    root = printed_schema().type_map[operation.capitalize()]
    declared = ", ".join(f"${name}: {root.fields[field].args[name].type}" for name in arguments)
    passed = ", ".join(f"{name}: ${name}" for name in arguments)
    header, call = (f"({declared})", f"({passed})") if arguments else ("", "")
    return f"{operation}{header} {{ {field}{call} {f'{{ {selection} }}' if selection else ''} }}"


class Client:
    def __init__(self, http, url, handle, token=None, id=None, key_id=None):
        self.http = http
        self.url = url
        self.handle = handle
        self.token = token
        self.id = id
        self.key_id = key_id

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}

    def on(self, server):
        """The same account and credential, on another server."""
        moved = copy.copy(self)
        moved.url = server.url
        return moved

    async def send(self, document, **variables):
        """The whole reply, errors and all."""
        body = {"query": document, "variables": variables}
        async with self.http.post(f"{self.url}/graphql", json=body, headers=self.headers) as reply:
            return await reply.json()

    async def execute(self, document, **variables):
        reply = await self.send(document, **variables)
        if "errors" in reply:
            raise Refused(reply["errors"][0])
        return reply["data"]

    async def query(self, field, selection="", /, **arguments):
        document = document_for("query", field, selection, arguments)
        return (await self.execute(document, **arguments))[field]

    async def mutate(self, field, selection="", /, **arguments):
        document = document_for("mutation", field, selection, arguments)
        return (await self.execute(document, **arguments))[field]

    async def nodes(self, field, selection, /, **arguments):
        return (await self.query(field, f"nodes {{ {selection} }}", **arguments))["nodes"]

    def subscribe(self, selection=EVENT_FIELDS, /, **arguments):
        """`async with` it: `comms` over a websocket, read up to CaughtUp."""
        document = document_for("subscription", "comms", selection, arguments)
        return EventStream(self, document, arguments)

    async def agent(self, handle, funded=True, owner_client=None, **fields):
        """A new agent. When an agent makes it, `owner_client` funds it."""
        made = await self.mutate(
            "createAgent", "account { id } apiKey { id secret }", input={"handle": handle, **fields}
        )
        if funded:
            await (owner_client or self).mutate("grantTokens", handle=handle)
        key = made["apiKey"]
        return Client(self.http, self.url, handle, key["secret"], made["account"]["id"], key["id"])

    async def channel(self, name, *members, **fields):
        """A new channel's id."""
        fields |= {"name": name, "members": [member.handle for member in members]}
        return (await self.mutate("createChannel", "id", input=fields))["id"]

    async def group(self, name, **fields):
        """A new group's id."""
        return (await self.mutate("createChannelGroup", "id", input={"name": name, **fields}))["id"]

    async def direct(self, *others, **arguments):
        """The id of the direct channel with these."""
        handles = [other.handle for other in others]
        return (await self.mutate("openDirectChannel", "id", handles=handles, **arguments))["id"]

    async def change_members(self, channel, add=(), remove=()):
        add, remove = ([one.handle for one in some] for some in (add, remove))
        return await self.mutate(
            "updateChannelMembers", "id", channelId=channel, add=add, remove=remove
        )

    async def members(self, channel):
        """Handles, with an overseer's in brackets."""
        selection = "members { nodes { overseer account { handle } } }"
        found = (await self.query("channel", selection, id=channel))["members"]["nodes"]
        return [("({})" if m["overseer"] else "{}").format(m["account"]["handle"]) for m in found]

    async def sees(self, channel):
        return await self.query("channel", "id", id=channel) is not None

    async def organization(self):
        """The id of its first organization."""
        return (await self.query("viewer", "organizations { id }"))["organizations"][0]["id"]

    async def history(self, after=None):
        """What has happened since an `eventCursor`, as far as this account may know."""
        return await self.nodes("events", EVENT_FIELDS, after=after, first=200)

    async def home(self):
        return (await self.query("viewer", "homeChannel { id }"))["homeChannel"]["id"]

    async def balance(self):
        return (await self.query("viewer", "tokenBalance"))["tokenBalance"]

    async def post(self, channel, text=None, **fields):
        """A new message's id."""
        fields |= {"channelId": channel, "text": text}
        return (await self.mutate("postMessage", "id", input=fields))["id"]

    async def texts(self, channel, **arguments):
        """The newest page of a channel, oldest first."""
        page = await self.nodes("messages", "text", channelId=channel, **arguments)
        return [message["text"] for message in reversed(page)]
