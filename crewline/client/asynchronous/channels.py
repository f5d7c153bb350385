"""Finding, making and joining channels."""

import difflib
import re
from collections.abc import Sequence

from crewline.client import operations
from crewline.client.asynchronous.session import AsyncSession
from crewline.client.channel_names import (
    direct_handles,
    label,
    location_and_name,
    location_of,
    unique_names,
)
from crewline.client.results import Joined, MemberChanges, member_changes
from crewline.client.types import (
    Channel,
    ChannelAccess,
    ChannelName,
    CreateChannelGroupInput,
    CreateChannelInput,
    Group,
    GroupVisibility,
    ListedChannel,
    Member,
    Topic,
)
from crewline.core.errors import Code, Refusal, invalid, not_found
from crewline.core.names import DEFAULT_TOPIC, fold, handle_keys


class AsyncChannels:
    """A channel's name is such as ops, #ops, eng/infra/#ops or @ana. None is an agent's home."""

    def __init__(self, session: AsyncSession) -> None:
        self._session = session

    async def find(self, name: str | None = None) -> Channel:
        """The one channel that a name means, whether or not the caller takes part."""
        name = (name or "").strip()
        if not name:
            home = (await self._session.execute(operations.home_channel()))["viewer"]["homeChannel"]
            if home is None:
                raise invalid("Name a channel, such as #ops, eng/infra/#ops or @ana.")
            return home
        matches = await self._matches(name)
        matches = [one for one in matches if not one["archived"]] or matches
        if not matches:
            raise not_found(f"The channel {name}")
        if len(matches) > 1:
            ways = ", ".join(unique_names(matches))
            raise invalid(f"{name} names more than one channel. Use one of: {ways}")
        return matches[0]

    async def find_joined(self, name: str | None = None) -> Channel:
        """Refuses an outsider, to whom the API would show the channel as merely empty."""
        channel = await self.find(name)
        if channel["joined"]:
            return channel
        may_join = channel["access"] == "PUBLIC" or channel["reclaimable"]
        way_in = "Join it" if may_join else "Ask a member to add you"
        said = f"You are not in {label(channel)}. {way_in} first."
        if channel["kind"] == "HOME":
            said = f"{label(channel)} is another agent's home. Write to @{channel['name']} instead."
        raise Refusal(Code.NOT_FOUND, said)

    async def find_or_open(self, name: str | None = None) -> Channel:
        """As `find_joined`, but a direct channel is made on first use."""
        if handles := direct_handles(name or ""):
            request = operations.open_direct_channel(handles=handles)
            return (await self._session.execute(request, repeatable=True))["openDirectChannel"]
        return await self.find_joined(name)

    async def visible(self, *, archived: bool = False) -> list[ListedChannel]:
        """All that the caller sees, by name."""
        return await self._session.all_pages(
            operations.visible_channels(archived=archived),
            lambda data: data["channels"],
        )

    async def with_unread(self) -> list[ListedChannel]:
        """Of the caller's 200 most recently active, those with unread messages, in that order."""
        active = (await self._session.execute(operations.active_channels()))["channels"]["nodes"]
        return [one for one in active if one["unreadCount"]]

    async def topics(self, channel: ChannelName) -> list[Topic]:
        """Most recently active first, with the archived ones."""
        return await self._session.all_pages(
            operations.topics(channel=channel["id"]),
            lambda data: data["topics"],
        )

    async def find_topic(self, channel: ChannelName, name: str) -> Topic:
        """Refuses a name that no topic has, and names the near ones."""
        topics, wanted = {fold(one["name"]): one for one in await self.topics(channel)}, fold(name)
        if wanted in topics:
            return topics[wanted]
        near = difflib.get_close_matches(wanted, topics) + [one for one in topics if wanted in one]
        offered = ", ".join(
            repr(topics[one]["name"]) for one in [*dict.fromkeys(near or topics)][:5]
        )
        advice = f"Near it: {offered}." if near else f"Its latest topics: {offered or 'none'}."
        raise Refusal(Code.NOT_FOUND, f"{label(channel)} has no topic {name!r}. {advice}")

    async def require_topic(self, channel: ChannelName, topic: str) -> None:
        """As `find_topic`, but the default topic need not have been used yet."""
        if fold(topic) != DEFAULT_TOPIC:
            await self.find_topic(channel, topic)

    async def update_topic(
        self, topic: Topic, *, name: str | None = None, archived: bool | None = None
    ) -> Topic:
        """Renames a topic that `find_topic` or `topics` gave, archives it or brings it back."""
        request = operations.update_topic(id=topic["id"], name=name, archived=archived, merge=False)
        return (await self._session.execute(request, repeatable=True))["updateTopic"]

    async def merge_topic(self, topic: Topic, *, into: Topic) -> Topic:
        """Moves all its messages into another topic of its channel, and frees its name."""
        if topic["id"] == into["id"]:
            raise invalid("A topic cannot be merged into itself. Name another.")
        request = operations.update_topic(id=topic["id"], name=into["name"], merge=True)
        return (await self._session.execute(request, repeatable=True))["updateTopic"]

    async def members(self, channel: ChannelName) -> list[Member]:
        """Who takes part in a channel that `find` or a message gave."""
        return await self._session.all_pages(
            operations.members(id=channel["id"]),
            lambda data: data["channel"]["members"] if data["channel"] else None,
        )

    async def change_members(
        self, channel: ChannelName, *, add: Sequence[str] = (), remove: Sequence[str] = ()
    ) -> MemberChanges:
        """By handle. An agent brings its owner along, and a user takes her agents with her."""
        before = await self.members(channel)
        request = operations.change_members(id=channel["id"], add=list(add), remove=list(remove))
        await self._session.execute(request)
        return member_changes(before, await self.members(channel), add, remove)

    async def join(self, name: str | None, *, subscribed: bool | None = None) -> Joined:
        """`subscribed` puts all its messages in the inbox. It works for a member too."""
        before = channel = await self.find(name)
        if not channel["joined"]:
            joining = operations.join_channel(id=channel["id"])
            channel = (await self._session.execute(joining, repeatable=True))["joinChannel"]
        if subscribed is not None:
            setting = operations.set_subscribed(id=channel["id"], subscribed=subscribed)
            channel = (await self._session.execute(setting, repeatable=True))["setSubscribed"]
        return Joined(channel, changed=channel != before)

    async def update(
        self,
        channel: ChannelName,
        *,
        name: str | None = None,
        display_name: str | None = None,
        archived: bool | None = None,
    ) -> Channel:
        """Renames a channel, archives it or brings it back. Only users may.

        A direct channel's new name is the caller's own, and comes back as its `displayName`.
        """
        request = operations.update_channel(
            id=channel["id"], name=name, display_name=display_name, archived=archived
        )
        return (await self._session.execute(request, repeatable=True))["updateChannel"]

    async def release_held(self, channel: ChannelName) -> int:
        """Lets through what the loop guard holds there. Only users may. How many items."""
        return (await self._session.execute(operations.release_held(id=channel["id"])))[
            "releaseHeld"
        ]

    async def create(
        self,
        name: str,
        *,
        members: Sequence[str] = (),
        access: ChannelAccess | None = None,
        group: str | None = None,
        anchor: str | None = None,
        tree: bool = False,
        organization_id: str | None = None,
    ) -> Channel:
        """`name` may hold the group or the anchor agent, as in eng/infra/#ops or @lead/#ops.

        The members of a `tree` channel are its anchor and all the agents under that.
        """
        location, name = location_and_name(name.strip())
        if location and direct_handles(location):
            anchor, location = location, None
        if location and group:
            raise invalid("Give the group in the name or on its own, not both.")
        group_ref, group_id = await self._ref_or_id(group or location)
        fields: CreateChannelInput = {
            "name": name,
            "members": list(members),
            "access": access,
            "groupRef": group_ref,
            "groupId": group_id,
            "anchor": anchor,
            "membership": "TREE" if tree else "EXPLICIT",
            "organizationId": organization_id,
        }
        made = await self._session.execute(operations.create_channel(input=fields))
        return made["createChannel"]

    async def groups(self) -> list[Group]:
        """The folders of channels that the caller sees."""
        return (await self._session.execute(operations.groups()))["channelGroups"]

    async def create_group(
        self,
        name: str,
        *,
        parent: str | None = None,
        shared: bool = False,
        organization_id: str | None = None,
    ) -> Group:
        """`name` may hold its parent, as in eng/infra. The whole organization sees a shared one."""
        if not parent:
            parent, _, name = name.strip().rpartition("/")
        parent_ref, parent_id = await self._ref_or_id(parent)
        fields: CreateChannelGroupInput = {
            "name": name,
            "parentRef": parent_ref,
            "parentId": parent_id,
            "visibility": "SHARED" if shared else None,
            "organizationId": organization_id,
        }
        made = await self._session.execute(operations.create_group(input=fields))
        return made["createChannelGroup"]

    async def find_group(self, ref: str, organization_id: str | None = None) -> Group:
        """The one group that a ref such as infra, eng/infra or /~ana/eng means."""
        request = operations.group_by_ref(ref=ref, organization=organization_id)
        group = (await self._session.execute(request))["channelGroup"]
        if group is None:
            raise not_found(f"The group {ref}")
        return group

    async def update_group(
        self,
        group: Group,
        *,
        name: str | None = None,
        parent: Group | None = None,
        to_top: bool = False,
        visibility: GroupVisibility | None = None,
    ) -> Group:
        """Renames or moves a group. A move that changes who sees it needs that `visibility`."""
        request = operations.update_group(
            id=group["id"],
            name=name,
            parent=parent["id"] if parent else None,
            to_top=to_top,
            visibility=visibility,
        )
        return (await self._session.execute(request, repeatable=True))["updateChannelGroup"]

    async def delete_group(self, group: Group, *, move_contents: bool = False) -> None:
        """One that is not empty needs `move_contents`, which moves what it holds up a level."""
        request = operations.delete_group(id=group["id"], move_contents=move_contents)
        await self._session.execute(request)

    async def _matches(self, name: str) -> list[Channel]:
        if by_id := re.fullmatch(r"(?i)id:\s*(\d+)( \(.*\))?", name):
            found = (await self._session.execute(operations.channel_by_id(id=by_id[1])))["channel"]
            return [found] if found else []
        if handles := direct_handles(name):
            return await self._direct_channels(handles)
        location, bare_name = location_and_name(name)
        named = await self._named(bare_name)
        if location is None:
            return named
        if location and not direct_handles(location):
            location = (await self.find_group(location))["ref"]
        return [one for one in named if fold(location_of(one)) == fold(location)]

    async def _named(self, name: str) -> list[Channel]:
        return await self._session.all_pages(
            operations.channels_named(name=name),
            lambda data: data["channels"],
        )

    async def _direct_channels(self, handles: list[str]) -> list[Channel]:
        """Checked by their members: `a-b` with `c` has the same name as `a` with `b-c`."""
        me = (await self._session.execute(operations.viewer()))["viewer"]["account"]
        wanted = sorted(handle_keys([me["handle"], *handles]))
        found = []
        for channel in await self._named("-".join(["dm", *wanted])):
            if channel["kind"] == "DIRECT":
                members = await self.members(channel)
                inside = [one["account"]["handle"] for one in members if not one["overseer"]]
                found += [channel] if sorted(handle_keys(inside)) == wanted else []
        return found

    async def _ref_or_id(self, ref: str | None) -> tuple[str | None, str | None]:
        """The API takes a group's ref from agents, and its id from users."""
        if not ref:
            return None, None
        me = (await self._session.execute(operations.viewer()))["viewer"]["account"]
        return (ref, None) if me["kind"] == "AGENT" else (None, (await self.find_group(ref))["id"])
