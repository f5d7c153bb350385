"""Tells the agent of others' leases: as each turn starts, and when it is about to meet one."""

import asyncio
from contextlib import suppress
from pathlib import Path

from acp import schema

from crewline.client.asynchronous.client import AsyncClient
from crewline.client.checkouts import checkout_at
from crewline.client.requests import Json
from crewline.client.types import LeaseConflict
from crewline.core.errors import Refusal
from crewline.host import leased_files
from crewline.presentation import work

_EDITS = ("edit", "delete", "move")


class LeaseWatch:
    def __init__(self, client: AsyncClient) -> None:
        self._leases = client.retrying_for(0).leases
        self._warned_of: set[str] = set()
        self._checking = asyncio.Lock()

    async def begin_turn(self, handle: str) -> list[Json]:
        """What others hold in this folder's scope."""
        self._warned_of.clear()
        if checkout := await asyncio.to_thread(checkout_at, Path.cwd()):
            with suppress(Refusal):
                return [
                    work.lease(one)
                    for one in await self._leases.visible(checkout.scope)
                    if one["granted"] and one["holder"]["handle"] != handle
                ]
        return []

    async def news_about(self, call: schema.ToolCallUpdate) -> list[LeaseConflict]:
        """The leases on the files that a call edits, each only once in a turn."""
        diffs = [
            one for one in call.content or () if isinstance(one, schema.FileEditToolCallContent)
        ]
        paths = [one.path for one in diffs]
        if call.kind in _EDITS:
            paths += [one.path for one in call.locations or ()]
        if not paths:
            return []
        found = []
        async with self._checking:
            scopes = await asyncio.to_thread(leased_files.by_scope, paths, Path.cwd())
            with suppress(Refusal, TimeoutError):
                async with asyncio.timeout(leased_files.CHECK_SECONDS):
                    for scope, files in scopes.items():
                        found += await self._leases.conflicts(scope, files)
            news = [one for one in found if one["lease"]["id"] not in self._warned_of]
            self._warned_of.update(one["lease"]["id"] for one in news)
            return news
