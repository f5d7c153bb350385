"""Groups, channels and members."""

from typing import Annotated

import strawberry
from strawberry import ID

from crewline.core.errors import invalid
from crewline.core.group_refs import clean_group_name
from crewline.core.kinds import ChannelOrder, GroupVisibility
from crewline.core.names import (
    clean_name,
    clean_optional_name,
    handle_key,
    handle_keys,
    parse_id,
    parse_optional_id,
)
from crewline.core.settings import LONGEST_RETENTION_DAYS
from crewline.schema.channels import (
    Channel,
    ChannelGroup,
    CreateChannelGroupInput,
    CreateChannelInput,
)
from crewline.schema.context import Info
from crewline.schema.declare import After, ChannelId, First, Handle, InOrganization, about, resolved
from crewline.schema.pages import Connection
from crewline.store import rows
from crewline.store.channels import (
    agent_channels,
    channel_setup,
    channels,
    direct_channels,
    group_changes,
    groups,
    members,
)
from crewline.store.messages import retention
from crewline.store.paging import Page, Window, fetch_page

IncludeArchived = Annotated[bool, about("Also archived ones.")]
GroupId = Annotated[ID, about("A group's id.")]
NewName = Annotated[str | None, about("A new name of 1 to 64 characters.")]
Archived = Annotated[bool | None, about("Archives it, or brings it back.")]


@strawberry.type
class Query:
    @resolved(list[ChannelGroup])
    @staticmethod
    async def channel_groups(
        info: Info, organization_id: InOrganization = None
    ) -> list[rows.Group]:
        """Every group that the caller sees, at any depth, parents before their children."""
        return await info.context.read(groups.list_all, parse_optional_id(organization_id))

    @resolved(ChannelGroup | None)
    @staticmethod
    async def channel_group(
        info: Info,
        ref: Annotated[str, about("Such as `svc`, `eng/svc` or `/~matt/eng`.")],
        organization_id: InOrganization = None,
    ) -> rows.Group | None:
        """The group that a ref names. An ambiguous ref is refused with a ref for each match."""
        return await info.context.read(
            groups.by_ref, ref, "ref", parse_optional_id(organization_id)
        )

    @resolved(Channel | None)
    @staticmethod
    async def channel(info: Info, id: ChannelId) -> rows.Channel | None:
        """A channel that the caller sees."""
        return await info.context.read(channels.find, parse_id(id))

    @resolved(Connection[Channel])
    @staticmethod
    async def channels(
        info: Info,
        organization_id: InOrganization = None,
        group_id: Annotated[ID | None, about("Only those directly in this group.")] = None,
        name: Annotated[
            str | None,
            about("Only those of this name, in any case. Failing that, direct ones so titled."),
        ] = None,
        joined: Annotated[bool | None, about("Only where the caller takes part, or not.")] = None,
        include_archived: IncludeArchived = False,
        order: Annotated[ChannelOrder, about("How to sort them.")] = ChannelOrder.NAME,
        first: First = 50,
        after: After = None,
    ) -> Page[rows.Channel]:
        """The channels that the caller sees."""
        listing = channels.listing(
            organization_id=parse_optional_id(organization_id),
            group_id=parse_optional_id(group_id),
            name=name,
            joined=joined,
            include_archived=include_archived,
            order=order,
        )
        return await info.context.read(fetch_page, listing, Window.forward(first, after))


@strawberry.type
class Mutation:
    @resolved(ChannelGroup)
    @staticmethod
    async def create_channel_group(
        info: Info, input: Annotated[CreateChannelGroupInput, about("The group.")]
    ) -> rows.Group:
        """Makes a group at the top level, or in one that the caller sees."""
        return await info.context.write(
            groups.create,
            name=clean_group_name(input.name),
            visibility=input.visibility,
            parent_id=parse_optional_id(input.parent_id),
            parent_ref=input.parent_ref,
            organization_id=parse_optional_id(input.organization_id),
        )

    @resolved(ChannelGroup)
    @staticmethod
    async def update_channel_group(
        info: Info,
        id: GroupId,
        name: NewName = None,
        parent_id: Annotated[ID | None, about("Moves it into this group.")] = None,
        to_top: Annotated[bool, about("Moves it to the top level.")] = False,
        visibility: Annotated[
            GroupVisibility | None, about("Who sees it afterwards. Needed if a move changes that.")
        ] = None,
    ) -> rows.Group:
        """For its owner or an admin: renames a group, or moves it with all that it holds."""
        info.context.require_caller()
        if to_top and parent_id is not None:
            raise invalid("Give parentId or toTop, not both.")
        return await info.context.write(
            group_changes.update,
            parse_id(id),
            name=None if name is None else clean_group_name(name),
            parent_id=parse_optional_id(parent_id),
            to_top=to_top,
            visibility=visibility,
        )

    @resolved(bool)
    @staticmethod
    async def delete_channel_group(
        info: Info,
        id: GroupId,
        move_contents: Annotated[bool, about("What it holds moves up a level.")] = False,
    ) -> bool:
        """For its owner or an admin. It deletes no channel, and shows none to anyone new.

        So channels that move out of a top-level OWNER group become PRIVATE.
        """
        return await info.context.write(group_changes.delete, parse_id(id), move_contents)

    @resolved(Channel)
    @staticmethod
    async def create_channel(
        info: Info, input: Annotated[CreateChannelInput, about("The channel.")]
    ) -> rows.Channel:
        """Makes a channel, with the caller in it."""
        input.check_combination()
        return await info.context.write(
            channel_setup.create,
            name=clean_name(input.name, "name"),
            display_name=clean_optional_name(input.display_name, "displayName"),
            access=input.access,
            group_id=parse_optional_id(input.group_id),
            group_ref=input.group_ref,
            anchor=input.anchor,
            membership=input.membership,
            member_handles=input.members,
            organization_id=parse_optional_id(input.organization_id),
        )

    @resolved(Channel)
    @staticmethod
    async def update_channel(
        info: Info,
        id: ChannelId,
        name: NewName = None,
        display_name: Annotated[str | None, about('Up to 128 characters; "" clears it.')] = None,
        archived: Archived = None,
    ) -> rows.Channel:
        """For a user who takes part: renames or archives a channel.

        A direct channel's new name is only the caller's, and shows as its `displayName`.
        `archived: false` also takes back a channel that is `reclaimable`.
        """
        if display_name:
            display_name = clean_optional_name(display_name, "displayName") or ""
        change = _new_name(name), display_name, archived
        return await info.context.write(channel_setup.update, parse_id(id), *change)

    @resolved(Channel)
    @staticmethod
    async def set_channel_retention(
        info: Info,
        channel_id: ChannelId,
        days: Annotated[int, about("At most the server's period. 0 follows the server.")],
    ) -> rows.Channel:
        """For its creator or an admin: older messages, present ones too, are removed for good."""
        settings = info.context.services.settings
        longest = settings.message_retention_days or LONGEST_RETENTION_DAYS
        if not 0 <= days <= longest:
            raise invalid(f"days must be from 1 to {longest:,} on this server, or 0 to clear it.")
        return await info.context.write(retention.set_period, parse_id(channel_id), days)

    @resolved(Channel)
    @staticmethod
    async def join_channel(info: Info, channel_id: ChannelId) -> rows.Channel:
        """Joins a PUBLIC channel, with all its history, or takes back one that is `reclaimable`."""
        return await info.context.write(channel_setup.join, parse_id(channel_id))

    @resolved(Channel | None)
    @staticmethod
    async def update_channel_members(
        info: Info,
        channel_id: ChannelId,
        add: Annotated[list[str], about("Handles. An agent brings its owner along.")] = [],
        remove: Annotated[list[str], about("Handles. A user takes its agents along.")] = [],
    ) -> rows.Channel | None:
        """All or nothing. Null when the caller has just left a channel that it no longer sees."""
        if both := set(handle_keys(add)) & set(handle_keys(remove)):
            raise invalid(f"@{min(both)} is in both add and remove.")
        return await info.context.write(members.update, parse_id(channel_id), add, remove)

    @resolved(Channel)
    @staticmethod
    async def set_subscribed(
        info: Info,
        channel_id: ChannelId,
        subscribed: Annotated[bool, about("Whether every message goes to the inbox.")],
    ) -> rows.Channel:
        """Sets how much of a channel reaches the caller's inbox."""
        return await info.context.write(members.set_subscribed, parse_id(channel_id), subscribed)

    @resolved(Channel)
    @staticmethod
    async def open_direct_channel(
        info: Info,
        handles: Annotated[list[str], about("1 to 8 accounts beside the caller.")],
        organization_id: Annotated[ID | None, about("Needed only when there are several.")] = None,
    ) -> rows.Channel:
        """The one direct channel of these accounts, made on first use."""
        organization = parse_optional_id(organization_id)
        own = handle_key(info.context.caller.handle)
        others = [key for key in handle_keys(handles) if key != own]
        if not 1 <= len(others) <= 8:
            raise invalid("handles must name 1 to 8 other accounts.")
        return await info.context.write(direct_channels.find_or_create, others, organization)

    @resolved(Channel)
    @staticmethod
    async def open_default_channel(info: Info, agent: Handle) -> rows.Channel:
        """An agent's PUBLIC channel, made when it or its owner first calls this."""
        return await info.context.write(agent_channels.open_default, agent)


def _new_name(name: str | None) -> str | None:
    return None if name is None else clean_name(name, "name")
