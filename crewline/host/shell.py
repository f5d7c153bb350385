"""The handler of `crewline listen`: a shell command that reads the items on standard input."""

import asyncio
import tempfile
from collections.abc import Callable

from crewline.client.requests import Page
from crewline.client.types import InboxItem
from crewline.host.lease import Turn
from crewline.host.loop import Failure, Host
from crewline.presentation import inbox


class ShellHandler:
    def __init__(self, host: Host, command: str, to_json: Callable[[object], str]) -> None:
        self._host = host
        self._command = command
        self._to_json = to_json

    async def start(self) -> None:
        pass

    def choose(self, items: Page[InboxItem]) -> Page[InboxItem]:
        return items

    async def handle(self, items: Page[InboxItem], turn: Turn) -> Failure | None:
        page = inbox.page(items, await self._host.client.inbox.halts(items))
        if turn.interruption:
            return None
        supervisor = self._host.supervisor
        # A file, unlike a pipe, never blocks on a command that does not read it.
        with tempfile.TemporaryFile() as given:
            given.write(f"{self._to_json(page)}\n".encode())
            given.seek(0)
            process = await supervisor.start("/bin/sh", "-c", self._command, env={}, stdin=given)
        exited = asyncio.create_task(process.wait())
        await turn.wait_for(exited)
        if process.returncode == 0 and not turn.interruption:
            supervisor.let_go()
            return None
        await supervisor.end()  # or what it left running would work beside the next try
        status = await exited
        return Failure(f"The command failed with {status}.", status)

    async def close(self) -> None:
        pass
