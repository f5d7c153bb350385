"""Permission requests, as asks to the owner. Only her choice of an allowing option allows one."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from acp import schema

from crewline.client import operations
from crewline.client.asynchronous.client import AsyncClient
from crewline.client.results import Sent
from crewline.client.types import Ask, AskWithReplies, InboxItem, OptionInput
from crewline.core.errors import Refusal, not_found
from crewline.host.tool_calls import Edit, Wording, describe, one_line, show_in, visible
from crewline.presentation.messages import attachments_note

# It tells these asks from those that the agent makes itself, also after a restart.
QUESTION_KEY = "run-permission"
_MEANINGS = {
    "allow_once": "Allows it this time.",
    "allow_always": "Allows it, and more like it without asking.",
    "reject_once": "Refuses it.",
    "reject_always": "Refuses it, and more like it without asking.",
}


class Decision(NamedTuple):
    option: schema.PermissionOption | None = None
    words: str | None = None  # the owner's
    item_ids: tuple[str, ...] = ()  # the inbox items that tell of it
    problem: str | None = None  # why there was no answer

    @property
    def allows(self) -> bool:
        return self.option is not None and self.option.kind.startswith("allow")


class Permissions:
    def __init__(self, client: AsyncClient, expires_in: float | None) -> None:
        self._client = client
        self._expires_in = expires_in
        self._withdrawals: set[asyncio.Task[None]] = set()

    async def ask(self, wording: Wording, options: list[schema.PermissionOption]) -> Decision:
        """Cancelling this withdraws the ask."""
        posting = asyncio.create_task(self._post(wording, options))
        try:
            return await self._decision((await asyncio.shield(posting)).ask["id"], options)
        except Refusal as refusal:
            self._withdraw_soon(posting)
            return Decision(problem=f"It could not be put to the owner. {refusal.message}")
        except asyncio.CancelledError:
            self._withdraw_soon(posting)
            raise

    async def finish_withdrawals(self) -> None:
        if self._withdrawals:
            await asyncio.wait(self._withdrawals)

    async def withdraw_leftovers(self, handle: str) -> None:
        """Those of a host that was killed. An answer to one would do nothing."""
        for ask in filter(_is_permission, await self._client.asks.pending(author=handle)):
            with suppress(Refusal):  # it has just ended
                await self._client.asks.cancel(ask["id"])

    async def _post(self, wording: Wording, options: list[schema.PermissionOption]) -> Sent:
        offered = [_offer(number, option) for number, option in enumerate(options)]
        draft = await self._client.asks.draft(
            [{"key": QUESTION_KEY, "text": wording.question, "options": offered}],
            expires_in=self._expires_in,
        )
        show_in(draft, wording, await self._client.accounts.limits())
        return await self._client.messages.post(draft)

    async def _decision(self, ask_id: str, options: list[schema.PermissionOption]) -> Decision:
        ask = await self._ending(ask_id)
        hers = [reply for reply in ask["replies"] if reply["author"] in ask["to"]]
        words = [await self._client.messages.full_text(reply) for reply in hers]
        words = list(filter(None, [*words, *map(attachments_note, hers)]))
        about = await self._client.inbox.items_about([ask_id, *(one["id"] for one in hers)])
        item_ids = tuple(id for ids in about.values() for id in ids)
        answer = ask["questions"][0]["answer"] if ask["state"] == "ANSWERED" else None
        if not answer:
            problem = None if hers else f"Its ask was {ask['state'].lower()}."
            return Decision(None, "\n\n".join(words) or None, item_ids, problem)
        chosen = options[int(answer["optionKeys"][0][1:]) - 1] if answer["optionKeys"] else None
        return Decision(chosen, "\n\n".join(filter(None, [*words, answer["text"]])), item_ids)

    async def _ending(self, ask_id: str) -> AskWithReplies:
        """A reply of hers withdraws it, since the agent cannot answer her while it waits."""
        seen, wait = None, 0
        while True:
            request = operations.ask(id=ask_id, wait=wait, seen=seen)
            if not (ask := (await self._client.execute(request))["ask"]):
                raise not_found("The ask")
            if ask["state"] != "PENDING":
                return ask
            seen, wait = (ask["replies"] or [ask["message"]])[-1]["id"], 50
            if any(reply["author"] in ask["to"] for reply in ask["replies"]):
                with suppress(Refusal):  # she has just answered it too
                    await self._client.asks.cancel(ask_id)
                return await self._client.asks.get(ask_id)

    def _withdraw_soon(self, posting: asyncio.Task[Sent]) -> None:
        async def withdraw() -> None:
            with suppress(Refusal):  # it was never posted, or has ended
                await self._client.asks.cancel((await posting).ask["id"])

        self._withdrawals.add(task := asyncio.create_task(withdraw()))
        task.add_done_callback(self._withdrawals.discard)


def wording_of(call: schema.ToolCallUpdate) -> Wording:
    edits, notes = [], []
    for part in call.content or ():
        if isinstance(part, schema.FileEditToolCallContent):
            edits.append(Edit(part.path, part.old_text, part.new_text))
        elif isinstance(part, schema.ContentToolCallContent) and part.content.type == "text":
            notes.append(part.content.text)
    tool = call.title or call.kind or call.tool_call_id
    return describe(tool, call.raw_input, edits, notes, is_shell=call.kind == "execute")


def response_to(
    decision: Decision, options: list[schema.PermissionOption]
) -> schema.RequestPermissionResponse:
    option = decision.option or next((one for one in options if one.kind == "reject_once"), None)
    if not option:
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
    chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
    return schema.RequestPermissionResponse(outcome=chosen)


def is_spent(item: InboxItem) -> bool:
    """Whether it only tells how a permission request ended, for which nothing waits any more."""
    ask = item["ask"]
    if item["reason"] != "ANSWER" or not ask or not _is_permission(ask):
        return False
    return not ((answer := ask["questions"][0]["answer"]) and answer["text"])


def _is_permission(ask: Ask) -> bool:
    return [question["key"] for question in ask["questions"]] == [QUESTION_KEY]


def _offer(number: int, option: schema.PermissionOption) -> OptionInput:
    label, meaning = one_line(option.name, 200), _MEANINGS[option.kind]
    if label.endswith("…"):
        meaning = one_line(f"{meaning} {visible(option.name)}", 1000)
    return {"key": f"o{number + 1}", "label": label or meaning, "description": meaning}
