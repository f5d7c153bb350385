"""A client that reads once, and from then on keeps up by applying events."""

from tests.model.reads import same, same_by_id
from tests.model.shown import (
    BOARD,
    CHANNEL,
    GROUP,
    MESSAGE,
    shown_board,
    shown_channel,
    shown_group,
    shown_message,
    without_nested,
)

EVENT = f"""
    __typename cursor
    ... on MessagePosted {{ message {{ {MESSAGE} }} }}
    ... on MessageUpdated {{ message {{ {MESSAGE} }} }}
    ... on TopicChanged {{ topic {{ id channelId name archived mergedInto {{ id }} }} }}
    ... on ChannelChanged {{ channel {{ {CHANNEL} }} }}
    ... on ChannelLeft {{ channelId }}
    ... on ChannelGroupChanged {{ group {{ {GROUP} }} }}
    ... on ChannelGroupRemoved {{ groupId }}
    ... on AccountChanged {{ account {{ handle }} }}
    ... on WorkItemChanged {{ workItem {{ id state }} }}
    ... on AgentBoardChanged {{ board {{ {BOARD} }} }}
    ... on AgentPresenceChanged {{ entry {{ agent {{ handle }} }} }}
"""
# These come when the server likes, so two readers need not get the same ones.
UNTIMED = {"InboxChanged", "AgentPresenceChanged", "LeasesChanged"}


def check_event(world, who, event):
    """It must be one that `who` may see now, with its subject as it is now."""
    what = f"{who} got {event}"
    match event:
        case {"message": {"id": id} as found}:
            assert world.takes_part(who, world.messages[id].channel), what
            same(found, shown_message(world, who, world.messages[id]), what)
        case {"topic": {"id": id} as found}:
            topic = world.topics.get(id) or world.merged[id]
            assert world.takes_part(who, topic.channel), what
            same(found["name"], topic.name, what)
            same(found["mergedInto"], topic.merged_into and {"id": topic.merged_into}, what)
            assert topic.merged_into or found["archived"] == topic.archived, what
        case {"channel": {"id": id} as found}:
            assert world.sees_channel(who, world.channels[id]), what
            same(found, shown_channel(world, who, world.channels[id]), what)
        case {"channelId": id}:
            assert not world.takes_part(who, id), what
        case {"workItem": {"id": id, "state": state}}:
            assert world.takes_part(who, world.work[id].channel), what
            same(state, world.work[id].state, what)
        case {"group": {"id": id} as found}:
            same(found, shown_group(world, who, id), what)
        case {"groupId": id}:
            assert not (id in world.groups and world.sees_group(who, world.groups[id])), what
        case {"account": {"handle": handle}}:
            assert world.hears_of(who, handle), what
        case {"entry": {"agent": {"handle": handle}}}:
            assert world.sees_account(who, handle), what
        case {"board": {"agent": {"handle": handle}} as found}:
            assert world.sees_account(who, handle), what
            same(found, shown_board(world, handle), what)


def _parent_of(group):
    return group["parent"] and group["parent"]["id"]


class Follower:
    def __init__(self, client):
        self.client = client
        self.histories = {}  # by channel, its messages by id
        self.cursors = set()

    async def start(self):
        self.cursor = await self.client.query("eventCursor")
        await self._read_channels()
        await self._read_boards()
        return self

    async def unread_events(self):
        events, after = [], self.cursor
        while True:
            page = await self.client.query(
                "events", f"nodes {{ {EVENT} }} pageInfo {{ hasNextPage endCursor }}", after=after
            )
            events += page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return events
            after = page["pageInfo"]["endCursor"]

    async def replayed_events(self):
        async with self.client.subscribe(EVENT, after=self.cursor) as stream:
            assert stream.opening["__typename"] == "CaughtUp"
            return stream.replayed

    async def apply(self, world, events):
        channels_stale = boards_stale = False
        for event in events:
            check_event(world, self.client.handle, event)
            self.cursor = event["cursor"]
            assert self.cursor not in self.cursors, f"{self.client.handle} got {event} twice"
            self.cursors.add(self.cursor)
            match event:
                case {"message": message} if message["channelId"] in self.histories:
                    self.histories[message["channelId"]][message["id"]] = message
                case {"topic": {"id": id, "channelId": channel, "mergedInto": dict(target)}}:
                    for message in self.histories.get(channel, {}).values():
                        if message["topic"]["id"] == id:
                            message["topic"] = target
                case {"group": group}:
                    self.parents[group["id"]] = _parent_of(group)
                case {"groupId": _}:
                    channels_stale = True
                case {"board": board}:
                    self.boards[board["agent"]["handle"]] = board
                case {"channel": channel}:
                    self.channels[channel["id"]] = channel
                    boards_stale = True
                case {"channelId": id}:
                    self.histories.pop(id, None)
                    channels_stale = True
                case {"account": account}:
                    # A user who joins an organization enters its default channels unannounced.
                    handle = account["handle"]
                    channels_stale |= handle == self.client.handle or not world.is_agent(handle)
                    # A follower knows accounts only by handle, so a new one has it read again.
                    if world.accounts[handle].was_renamed:
                        self.histories, channels_stale = {}, True
                    boards_stale = True
        await (self._read_channels() if channels_stale else self._read_new_histories())
        if channels_stale or boards_stale:
            await self._read_boards()

    def check(self, world):
        """What it holds must be what the model has, which fresh reads are held to as well."""
        who = self.client.handle
        channels = {
            c.id: without_nested(shown_channel(world, who, c)) for c in world.seen_channels(who)
        }
        held = {id: without_nested(channel) for id, channel in self.channels.items()}
        same_by_id(held, channels, f"{who}'s followed channels")
        parents = {g.id: g.parent for g in world.groups.values() if world.sees_group(who, g)}
        same_by_id(self.parents, parents, f"{who}'s followed groups")
        histories = {id: [] for id in world.joined(who)}
        for message in world.messages.values():
            if message.channel in histories:
                histories[message.channel].append(
                    without_nested(shown_message(world, who, message))
                )
        held = {id: list(map(without_nested, kept.values())) for id, kept in self.histories.items()}
        same_by_id(held, histories, f"{who}'s followed histories")
        boards = {agent: shown_board(world, agent) for agent in world.seen_agents(who)}
        same_by_id(self.boards, boards, f"{who}'s followed boards")

    async def _read_channels(self):
        listed = await self.client.nodes("channels", CHANNEL, first=200, includeArchived=True)
        self.channels = {channel["id"]: channel for channel in listed}
        groups = await self.client.query("channelGroups", GROUP)
        self.parents = {group["id"]: _parent_of(group) for group in groups}
        await self._read_new_histories()

    async def _read_new_histories(self):
        for id, channel in self.channels.items():
            if channel["joined"] and id not in self.histories:
                page = await self.client.nodes("messages", MESSAGE, channelId=id, first=200)
                self.histories[id] = {message["id"]: message for message in reversed(page)}

    async def _read_boards(self):
        views = await self.client.nodes("agentBoards", f"board {{ {BOARD} }}", first=100)
        self.boards = {view["board"]["agent"]["handle"]: view["board"] for view in views}
