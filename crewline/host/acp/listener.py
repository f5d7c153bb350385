"""Takes what the agent sends, in a turn or between two."""

import asyncio
from typing import Any

from acp import schema

from crewline.client.types import LeaseConflict
from crewline.host.acp.lease_watch import LeaseWatch
from crewline.host.acp.permissions import Decision, Permissions, response_to, wording_of
from crewline.host.acp.program import Program
from crewline.host.acp.progress import Progress, activity_of
from crewline.host.acp.replies import Reply
from crewline.host.loop import Host

BETWEEN_TURNS_IDLE_SECONDS = 5


class Listener:
    program: Program

    def __init__(self, host: Host, asks_expire_in: float | None) -> None:
        self.permissions = Permissions(host.client, asks_expire_in)
        self.leases = LeaseWatch(host.client)
        self._conflicts: list[LeaseConflict] = []
        self.remarks: list[str] = []  # the host's own, for the end of the turn
        self.is_cancelled = False  # the prompt that is under way
        self._inbox = host.client.inbox
        self._progress = Progress(host)
        # Between turns it may still speak, as when a background command ends.
        self._reply = self._at_home = Reply(host.client, None, BETWEEN_TURNS_IDLE_SECONDS)
        self._message_id: str | None = None
        self._calls: dict[str, dict[str, Any]] = {}  # what is known of each that is running
        self._asking: set[asyncio.Task[Decision]] = set()
        self._with_words: list[Decision] = []

    async def begin_turn(self, reply: Reply) -> None:
        self._reply, self.remarks, self._with_words = reply, [], []
        self._conflicts = []
        await self._at_home.publish()

    async def cancel_turn(self) -> None:
        self.is_cancelled = True
        self._abandon_asks()
        await self.program.cancel()

    async def end_turn(self) -> list[str]:
        """Gives the remarks, once all else is on the server."""
        reply, self._reply, self.is_cancelled = self._reply, self._at_home, False
        if abandoned := self._abandon_asks():
            await asyncio.wait(abandoned)
        self._calls.clear()
        await self.permissions.finish_withdrawals()
        await reply.publish()
        await self._progress.finish()
        return list(dict.fromkeys(self.remarks))

    def take_words(self) -> list[Decision]:
        """The decisions that came with words, which the agent has yet to be told."""
        self._reply.end_paragraph()
        taken, self._with_words = self._with_words, []
        return taken

    def take_conflicts(self) -> list[LeaseConflict]:
        """The leases for which the prompt was cancelled, which the agent has yet to be told of."""
        taken, self._conflicts = self._conflicts, []
        return taken

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        if session_id != self.program.session_id:
            return
        if isinstance(update, schema.AgentMessageChunk):
            if update.message_id != self._message_id:
                self._message_id = update.message_id
                self._reply.end_paragraph()
            if isinstance(update.content, schema.TextContentBlock):
                self._reply.write(update.content.text)
            else:
                self._reply.write(f"\n\n*(Content of the type {update.content.type}.)*\n\n")
        elif isinstance(update, schema.AgentPlanUpdate):
            self._progress.show_plan(update.entries)
        elif isinstance(update, schema.ToolCallStart | schema.ToolCallProgress):
            if isinstance(update, schema.ToolCallStart):
                self._reply.end_paragraph()
            call = schema.ToolCallUpdate(**self._note_call(update))
            if update.locations or update.content:
                await self._stop_if_leased(call)

    async def request_permission(
        self, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        if self.is_cancelled:
            return response_to(Decision(), [])
        # A request may give only what has changed since the call was announced.
        call = schema.ToolCallUpdate(**self._note_call(tool_call))
        await self._stop_if_leased(call)
        if self.is_cancelled:
            return response_to(Decision(), [])
        self._asking.add(asking := asyncio.create_task(self._ask(call, options)))
        try:
            await asyncio.wait([asking])
        finally:
            asking.cancel()
            self._asking.discard(asking)
        if asking.cancelled() or self.is_cancelled:
            return response_to(Decision(), [])
        decision = asking.result()
        if decision.problem:
            self.remarks.append(f"A permission request was refused. {decision.problem}")
        if decision.words and self._reply is not self._at_home:
            self._with_words.append(decision)
            # The protocol's answer has no place for words. They come as a prompt, and after a
            # refusal at once, before the agent tries some other way.
            if not decision.allows:
                await self.cancel_turn()
        return response_to(decision, options)

    async def _ask(
        self, call: schema.ToolCallUpdate, options: list[schema.PermissionOption]
    ) -> Decision:
        await self._reply.publish()  # what led up to it comes first
        if self._reply is self._at_home:
            return await self.permissions.ask(wording_of(call), options)
        with self._progress.waiting():
            decision = await self.permissions.ask(wording_of(call), options)
        if decision.item_ids and not decision.words:
            await self._inbox.acknowledge(*decision.item_ids)
        return decision

    async def _stop_if_leased(self, call: schema.ToolCallUpdate) -> None:
        """The protocol has no way to tell an agent anything during a prompt, so this ends it."""
        if (reply := self._reply) is self._at_home:
            return
        if (news := await self.leases.news_about(call)) and self._reply is reply:
            self._conflicts += news
            await self.cancel_turn()

    def _abandon_asks(self) -> list[asyncio.Task[Decision]]:
        return [asking for asking in self._asking if asking.cancel()]

    def _note_call(self, news: schema.ToolCall | schema.ToolCallUpdate) -> dict[str, Any]:
        call = self._calls.setdefault(news.tool_call_id, {})
        known = schema.ToolCallUpdate.model_fields
        call |= {name: value for name, value in news if value is not None and name in known}
        if news.status in ("completed", "failed"):
            del self._calls[news.tool_call_id]
        if self._reply is not self._at_home:
            running = list(self._calls.values())
            self._progress.show_activity(activity_of(running[-1]) if running else None)
        return call
