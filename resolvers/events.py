"""The event stream and the audit trail."""

from collections.abc import AsyncGenerator
from typing import Annotated, cast

import strawberry
from strawberry import ID

from crewline.core.names import parse_id
from crewline.live.streams import follow
from crewline.schema.context import Info
from crewline.schema.declare import First, about, resolved
from crewline.schema.events import CommsEvent
from crewline.schema.pages import Connection
from crewline.store import event_log
from crewline.store.events import Event, Place
from crewline.store.paging import Page, Window

AfterEvent = Annotated[str | None, about("An event's cursor, or `eventCursor`.")]
AboutChannels = Annotated[list[ID] | None, about("Only events about these channels.")]


@strawberry.type
class Query:
    @resolved(str)
    @staticmethod
    async def event_cursor(info: Info) -> str:
        """Read this, then the lists, then subscribe after it: nothing is missed."""
        info.context.admit()
        return (await info.context.services.hub.head()).cursor

    @resolved(Connection[CommsEvent], cost=500)
    @staticmethod
    async def events(
        info: Info,
        after: AfterEvent = None,
        channel_ids: AboutChannels = None,
        actor: Annotated[str | None, about("Only what this handle did.")] = None,
        first: First = 50,
    ) -> Page[Event]:
        """The audit trail: the events of `comms`, from the beginning, page by page."""
        info.context.admit()
        only, size = event_log.Filter(_ids(channel_ids), actor), Window.forward(first, None).size
        head = await info.context.services.hub.head()
        return await info.context.read(event_log.page, only, _place(after), head, size)


@strawberry.type
class Subscription:
    @strawberry.subscription(  # type: ignore[untyped-decorator]
        description="Every event that the caller may see: those after `after`, then `CaughtUp`, "
        "then live ones. Without `after` it starts now."
    )
    @staticmethod
    def comms(
        info: Info, after: AfterEvent = None, channel_ids: AboutChannels = None
    ) -> AsyncGenerator[CommsEvent]:
        context = info.context
        events = follow(context.services.hub, context.caller, _place(after), _ids(channel_ids))
        return cast(AsyncGenerator[CommsEvent], events)


def _place(cursor: str | None) -> Place | None:
    return None if cursor is None else Place.of(cursor)


def _ids(channel_ids: list[ID] | None) -> frozenset[int] | None:
    return None if channel_ids is None else frozenset(map(parse_id, channel_ids))
