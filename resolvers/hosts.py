"""For the programs that handle an inbox, and for those who oversee them."""

from typing import Annotated

import strawberry
from strawberry import ID

from crewline.core.errors import invalid
from crewline.core.names import clean_name, clean_note, clean_optional_name, parse_id
from crewline.schema.context import Info
from crewline.schema.declare import After, First, Handle, about, resolved
from crewline.schema.fleet.hosts import HostLease, SetAsideItem
from crewline.schema.fleet.roster import RosterEntry
from crewline.schema.pages import Connection
from crewline.store.fleet import hosts, roster
from crewline.store.messages import set_aside
from crewline.store.paging import Page, Window, fetch_page

Host = Annotated[str, about("Up to 64 characters that no other host uses.")]
ItemIds = Annotated[list[ID], about("The items' ids.")]


@strawberry.type
class Query:
    @resolved(Connection[SetAsideItem])
    @staticmethod
    async def set_aside_items(
        info: Info, first: First = 50, after: After = None
    ) -> Page[set_aside.SetAsideItem]:
        """Of the caller, and of the agents that it owns or is above. Oldest first."""
        listing = set_aside.listing(info.context.caller)
        return await info.context.read(fetch_page, listing, Window.forward(first, after))


@strawberry.type
class Mutation:
    @resolved(HostLease)
    @staticmethod
    async def renew_host(
        info: Info,
        host: Host,
        machine: Annotated[str, about("Where it runs, for another host to be told.")],
        turn: Annotated[str | None, about("Names the turn under way. Null between turns.")] = None,
    ) -> hosts.HostLease:
        """Takes or keeps the lease on the caller's inbox. Refused while another host has it.

        An agent shows as working from the start of a turn to its end.
        """
        info.context.require_caller()
        host, machine = clean_name(host, "host"), clean_name(machine, "machine", 255)
        turn = clean_optional_name(turn, "turn", 64)
        return await info.context.write(hosts.renew, host, machine, turn)

    @resolved(bool)
    @staticmethod
    async def release_host(info: Info, host: Host) -> bool:
        """Gives the lease up. False if this host did not have it."""
        info.context.require_caller()
        return await info.context.write(hosts.release, clean_name(host, "host"))

    @resolved(RosterEntry)
    @staticmethod
    async def stop_turn(info: Info, agent: Handle) -> roster.RosterEntry:
        """For its owner or an agent above it: has the agent's host end the turn under way."""
        return await info.context.write(hosts.request_stop, agent)

    @resolved(int)
    @staticmethod
    async def set_aside(
        info: Info,
        ids: ItemIds,
        problem: Annotated[str, about("What went wrong, in up to 1,000 characters.")],
    ) -> int:
        """Takes items out of the inbox unhandled, and gives the owner a STALLED item.

        Returns how many were still there.
        """
        info.context.require_caller()
        if not (cleaned := clean_note(problem, "problem", 1000)):
            raise invalid("problem must say what went wrong.")
        items = [parse_id(id) for id in ids]
        return await info.context.write(set_aside.set_aside, items, cleaned)

    @resolved(int)
    @staticmethod
    async def settle_set_aside(
        info: Info,
        ids: ItemIds,
        retry: Annotated[bool, about("True puts them back in the inbox. False drops them.")],
    ) -> int:
        """For their account's owner, or an agent above it. Returns how many were set aside."""
        items = [parse_id(id) for id in ids]
        return await info.context.write(set_aside.settle, items, retry)
