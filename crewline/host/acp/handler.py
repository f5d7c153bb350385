"""One turn of the agent for each conversation that has items."""

import asyncio
from contextlib import suppress

from crewline.client.channel_names import label
from crewline.client.requests import Page
from crewline.client.types import InboxItem
from crewline.core.errors import Refusal, StartupError, denied
from crewline.core.text_kinds import code_block
from crewline.host.acp import prompts
from crewline.host.acp.listener import Listener
from crewline.host.acp.permissions import is_spent
from crewline.host.acp.program import AgentFailed, Launch, Program
from crewline.host.acp.replies import Reply
from crewline.host.items import addressed_in, to_answer
from crewline.host.lease import Cause, Turn
from crewline.host.loop import Failure, Host

CANCEL_SECONDS = 5
LAST_WORDS_SECONDS = 3
_EARLY_ENDINGS = {
    "max_tokens": "The turn ended at the model's limit of tokens.",
    "max_turn_requests": "The turn ended at the agent's limit of steps.",
    "refusal": "The model refused to go on.",
    "cancelled": "The agent ended its turn early.",
}


class AcpHandler:
    def __init__(self, host: Host, launch: Launch, asks_expire_in: float | None) -> None:
        self._host = host
        self._listener = Listener(host, asks_expire_in)
        self._program = self._listener.program = Program(host, launch, self._listener)
        self._last_remarks: tuple[list[str], list[str]] | None = None

    async def start(self) -> None:
        me = (await self._host.client.accounts.me())["account"]
        if me["kind"] != "AGENT" or not me["owner"]:
            raise denied("`run` needs an agent's CREWLINE_KEY, as `crewline agent add` prints it.")
        await self._listener.permissions.withdraw_leftovers(me["handle"])
        if self._host.state.get("in_turn"):
            await self._post("The last turn was cut short when `crewline run` died.", None)
            self._host.state.note(in_turn=False)
        try:
            await self._program.ensure_started()
        except AgentFailed as error:
            raise StartupError(str(error)) from None

    def choose(self, items: Page[InboxItem]) -> Page[InboxItem]:
        """So that the reply belongs in one place."""
        items[:] = [item for item in items if _place(item) == _place(items[0])]
        return items

    async def handle(self, items: Page[InboxItem], turn: Turn) -> Failure | None:
        if is_spent(items[0]):
            return None
        state, ids = self._host.state, [item["id"] for item in items]
        is_repeat = ids[0] in (state.get("unfinished") or ())
        state.note(unfinished=ids, in_turn=True)
        answered = to_answer(items)
        reply = Reply(self._host.client, answered["id"] if answered else None)
        try:
            await self._listener.begin_turn(reply)
            failure = await self._converse(items, is_repeat, turn)
        except asyncio.CancelledError:
            self._listener.remarks.append("`crewline run` was stopped. It goes on when restarted.")
            await self._program.cancel()
            with suppress(TimeoutError):
                async with asyncio.timeout(LAST_WORDS_SECONDS):
                    await self._wind_up(items, reply)
            raise
        else:
            await self._wind_up(items, reply)
        finally:
            reply.close()
        if reply.failure and not failure:
            return Failure(f"Its reply could not be posted. {reply.failure.message}")
        return failure

    async def close(self) -> None:
        await self._program.close()

    async def _converse(
        self, items: Page[InboxItem], is_repeat: bool, turn: Turn
    ) -> Failure | None:
        remarks = self._listener.remarks
        work = asyncio.create_task(self._prompt(items, is_repeat, turn))
        try:
            await turn.wait_for(work)
            if not (ending := turn.interruption):
                turn.is_done = True
                return work.result()
            again = " The turn will be taken up again." if ending.cause is Cause.SUSPENDED else ""
            remarks.append(ending.sentence + again)
            await self._listener.cancel_turn()
            await asyncio.wait([work], timeout=CANCEL_SECONDS)
            # Ending the program also ends the commands that it has left running.
            if not work.done() or (ending.cause is not Cause.STOPPED and self._program.can_resume):
                work.cancel()
                await self._program.close()
            return None
        finally:
            work.cancel()

    async def _prompt(self, items: Page[InboxItem], is_repeat: bool, turn: Turn) -> Failure | None:
        program, listener, client = self._program, self._listener, self._host.client
        try:
            # Read for each turn, since either may have been renamed.
            me = (await client.accounts.me())["account"]
            handle, owner = me["handle"], me["owner"]["handle"] if me["owner"] else ""
            leases = await listener.leases.begin_turn(handle)
            prompt = await prompts.for_items(client, items, is_repeat, leases)
            await program.ensure_started()
            if program.lost_conversation:
                listener.remarks.append("The earlier conversation could not be resumed.")
                program.lost_conversation = False
            known_as = self._host.state.get("known_as") or [handle, owner]
            if program.is_new or known_as != [handle, owner]:
                prompt = f"{prompts.introduction(handle, owner)}\n\n{prompt}"
            told: list[str] = []
            while not turn.interruption:
                listener.is_cancelled = False
                stop_reason = await program.prompt(prompt)
                self._host.state.note(known_as=[handle, owner])
                if turn.interruption:
                    break
                if conflicts := listener.take_conflicts():
                    prompt = prompts.for_conflicts(conflicts)
                    continue
                if not (decisions := listener.take_words()):
                    listener.remarks += filter(None, [_EARLY_ENDINGS.get(stop_reason)])
                    if told:
                        await client.inbox.acknowledge(*told)
                    break
                told += [id for one in decisions for id in one.item_ids]
                said = [(one.allows, one.words or "") for one in decisions]
                prompt = prompts.for_words(owner, said)
        except (AgentFailed, Refusal) as error:
            if not turn.interruption:
                listener.remarks.append(f"The turn failed.\n\n{code_block('text', str(error))}")
            return Failure(str(error))
        return None

    async def _wind_up(self, items: Page[InboxItem], reply: Reply) -> None:
        """Sees to it that the turn leaves a trace, which never wakes another agent."""
        remarks = await self._listener.end_turn()
        if not remarks and not reply.has_text:
            remarks = ["The turn ended with no reply."]
        # One failure after another is told once.
        if remarks and (news := ([item["id"] for item in items], remarks)) != self._last_remarks:
            self._last_remarks = news
            written = [item["message"] for item in items if item["message"]]
            hers = [
                message["id"]
                for item in items
                if (message := addressed_in(item))
                and message["author"]["kind"] == "USER"
                and (item["reason"] != "SUBSCRIBED" or reply.has_text)
            ]
            if written and not hers:
                last = written[-1]
                about = f"About message {last['id']} in `{label(last['channel'])}`:"
                remarks = [about, *remarks]
            await self._post("\n\n".join(remarks), hers[-1] if hers else None)
        self._host.state.note(in_turn=False)

    async def _post(self, remark: str, reply_to: str | None) -> None:
        try:
            await self._host.client.send(f"**Crewline:** {remark}", reply_to=reply_to)
        except Refusal as refusal:
            if reply_to:
                return await self._post(remark, None)
            problem = f"This could not be posted: {remark} {refusal.message}"
            self._host.report({"event": "warning", "problem": problem}, problem)
        return None


def _place(item: InboxItem) -> tuple[bool, str, str]:
    if is_spent(item) or not (message := addressed_in(item)):
        return is_spent(item), "", ""
    return False, message["channel"]["id"], message["topic"]["name"]
