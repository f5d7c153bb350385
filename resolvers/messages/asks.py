"""Finding, awaiting, answering and cancelling asks."""

from typing import Annotated

import strawberry

from crewline.core.kinds import AskState
from crewline.core.names import parse_id, parse_optional_id
from crewline.core.questions import GivenAnswer
from crewline.schema.context import Context, Info
from crewline.schema.declare import After, AskId, ByAuthor, First, WaitSeconds, about, resolved
from crewline.schema.messages.asks import AnswerInput, Ask
from crewline.schema.pages import Connection
from crewline.store import rows
from crewline.store.events.entries import Event
from crewline.store.messages import ask_replies, asks
from crewline.store.paging import Page, Window, fetch_page


class _AskWait:
    """Ends when the ask does. Its author's also ends with a reply that it has not seen."""

    def __init__(self, context: Context, ask_id: int, replies_after: int | None) -> None:
        self._context = context
        self._ask_id = ask_id
        self._replies_after = replies_after
        # Without `repliesAfter` earlier replies count as seen, or a loop of waits would spin.
        self._seen: set[int] | None = None if replies_after is None else set()
        self._has_new_reply = False
        self._ask: rows.Ask | None = None

    async def read(self) -> rows.Ask | None:
        self._ask = ask = await self._context.read(asks.find, self._ask_id)
        if ask and ask.state == AskState.PENDING and ask.author.id == self._context.caller.id:
            after = self._replies_after or ask.message_id
            replies = set(await self._context.read(ask_replies.newer_than, ask.message_id, after))
            if self._seen is None:
                self._seen = replies
            self._has_new_reply = bool(replies - self._seen)
        return ask

    def is_over(self, ask: rows.Ask | None) -> bool:
        return ask is None or ask.state != AskState.PENDING or self._has_new_reply

    def wakes_on(self, event: Event) -> bool:
        if (ask := self._ask) is None or event.subject_id in (ask.message_id, ask.channel_id):
            return True
        return (
            event.type_name == "InboxChanged"
        )  # as it does with each reply that reaches the asker


@strawberry.type
class Query:
    @resolved(Ask | None, cost=500)
    @staticmethod
    async def ask(
        info: Info,
        id: AskId,
        wait_seconds: WaitSeconds = 0,
        replies_after: Annotated[
            strawberry.ID | None,
            about("The last reply seen, or `messageId`. By default, the last when the wait began."),
        ] = None,
    ) -> rows.Ask | None:
        """With `waitSeconds`, returns when the ask ends; for its author, also on a new reply."""
        context = info.context
        if not wait_seconds:
            return await context.read(asks.find, parse_id(id))
        wait = _AskWait(context, parse_id(id), parse_optional_id(replies_after))
        return await context.wait_until(wait_seconds, wait.read, wait.is_over, wait.wakes_on)

    @resolved(Connection[Ask])
    @staticmethod
    async def asks(
        info: Info,
        state: Annotated[AskState | None, about("Only in this state.")] = None,
        author: ByAuthor = None,
        for_me: Annotated[
            bool, about("Only those that the caller may answer: oldest first, by default pending.")
        ] = False,
        first: First = 50,
        after: After = None,
    ) -> Page[rows.Ask]:
        """The asks wherever the caller takes part, newest first."""
        listing = asks.listing(state, author, for_me)
        return await info.context.read(fetch_page, listing, Window.forward(first, after))


@strawberry.type
class Mutation:
    @resolved(Ask)
    @staticmethod
    async def respond_to_ask(
        info: Info,
        ask_id: AskId,
        answers: Annotated[list[AnswerInput], about("One for each question.")],
    ) -> rows.Ask:
        """Answers a pending ask. Its author gets an ANSWER item."""
        given = [GivenAnswer(one.question_key, one.option_keys, one.text) for one in answers]
        return await info.context.write(asks.respond, parse_id(ask_id), given)

    @resolved(Ask)
    @staticmethod
    async def cancel_ask(info: Info, ask_id: AskId) -> rows.Ask:
        """For its author, or the author's owner."""
        return await info.context.write(asks.cancel, parse_id(ask_id))
