"""Finding, awaiting, answering and cancelling asks."""

from typing import Annotated

import strawberry

from crewline.core.kinds import AskState
from crewline.core.names import parse_id
from crewline.core.questions import GivenAnswer
from crewline.schema.asks import AnswerInput, Ask
from crewline.schema.context import Info
from crewline.schema.declare import After, AskId, ByAuthor, First, WaitSeconds, about, resolved
from crewline.schema.pages import Connection
from crewline.store import asks, rows
from crewline.store.events import Event
from crewline.store.paging import Page, Window, fetch_page


@strawberry.type
class Query:
    @resolved(Ask | None, cost=500)
    @staticmethod
    async def ask(info: Info, id: AskId, wait_seconds: WaitSeconds = 0) -> rows.Ask | None:
        """With `waitSeconds`, replies as soon as the ask stops being pending."""
        context, found = info.context, None

        async def read() -> rows.Ask | None:
            nonlocal found
            found = await context.read(asks.find, parse_id(id))
            return found

        def may_end_it(event: Event) -> bool:
            return found is None or event.subject_id in (found.message_id, found.channel_id)

        def has_ended(ask: rows.Ask | None) -> bool:
            return ask is None or ask.state != AskState.PENDING

        return await context.wait_until(wait_seconds, read, has_ended, may_end_it)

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
