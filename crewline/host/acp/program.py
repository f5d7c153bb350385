"""The agent's process, and the conversation that it resumes at each start."""

import asyncio
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import acp
from acp import schema
from pydantic import ValidationError

from crewline.host.loop import Host
from crewline.host.tool_calls import one_line

T = TypeVar("T")

START_SECONDS = 600  # npx may have to download it
EXIT_SECONDS = 2
# Other agents ignore this. Crewline's tools have the server's rules to keep them in bounds.
_CLAUDE_OPTIONS: dict[str, Any] = {"claudeCode": {"options": {"allowedTools": ["mcp__crewline"]}}}
# The adapters of Claude Code and Codex start in a mode where a model grants permissions. This
# gives, for each, the mode where a person does.
_ASKING_MODES = {"auto": "default", "agent": "workspace-write"}


class Launch(NamedTuple):
    command: Sequence[str]
    name: str  # with the folder, what its conversation is kept under
    mode: str | None  # one of the agent's own


class AgentFailed(Exception):
    """Its text is a sentence for the owner."""


class Program:
    """`listener` gets the protocol's `session_update` and `request_permission`."""

    def __init__(self, host: Host, launch: Launch, listener: Any) -> None:
        self._host = host
        self._command, self._mode = launch.command, launch.mode
        self._listener = listener
        self._process: Process | None = None
        self._folder = str(Path.cwd())
        self._name = f"{self._folder} {launch.name}"
        self.session_id: str | None = None  # None until it is ready, and its history replayed
        self.can_resume = False
        self.is_new = True  # its conversation has had no prompt
        self.lost_conversation = False

    async def ensure_started(self) -> None:
        if self._process and self._process.returncode is None and self.session_id:
            return
        await self.close()
        env = {"CREWLINE_URL": self._host.url, "CREWLINE_KEY": self._host.key}
        try:
            process = self._process = await self._host.supervisor.start(
                *self._command, env=env, stdin=PIPE, stdout=PIPE
            )
        except OSError as error:
            raise AgentFailed(f"Cannot start {self._command[0]}: {error.strerror}.") from None
        self._connection = acp.connect_to_agent(self._listener, process.stdin, process.stdout)
        try:
            async with asyncio.timeout(START_SECONDS):
                self.session_id = await self._call(self._open())
        except TimeoutError:
            raise AgentFailed("It did not answer in the Agent Client Protocol.") from None

    async def prompt(self, text: str) -> str:
        """The reason why its turn stopped."""
        assert self.session_id
        self._host.state.note(conversations=self._conversations() | {self._name: self.session_id})
        self.is_new = False
        request = self._connection.prompt(
            session_id=self.session_id, prompt=[schema.TextContentBlock(type="text", text=text)]
        )
        return (await self._call(request)).stop_reason

    async def cancel(self) -> None:
        if self.session_id:
            with suppress(ConnectionError, TimeoutError):
                cancelling = self._connection.cancel(session_id=self.session_id)
                async with asyncio.timeout(EXIT_SECONDS):
                    await cancelling

    async def close(self) -> None:
        process, self._process, self.session_id = self._process, None, None
        if process and process.stdin:
            await self._connection.close()
            process.stdin.close()  # which asks it to save its conversation, and exit
            with suppress(TimeoutError):
                async with asyncio.timeout(EXIT_SECONDS):
                    await _exit_of(process)
        await self._host.supervisor.end()

    async def _open(self) -> str:
        agent = self._connection
        greeting = await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
        if greeting.protocol_version != acp.PROTOCOL_VERSION:
            raise AgentFailed(f"It speaks version {greeting.protocol_version} of the protocol.")
        able = greeting.agent_capabilities or schema.AgentCapabilities()
        resumes = bool(able.session_capabilities and able.session_capabilities.resume is not None)
        self.can_resume = resumes or bool(able.load_session)
        setting = {"cwd": self._folder, "mcp_servers": [self._tools(able)], **_CLAUDE_OPTIONS}
        earlier: str | None = self._conversations().get(self._name)
        if earlier and self.can_resume:
            try:
                reopen = agent.resume_session if resumes else agent.load_session
                reopened = await reopen(session_id=earlier, **setting)
            except acp.RequestError as error:
                self._host.report({"event": "forgot"}, f"Cannot resume. {_sentence(error)}")
            else:
                self.is_new = False
                await self._set_mode(earlier, reopened.modes)
                return earlier
        session = await agent.new_session(**setting)
        self.is_new, self.lost_conversation = True, bool(earlier)
        self._host.state.note(
            **{f"first mode in {self._name}": session.modes and session.modes.current_mode_id}
        )
        await self._set_mode(session.session_id, session.modes)
        return session.session_id

    async def _set_mode(self, session_id: str, modes: schema.SessionModeState | None) -> None:
        """Also on resuming, since a mode must not outlast the `--mode` that set it."""
        offered = [mode.id for mode in modes.available_modes] if modes else []
        if self._mode and self._mode not in offered:
            raise AgentFailed(f"--mode must be one of its modes: {', '.join(offered) or 'none'}.")
        first = self._host.state.get(f"first mode in {self._name}")
        choices = (self._mode, _ASKING_MODES.get(first), first)
        wanted = next((mode for mode in choices if mode in offered), None)
        if wanted and modes and wanted != modes.current_mode_id:
            await self._connection.set_session_mode(session_id=session_id, mode_id=wanted)

    def _tools(
        self, able: schema.AgentCapabilities
    ) -> schema.HttpMcpServer | schema.McpServerStdio:
        url, key = self._host.url, self._host.key
        if able.mcp_capabilities and able.mcp_capabilities.http:
            bearer = schema.HttpHeader(name="Authorization", value=f"Bearer {key}")
            return schema.HttpMcpServer(
                type="http", name="crewline", url=f"{url}/mcp", headers=[bearer]
            )
        return schema.McpServerStdio(
            name="crewline",
            command=sys.executable,
            args=["-P", "-m", "crewline.host.mcp_relay", f"{url}/mcp"],
            env=[schema.EnvVariable(name="CREWLINE_KEY", value=key)],
        )

    def _conversations(self) -> dict[str, str]:
        return self._host.state.get("conversations") or {}

    async def _call(self, request: Coroutine[Any, Any, T]) -> T:
        assert self._process
        answer, exited = asyncio.create_task(request), asyncio.create_task(_exit_of(self._process))
        try:
            await asyncio.wait([answer, exited], return_when=asyncio.FIRST_COMPLETED)
            with suppress(ConnectionError, TimeoutError):
                async with asyncio.timeout(EXIT_SECONDS):
                    return await answer
            await asyncio.wait([exited], timeout=EXIT_SECONDS)
            self.session_id = None
            how = f"exited with {exited.result()}" if exited.done() else "closed its connection"
            raise AgentFailed(f"The agent's program {how}.")
        except acp.RequestError as error:
            raise AgentFailed(_sentence(error)) from None
        except ValidationError:
            raise AgentFailed("Its answer is not in the Agent Client Protocol.") from None
        finally:
            answer.cancel()
            exited.cancel()


async def _exit_of(process: Process) -> int:
    """`wait` would also wait for its pipes, which a command that it started may hold open."""
    while process.returncode is None:
        await asyncio.sleep(0.2)
    return process.returncode


def _sentence(error: acp.RequestError) -> str:
    details = error.data.values() if isinstance(error.data, dict) else [error.data]
    words = ": ".join(map(str, [error, *filter(None, details)]))
    return f"The agent reported an error: {one_line(words, 800).removesuffix('.')}."
