"""The event stream and the audit trail."""

from collections.abc import AsyncGenerator
from typing import Annotated, cast

import strawberry
from strawberry import ID
from strawberry.types.nodes import SelectedField, Selection

from crewline.core.names import parse_id
from crewline.live.streams import follow
from crewline.schema.context import Info
from crewline.schema.declare import First, about, resolved
from crewline.schema.events import CommsEvent
from crewline.schema.pages import Connection
from crewline.store.events import replay
from crewline.store.events.entries import Event
from crewline.store.events.positions import LogPosition
from crewline.store.paging import Page, Window

AfterEvent = Annotated[str | None, about("An event's cursor, or `eventCursor`.")]
AboutChannels = Annotated[list[ID] | None, about("Only events about these channels.")]


@strawberry.type
class Query:
    @resolved(str, runs_first=True)
    @staticmethod
    async def event_cursor(info: Info) -> str:
        """Read this, then the lists, then subscribe after it: nothing is missed.

        In one query with the lists, it is read before them.
        """
        info.context.require_caller()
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
        info.context.require_caller()
        only, size = replay.Filter(_ids(channel_ids), actor), Window.forward(first, None).size
        head = await info.context.services.hub.head()
        return await info.context.read(replay.page, only, _position(after), head, size)


@strawberry.type
class Subscription:
    @strawberry.subscription(  # type: ignore[untyped-decorator]
        description="Every event that the caller may see: those after `after`, then `CaughtUp`, "
        "then live ones. Without `after` it starts now."
    )
    @staticmethod
    def comms(
        info: Info,
        after: AfterEvent = None,
        channel_ids: AboutChannels = None,
        pieces: Annotated[bool, about("Sends streamed text as `MessageGrew`.")] = False,
    ) -> AsyncGenerator[CommsEvent]:
        context = info.context
        with_presence = _has_fragment_on("AgentPresenceChanged", info.selected_fields[0].selections)
        events = follow(
            context.services.hub,
            context.caller,
            _position(after),
            replay.Filter(_ids(channel_ids), with_presence=with_presence),
            as_pieces=pieces,
            send_now=context.send_now,
        )
        return cast(AsyncGenerator[CommsEvent], events)


def _has_fragment_on(type_name: str, selections: list[Selection]) -> bool:
    return any(
        one.type_condition == type_name or _has_fragment_on(type_name, one.selections)
        for one in selections
        if not isinstance(one, SelectedField)
        and one.directives.get("include", {}).get("if", True)
        and not one.directives.get("skip", {}).get("if", False)
    )


def _position(cursor: str | None) -> LogPosition | None:
    return None if cursor is None else LogPosition.of(cursor)


def _ids(channel_ids: list[ID] | None) -> frozenset[int] | None:
    return None if channel_ids is None else frozenset(map(parse_id, channel_ids))
