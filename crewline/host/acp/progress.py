"""The agent's plan on its board, and its tool call as its activity."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from acp import schema

from crewline.client import operations
from crewline.client.types import TaskPatch, TaskState
from crewline.core.errors import Refusal
from crewline.host.loop import Host
from crewline.host.tool_calls import one_line

# A board has 30 tasks, and the agent may have put some there itself.
_KEYS = [f"plan-{number}" for number in range(1, 21)]
_STATES: dict[str, TaskState] = {"pending": "PARKED", "in_progress": "ACTIVE", "completed": "DONE"}
# By the kind of a tool call, whose title is then its command, address or query.
_PLAIN_ACTIVITIES = {"execute": "Running a tool", "fetch": "Using the web", "search": "Searching"}


def activity_of(call: Mapping[str, Any]) -> str | None:
    """All who see the agent see this, so it leaves out what may hold secrets."""
    if not (plain := _PLAIN_ACTIVITIES.get(call.get("kind", ""))):
        return call.get("title")
    given = call.get("raw_input")
    return str((isinstance(given, Mapping) and given.get("description")) or plain)


class Progress:
    """Sent in the background. Only the latest counts."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._plan: list[schema.PlanEntry] | None = None
        self._activity: str | None = None
        self._waits = 0
        self._has_news = False
        self._sender: asyncio.Task[None] | None = None

    def show_plan(self, entries: list[schema.PlanEntry]) -> None:
        self._plan = entries
        self._send_soon()

    def show_activity(self, activity: str | None) -> None:
        line = one_line(activity, 200) if activity else None
        if line != self._activity:
            self._activity, self._has_news = line, True
            self._send_soon()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """For a person, so that it does not show as working."""
        self._count_waits(1)
        try:
            yield
        finally:
            self._count_waits(-1)

    async def finish(self) -> None:
        """At the end of a turn, which clears the activity by itself."""
        self._activity, self._has_news = None, False
        if self._sender:
            await self._sender

    def _count_waits(self, change: int) -> None:
        self._waits += change
        self._has_news = True
        self._send_soon()

    def _send_soon(self) -> None:
        if not self._sender or self._sender.done():
            self._sender = asyncio.create_task(self._send())

    async def _send(self) -> None:
        while self._plan is not None or self._has_news:
            try:
                if self._plan is not None:
                    plan, self._plan = self._plan, None
                    await self._write_board(plan)
                else:
                    self._has_news = False
                    news = operations.set_presence(working=not self._waits, activity=self._activity)
                    await self._host.client.execute(news, repeatable=True)
            except Refusal as refusal:
                problem = f"Its progress is not shown. {refusal.message}"
                self._host.report({"event": "warning", "problem": problem}, problem)

    async def _write_board(self, plan: list[schema.PlanEntry]) -> None:
        # Of a long plan, the finished steps at its start give way first.
        while len(plan) > len(_KEYS) and plan[0].status == "completed":
            plan = plan[1:]
        tasks: list[TaskPatch] = [
            {"key": key, "title": one_line(step.content, 120) or key, "state": _STATES[step.status]}
            for key, step in zip(_KEYS, plan, strict=False)
        ]
        focus = next((task["key"] for task in tasks if task["state"] == "ACTIVE"), None)
        await self._host.client.fleet.update_board(*tasks, remove=_KEYS[len(tasks) :], focus=focus)
