"""Asking, waiting for the answer, and answering."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from crewline.client import operations, questions
from crewline.client.asynchronous.inbox import AsyncInbox
from crewline.client.asynchronous.messages import AsyncMessages
from crewline.client.asynchronous.session import AsyncSession
from crewline.client.channel_names import direct_handles, handles_in
from crewline.client.drafts import Draft
from crewline.client.results import Cancelled, Outcome, Sent
from crewline.client.retries import Deadline
from crewline.client.types import Ask, AskWithReplies, QuestionInput
from crewline.core.errors import Refusal, invalid, not_found
from crewline.core.names import handle_key

LONGEST_LIFE_SECONDS = 10 * 365 * 24 * 3600


class AsyncAsks:
    def __init__(self, session: AsyncSession, messages: AsyncMessages) -> None:
        self._session = session
        self._messages = messages

    async def draft(
        self,
        asked: Sequence[QuestionInput],
        *,
        to: str | Sequence[str] | None = None,
        channel: str | None = None,
        topic: str | None = None,
        ref: str | None = None,
        expires_in: float | None = None,
    ) -> Draft:
        """An ask with any number of questions, for `messages.post`. `ask` explains the rest."""
        if expires_in is not None and not 0 < expires_in <= LONGEST_LIFE_SECONDS:
            raise invalid("An ask must expire in the future, and within ten years.")
        me = (await self._session.execute(operations.viewer()))["viewer"]["account"]
        owner = [handle_key(me["owner"]["handle"])] if me["owner"] else []
        channel = (channel or "").strip()
        if to is None:
            handles = direct_handles(channel) or owner
        else:
            handles = handles_in(to) if isinstance(to, str) else handles_in(*to)
        if not channel and handles and handles != owner:
            channel = " ".join(f"@{handle}" for handle in handles)
        if not channel and not owner:
            raise invalid("Say whom to ask, or in which channel.")
        draft = await self._messages.draft(channel, topic)
        draft.ask = {"questions": list(asked), "to": handles, "ref": ref}
        if expires_in:
            draft.ask["expiresAt"] = (datetime.now(UTC) + timedelta(seconds=expires_in)).isoformat()
        return draft

    async def get(self, ask_id: str) -> AskWithReplies:
        """An ask as it stands, with its message and the replies to that."""
        data = await self._session.execute(operations.ask(id=ask_id))
        return _existing(data["ask"], ask_id)

    async def pending(self, *, author: str | None = None) -> list[AskWithReplies]:
        """Those that the caller may answer, or else those of an author."""
        return await self._session.all_pages(
            operations.pending_asks(author=author, for_me=not author),
            lambda data: data["asks"],
        )

    async def wait(
        self, ask_id: str, timeout: float | None = None, *, acknowledge: bool = True
    ) -> Outcome:
        """Waits until an ask ends, someone replies to it, or `timeout` seconds are up.

        A reply ends the wait while its item is in the inbox, so none is lost between two waits.
        With `acknowledge`, the items that the outcome reports are taken out of the inbox.
        """
        deadline = Deadline(timeout)
        patient = self._session.until(deadline)
        ask = _existing((await patient.execute(operations.ask(id=ask_id)))["ask"], ask_id)
        outcome = await self._outcome(patient, ask)
        while outcome.state == "PENDING" and not outcome.replies and deadline.seconds_left:
            outcome = await self._outcome(patient, await self._next_change(patient, outcome.ask))
        if acknowledge and outcome.item_ids:
            with suppress(Refusal):  # a failure must not hide the answer
                await AsyncInbox(self._session).acknowledge(*outcome.item_ids)
        return outcome

    async def answer(
        self, ask: str | Ask, *replies: str, note: str | None = None, free_text: bool = False
    ) -> AskWithReplies:
        """A reply for each question: an option, several with commas, or else free text.

        `ask` may be an id. What looks like a mistyped option is refused, but for `free_text`.
        """
        if isinstance(ask, str):
            ask = await self.get(ask)
        if not free_text:
            questions.refuse_typos(ask, replies, "free_text=True")
        request = operations.answer_ask(id=ask["id"], answers=questions.answers(ask, replies, note))
        return (await self._session.execute(request))["respondToAsk"]

    async def cancel(self, ask_id: str) -> Cancelled:
        """Withdraws the caller's own ask, or that of a user's agent."""
        before = await self.get(ask_id)
        data = await self._session.execute(operations.cancel_ask(id=ask_id), repeatable=True)
        return Cancelled(data["cancelAsk"], changed=before["state"] != "CANCELLED")

    async def _next_change(self, session: AsyncSession, ask: AskWithReplies) -> AskWithReplies:
        seen = (ask["replies"] or [ask["message"]])[-1]["id"]
        data = await session.long_poll(
            lambda wait: operations.ask(id=ask["id"], wait=wait, seen=seen)
        )
        return _existing(data["ask"], ask["id"])

    async def _outcome(self, session: AsyncSession, ask: AskWithReplies) -> Outcome:
        inbox = AsyncInbox(session)
        if ask["state"] != "PENDING":
            items = await inbox.items_about([ask["id"]], reasons=["ANSWER"])
            return Outcome(ask, [], items[ask["id"]])
        reply_ids = [reply["id"] for reply in ask["replies"]]
        items = await inbox.items_about(reply_ids) if reply_ids else {}
        unread = [reply for reply in ask["replies"] if items[reply["id"]]]
        return Outcome(ask, unread, [item for some in items.values() for item in some])


class AsyncPostedAsk:
    """An ask that has been put to someone. `sent` says whom it reached."""

    def __init__(self, asks: AsyncAsks, sent: Sent) -> None:
        self.id = sent.ask["id"]
        self.sent = sent
        self._asks = asks

    async def wait(self, timeout: float | None = None) -> Outcome:
        """Waits until it ends, someone replies to it, or `timeout` seconds are up.

        Only `outcome.choice` tells of an approval. After a reply or a timeout, it can be waited
        for again. The wait lasts through outages and pauses, and raises Refusal if time is up
        during one.
        """
        return await self._asks.wait(self.id, timeout)

    async def cancel(self) -> None:
        """Withdraws it. That is refused once it has been answered."""
        await self._asks.cancel(self.id)


def _existing(ask: AskWithReplies | None, ask_id: str) -> AskWithReplies:
    if ask is None:
        raise not_found(f"The ask {ask_id}")
    return ask
