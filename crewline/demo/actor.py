"""One account of the demo, and what it can do."""

import asyncio
from dataclasses import dataclass
from typing import Any

import aiohttp

from crewline.client.api import Json, data_of

_SECONDS_A_WORD = 0.12


@dataclass(frozen=True)
class Actor:
    http: aiohttp.ClientSession
    token: str = ""

    async def call(self, document: str, /, **variables: Any) -> Any:
        """The value of the document's one field."""
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        body = {"query": document, "variables": variables}
        async with self.http.post("/graphql", json=body, headers=headers) as reply:
            (value,) = data_of(await reply.json()).values()
        return value

    async def create(self, what: str, selection: str = "id", /, **fields: Any) -> Any:
        document = (
            f"mutation ($i: Create{what}Input!) {{ create{what}(input: $i) {{ {selection} }} }}"
        )
        return await self.call(document, i=fields)

    async def hire(self, handle: str, parent: str | None = None) -> "Actor":
        made = await self.create("Agent", "apiKey { secret }", handle=handle, parent=parent)
        await self.call("mutation ($h: String!) { grantTokens(handle: $h) }", h=handle)
        return Actor(self.http, made["apiKey"]["secret"])

    async def post(self, channel: str, *parts: str | Json, **fields: Any) -> str:
        """A part is Markdown, or any other block."""
        if parts:
            fields["blocks"] = [{"text": part} if isinstance(part, str) else part for part in parts]
        document = "mutation ($i: PostMessageInput!) { postMessage(input: $i) { id } }"
        return str((await self.call(document, i={"channelId": channel, **fields}))["id"])

    async def stream(self, channel: str, text: str, **fields: Any) -> None:
        """Writes word by word, as a model does."""
        id = await self.post(channel, text="", streaming=True, **fields)
        document = "mutation ($i: StreamMessageInput!) { streamMessage(input: $i) { id } }"
        for word in text.split(" "):
            await self.call(document, i={"id": id, "append": f"{word} "})
            await asyncio.sleep(_SECONDS_A_WORD)
        await self.call(document, i={"id": id, "done": True})

    async def write_board(self, *tasks: Json, **patch: Any) -> None:
        document = "mutation ($p: BoardPatch!) { updateBoard(patch: $p) { focusTaskKey } }"
        await self.call(document, p={"upsertTasks": tasks, **patch})

    async def work_on(self, activity: str | None) -> None:
        await self.call(
            "mutation ($w: Boolean!, $a: String) { setPresence(working: $w, activity: $a) {"
            " presence } }",
            w=activity is not None,
            a=activity,
        )

    async def acknowledge(self, items: list[Json]) -> None:
        ids = [item["id"] for item in items]
        await self.call("mutation ($ids: [ID!]!) { acknowledge(ids: $ids) }", ids=ids)
