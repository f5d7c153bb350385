"""Starts a handler so that neither it nor anything that it starts outlives the host."""

import asyncio
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Mapping
from typing import Any, Self

from crewline.client.drafts import new_key
from crewline.host import watchdog
from crewline.host.state import State

# Tells the hooks of `crewline connect` to leave the agent to its host.
HOSTED_VARIABLE = "CREWLINE_HOSTED"


class Supervisor:
    """Of one handler at a time."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._leader: int | None = None

    async def __aenter__(self) -> Self:
        await self.end()  # whatever an earlier host left, if its watchdog died with it
        self._watchdog = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", watchdog.__file__),
            stdin=PIPE,
            stdout=DEVNULL,
            start_new_session=True,
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.end()
        assert self._watchdog.stdin
        self._watchdog.stdin.close()
        await self._watchdog.wait()

    async def start(self, *command: str, env: Mapping[str, str], **streams: Any) -> Process:
        """`env` is added to the host's own."""
        mark = new_key()
        self._state.note(mark=mark)
        self._tell_watchdog(mark)
        process = await asyncio.create_subprocess_exec(
            *command,
            env={**os.environ, **env, HOSTED_VARIABLE: "1", watchdog.MARK_VARIABLE: mark},
            start_new_session=True,
            **streams,
        )
        self._leader = process.pid
        self._tell_watchdog(f"{mark} {process.pid}")
        return process

    async def end(self) -> None:
        """Ends the handler, with all that it started."""
        if mark := self._state.get("mark"):
            await asyncio.to_thread(watchdog.end_handler, mark, self._leader)
            self.let_go()

    def let_go(self) -> None:
        """For a handler that is done: what it left running, it meant to."""
        self._state.note(mark=None)
        if self._leader:
            self._leader = None
            self._tell_watchdog("")

    def _tell_watchdog(self, line: str) -> None:
        assert self._watchdog.stdin
        self._watchdog.stdin.write(f"{line}\n".encode())
