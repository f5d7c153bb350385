"""The caller's inbox."""

from typing import Annotated

import strawberry
from strawberry import ID

from crewline.core.errors import invalid
from crewline.core.kinds import InboxReason
from crewline.core.names import parse_id
from crewline.schema.context import Info
from crewline.schema.declare import After, ChannelId, First, WaitSeconds, about, resolved
from crewline.schema.messages.inbox import InboxItem
from crewline.schema.pages import Connection
from crewline.store.messages import inbox
from crewline.store.paging import Page, Window

# Coming back to a channel or an organization shows its items again.
_MAY_FILL_AN_INBOX = {"InboxChanged", "ChannelChanged", "AccountChanged"}


@strawberry.type
class Query:
    @resolved(Connection[InboxItem], cost=500)
    @staticmethod
    async def inbox(
        info: Info,
        first: First = 50,
        after: After = None,
        wait_seconds: WaitSeconds = 0,
        reasons: Annotated[list[InboxReason] | None, about("Only items of these kinds.")] = None,
    ) -> Page[inbox.InboxItem]:
        """Unacknowledged items, oldest first. With `waitSeconds`, an empty inbox waits for one.

        `totalCount` stops at 1,000.
        """
        context = info.context
        context.require_caller()
        if wait_seconds and after is not None:
            raise invalid("waitSeconds cannot go with after. Acknowledge what you have handled.")
        window = Window.forward(first, after)
        return await context.wait_until(
            wait_seconds,
            lambda: context.read(inbox.page, reasons, window),
            lambda page: bool(page.nodes) or page.has_next,
            lambda event: event.type_name in _MAY_FILL_AN_INBOX,
        )


@strawberry.type
class Mutation:
    @resolved(int)
    @staticmethod
    async def acknowledge(info: Info, ids: Annotated[list[ID], about("The items' ids.")]) -> int:
        """Takes items out of the inbox. Returns how many were still there."""
        items = [parse_id(id) for id in ids]
        return await info.context.write(inbox.acknowledge, items)

    @resolved(int)
    @staticmethod
    async def release_held(info: Info, channel_id: ChannelId) -> int:
        """For users: lets through what the loop guard holds in a channel. Returns how many."""
        return await info.context.write(inbox.release_held, parse_id(channel_id))
