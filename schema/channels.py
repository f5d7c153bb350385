"""Groups, channels and their members."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from strawberry import ID

from crewline.core.errors import invalid
from crewline.core.kinds import ChannelAccess, ChannelKind, GroupVisibility, MembershipMode
from crewline.schema.accounts.accounts import WHICH_ORGANIZATION, Account
from crewline.schema.context import Info
from crewline.schema.declare import (
    After,
    First,
    InTopic,
    Loaded,
    field,
    id_field,
    input_type,
    later,
    output,
    resolved,
)
from crewline.schema.pages import Connection
from crewline.store import rows
from crewline.store.accounts import accounts
from crewline.store.channels import channels, direct_channels, groups
from crewline.store.messages import inbox, messages, pins, retention, unread
from crewline.store.paging import Page, Window, fetch_pages

if TYPE_CHECKING:
    from crewline.schema.messages.messages import Message

GroupType = Annotated["ChannelGroup", later("channels")]
ChannelType = Annotated["Channel", later("channels")]
MessageType = Annotated["Message", later("messages.messages")]


@output()
class ChannelGroup:
    """A folder of channels and groups. Whoever sees it may create in it."""

    id: ID = id_field()
    organization_id: ID = field("Where it belongs.")
    name: str = field("Unique under its parent, or at the top among its owner's.")
    ref: str = field("Owner-qualified, such as /~matt/eng/infra.")
    visibility: GroupVisibility = field("That of its top-level group.")

    @resolved(Account, shared=True)
    @staticmethod
    def owner(root: rows.Group, info: Info) -> Loaded[rows.Account]:
        """The user who made it, or whose agent did."""
        return info.context.profile(root.owner_id)

    @resolved(GroupType | None, shared=True)
    @staticmethod
    def parent(root: rows.Group, info: Info) -> Loaded[rows.Group]:
        """Null at the top level."""
        return info.context.load(groups.lookup.visible, root.parent_id)

    @resolved(list[GroupType], size=5)
    @staticmethod
    def children(root: rows.Group, info: Info) -> Loaded[list[rows.Group]]:
        """The groups directly in it, by name."""
        return info.context.load(groups.children, root.id)

    @resolved(Connection[ChannelType])
    @staticmethod
    def channels(
        root: rows.Group, info: Info, first: First = 50, after: After = None
    ) -> Loaded[Page[rows.Channel]]:
        """The unarchived channels directly in it that the caller sees, by name."""
        window = Window.forward(first, after)
        return info.context.load(fetch_pages, root.id, channels.IN_GROUP, window)


@output()
class Member:
    """A participant of a channel."""

    account: Account = field("Who it is.")
    overseer: bool = field("Whether it is there only because it owns a member.")
    joined_at: datetime | None = field("Null in a TREE channel.")


@output()
class Channel:
    """Seeing one shows its name and members. All else needs taking part."""

    id: ID = id_field()
    organization_id: ID = field("Where it belongs.")
    name: str = field("Unique in its place, among the channels that its creator saw.")
    kind: ChannelKind = field("What it is for.")
    access: ChannelAccess = field("What the audience of its place may do.")
    membership: MembershipMode = field("How its members are decided.")
    created_at: datetime = field("When it was made.")
    archived: bool = field("An archived channel can be read and searched, and refuses posts.")
    deserted: bool = field(
        "Archived since nobody was left in it, or in a direct one only one party. Its name is free."
    )

    @resolved(str | None)
    @staticmethod
    def display_name(root: rows.Channel, info: Info) -> Loaded[str] | str:
        """A longer name. That of a direct channel is the caller's own."""
        if root.kind == ChannelKind.DIRECT:
            return info.context.load(channels.participation, root.id, "title")
        return root.display_name

    @resolved(list[Account], size=2)
    @staticmethod
    def parties(root: rows.Channel, info: Info) -> Loaded[list[rows.Account]] | list[rows.Account]:
        """Whom a direct channel is between, by handle, also once they have left. Else empty."""
        if root.kind == ChannelKind.DIRECT:
            return info.context.load(direct_channels.parties, root.id)
        return []

    @resolved(bool)
    @staticmethod
    def reclaimable(root: rows.Channel, info: Info) -> Loaded[bool] | bool:
        """Whether the caller was the last to leave it, and so may take it back."""
        return root.deserted and info.context.load(channels.reclaimable, root.id)

    @resolved(ChannelGroup | None)
    @staticmethod
    def group(root: rows.Channel, info: Info) -> Loaded[rows.Group]:
        """Null also where the caller cannot see the group."""
        return info.context.load(groups.lookup.visible, root.group_id)

    @resolved(Account | None)
    @staticmethod
    def anchor(root: rows.Channel, info: Info) -> Loaded[rows.Account]:
        """The agent that it is attached to. Null also where the caller cannot see that one."""
        return info.context.load(accounts.lookup.visible, root.anchor_id)

    @resolved(Account | None, shared=True)
    @staticmethod
    def created_by(root: rows.Channel, info: Info) -> Loaded[rows.Account]:
        """Null for direct and default channels. A home channel is its agent's owner's."""
        return info.context.profile(root.created_by_id)

    @resolved(datetime | None)
    @staticmethod
    def last_message_at(root: rows.Channel, info: Info) -> Loaded[datetime]:
        """Null also where the caller takes no part."""
        return info.context.load(channels.participation, root.id, "last_message_at")

    @resolved(bool)
    @staticmethod
    def joined(root: rows.Channel, info: Info) -> Loaded[bool]:
        """Whether the caller takes part."""
        return info.context.load(channels.participation, root.id, "joined")

    @resolved(bool)
    @staticmethod
    def subscribed(root: rows.Channel, info: Info) -> Loaded[bool]:
        """Whether every message goes to the caller's inbox."""
        return info.context.load(channels.participation, root.id, "subscribed")

    @resolved(int, cost=5)
    @staticmethod
    def unread_count(root: rows.Channel, info: Info) -> Loaded[int]:
        """Others' messages past the caller's read marks. Stops counting at 100."""
        return info.context.load(unread.counts, root.id, "channel_id")

    @resolved(int)
    @staticmethod
    def held_count(root: rows.Channel, info: Info) -> Loaded[int]:
        """How many inbox items the loop guard holds here."""
        return info.context.load(inbox.held_counts, root.id)

    @resolved(int | None)
    @staticmethod
    def retention_days(root: rows.Channel, info: Info) -> Loaded[int | None]:
        """How long messages are kept, by its own period or the server's. Null is for ever."""
        return info.context.load(retention.periods, root.id)

    @resolved(Connection[Member])
    @staticmethod
    def members(
        root: rows.Channel, info: Info, first: First = 50, after: After = None
    ) -> Loaded[Page[channels.Member]]:
        """Its participants, by handle."""
        window = Window.forward(first, after)
        return info.context.load(fetch_pages, root.id, channels.MEMBERS, window)

    @resolved(list[MessageType], name="pins", size=10)
    @staticmethod
    def pinned_messages(root: rows.Channel, info: Info) -> Loaded[list[rows.Message]]:
        """Its pinned messages, oldest first. There are at most 50."""
        return info.context.load(pins.in_channels, root.id)

    @resolved(Connection[MessageType])
    @staticmethod
    def messages(
        root: rows.Channel,
        info: Info,
        topic: InTopic = None,
        first: First = 50,
        after: After = None,
    ) -> Loaded[Page[rows.Message]]:
        """Newest first."""
        return info.context.load(messages.pages, root.id, topic, Window.forward(first, after))


@input_type
class CreateChannelGroupInput:
    """A new group."""

    name: str = field("1 to 64 characters, with no `/` and no leading `~`.")
    visibility: GroupVisibility | None = field("The parent's, or else OWNER.", default=None)
    parent_id: ID | None = field("How a user names the parent.", default=None)
    parent_ref: str | None = field(
        "How an agent does: `svc`, `eng/svc`, `/~matt/eng`.", default=None
    )
    organization_id: ID | None = field(WHICH_ORGANIZATION, default=None)


@input_type
class CreateChannelInput:
    """A new channel: at the top level, in a group, or attached to an anchor."""

    name: str = field("1 to 64 characters.")
    display_name: str | None = field("Up to 128 characters.", default=None)
    access: ChannelAccess | None = field(
        "By default PRIVATE at the top level and LISTED in a group. Always LISTED when attached.",
        default=None,
    )
    group_id: ID | None = field("How a user names the group.", default=None)
    group_ref: str | None = field(
        "How an agent does: `svc`, `eng/svc`, `/~matt/eng`.", default=None
    )
    anchor: str | None = field("An agent of the caller's owner set, by handle.", default=None)
    membership: MembershipMode = field("TREE needs an anchor.", default=MembershipMode.EXPLICIT)
    members: list[str] = field("Handles to add beside the creator.", default_factory=list)
    organization_id: ID | None = field(WHICH_ORGANIZATION, default=None)

    def check_combination(self) -> None:
        is_attached, is_tree = self.anchor is not None, self.membership == MembershipMode.TREE
        if is_attached and (self.group_id is not None or self.group_ref is not None):
            raise invalid("A channel has one place: give a group or an anchor, not both.")
        if is_attached and self.access not in (None, ChannelAccess.LISTED):
            raise invalid("access must be LISTED for a channel with an anchor. Leave it out.")
        if is_tree and not is_attached:
            raise invalid("A TREE channel needs an anchor.")
        if is_tree and self.members:
            raise invalid("members must be empty: a TREE channel's members follow the agent tree.")
