"""Boards, the roster, presence and blockers."""

from datetime import datetime
from typing import Annotated

import strawberry

from crewline.core.kinds import RosterScope
from crewline.core.names import clean_optional_name, clean_ref
from crewline.schema.context import Info
from crewline.schema.declare import After, First, Handle, about, resolved
from crewline.schema.fleet.board_patches import BoardFilter, BoardPatch
from crewline.schema.fleet.boards import Board, BoardView
from crewline.schema.fleet.digest import Digest
from crewline.schema.fleet.roster import AgentWorkspace, Blocker, RosterEntry
from crewline.schema.fleet.stalls import Stall
from crewline.schema.pages import Connection
from crewline.store.channels import agent_channels
from crewline.store.fleet import blockers, boards, digest, roster, stalls
from crewline.store.paging import Page, Window, fetch_page


@strawberry.type
class Query:
    @resolved(Connection[RosterEntry])
    @staticmethod
    async def roster(
        info: Info,
        scope: Annotated[RosterScope, about("How far to look.")] = RosterScope.NEIGHBORHOOD,
        vantage: Annotated[
            str | None, about("From whom, by handle. By default the caller.")
        ] = None,
        first: First = 50,
        after: After = None,
    ) -> Page[roster.RosterEntry]:
        """Visible agents around the vantage, by handle. From a user, every scope is its fleet."""
        listing = roster.listing(scope, vantage or info.context.caller.handle)
        return await info.context.read(fetch_page, listing, Window.forward(first, after))

    @resolved(Connection[BoardView])
    @staticmethod
    async def agent_boards(
        info: Info,
        filter: Annotated[BoardFilter | None, about("Which boards.")] = None,
        first: First = 20,
        after: After = None,
    ) -> Page[boards.BoardView]:
        """The boards of visible agents, by handle; at most 100 a page."""
        info.context.require_caller()
        if filter:
            filter.ref = clean_ref(filter.ref, "ref")
        listing = boards.listing(**vars(filter)) if filter else boards.listing()
        window = Window.forward(first, after, boards.MAX_BOARDS)
        return await info.context.read(fetch_page, listing, window)

    @resolved(list[Blocker], cost=2000)
    @staticmethod
    async def blockers(info: Info) -> list[blockers.Blocker]:
        """Which visible agents are blocked on whom, longest first, with cycles flagged."""
        return await info.context.read(blockers.list_all)

    @resolved(list[Stall], cost=100)
    @staticmethod
    async def stalls(info: Info) -> list[stalls.Stall]:
        """Oldest first: for a user those of her agents, for an agent those that it was told of."""
        return await info.context.read(stalls.list_all)

    @resolved(Digest, cost=2000)
    @staticmethod
    async def digest(
        info: Info, since: Annotated[datetime, about("Such as when the caller left.")]
    ) -> digest.Digest:
        """What was decided, finished and failed since a time, and what is stuck now."""
        return await info.context.read(digest.read, since)


@strawberry.type
class Mutation:
    @resolved(Board)
    @staticmethod
    async def update_board(
        info: Info, patch: Annotated[BoardPatch, about("What to change.")]
    ) -> boards.Board:
        """Changes the calling agent's own board."""
        info.context.caller.require_agent("write a board")
        return await info.context.write(boards.update, patch.cleaned())

    @resolved(RosterEntry)
    @staticmethod
    async def set_presence(
        info: Info,
        working: Annotated[bool, about("Posting an ask clears it.")],
        activity: Annotated[str | None, about("One line of up to 200 characters.")] = None,
    ) -> roster.RosterEntry:
        """Says what the calling agent is doing."""
        activity = clean_optional_name(activity, "activity", 200)
        return await info.context.write(roster.set_presence, working, activity)

    @resolved(AgentWorkspace)
    @staticmethod
    async def open_agent_workspace(info: Info, agent: Handle) -> agent_channels.Workspace:
        """For members of the agent's home channel."""
        return await info.context.write(agent_channels.open_workspace, agent)
