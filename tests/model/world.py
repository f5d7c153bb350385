"""Who sees what, in plain Python. It shares no code with the product.

Accounts are named by handle and everything else by id.
"""

from dataclasses import dataclass, field


@dataclass
class Account:
    handle: str
    owner: str | None = None  # this and the rest are an agent's
    org: str | None = None
    parent: str | None = None
    approved: bool = True
    retired: bool = False
    tasks: list[str] = field(default_factory=list)
    was_renamed: bool = False


@dataclass
class Group:
    id: str
    name: str
    org: str
    owner: str
    shared: bool
    parent: str | None = None


@dataclass
class Channel:
    id: str
    name: str
    org: str
    access: str
    members: set[str]  # in their own right
    kind: str = "CHANNEL"
    founders: frozenset[str] = frozenset()  # whom a home, default or direct channel is for
    creator: str | None = None
    group: str | None = None
    anchor: str | None = None
    tree: bool = False
    archived: bool = False
    user_wrote: bool = False
    deserted: bool = False
    was_archived: bool = False  # before it was deserted
    last_user: str | None = None


@dataclass
class Topic:
    id: str
    channel: str
    name: str
    archived: bool = False
    merged_into: str | None = None


@dataclass
class Message:
    id: str
    channel: str
    topic: str
    author: str
    text: str
    state: str = "PUBLISHED"
    mentioned: str | None = None
    reply_to: str | None = None
    pinned: bool = False
    reactions: list[tuple[str, str]] = field(default_factory=list)  # (emoji, handle), oldest first
    read_by: set[str] = field(default_factory=set)

    def counts_for(self, who):
        """Whether it can be unread."""
        return self.author != who and self.state != "DELETED"


@dataclass
class Upload:
    id: str
    uploader: str
    content: bytes
    message: str | None = None


@dataclass
class Ask:
    id: str
    channel: str
    message: str
    author: str
    to: list[str]
    state: str = "PENDING"
    answer_unread: bool = False
    cancel_reason: str | None = None

    def cancel(self, reason, by):
        self.state, self.cancel_reason = "CANCELLED", reason
        self.answer_unread |= by != self.author


@dataclass
class WorkItem:
    id: str
    channel: str
    creator: str
    after: list[str]
    state: str = "OPEN"
    assignee: str | None = None
    lost_by: set[str] = field(default_factory=set)  # those from whom it was ever taken


@dataclass
class Lease:
    id: str
    org: str
    holder: str
    glob: str
    channel: str | None
    renewed_in_step: int


@dataclass
class World:
    roles: dict[str, dict[str, str]] = field(default_factory=dict)  # by organization and user
    removed: set[tuple[str, str]] = field(default_factory=set)  # organization and user, ever
    accounts: dict[str, Account] = field(default_factory=dict)
    groups: dict[str, Group] = field(default_factory=dict)
    channels: dict[str, Channel] = field(default_factory=dict)
    topics: dict[str, Topic] = field(default_factory=dict)
    merged: dict[str, Topic] = field(default_factory=dict)
    messages: dict[str, Message] = field(default_factory=dict)
    uploads: dict[str, Upload] = field(default_factory=dict)
    asks: dict[str, Ask] = field(default_factory=dict)
    work: dict[str, WorkItem] = field(default_factory=dict)
    leases: dict[str, Lease] = field(default_factory=dict)
    lines_due: list[tuple[str, str, str]] = field(default_factory=list)  # channel, author, item

    def is_agent(self, who):
        return self.accounts[who].owner is not None

    def user_of(self, who):
        return self.accounts[who].owner or who

    def above(self, who):
        parent = self.accounts[who].parent
        return [parent, *self.above(parent)] if parent else []

    def is_paused(self, who):
        return not all(self.accounts[each].approved for each in [who, *self.above(who)])

    def can_read(self, who):
        return not self.accounts[who].retired and not self.is_paused(who)

    def is_in(self, who, org):
        account = self.accounts[who]
        belongs = account.org in (None, org) and not account.retired
        return belongs and self.user_of(who) in self.roles[org]

    def orgs(self, who):
        return [org for org in self.roles if self.is_in(who, org)]

    def owner_set(self, who, org):
        user = self.user_of(who)
        return {a for a in self.accounts if self.user_of(a) == user and self.is_in(a, org)}

    def in_owner_set(self, who, other):
        return any(other in self.owner_set(who, org) for org in self.orgs(who))

    def sees_group(self, who, group):
        return self.is_in(who, group.org) and (group.shared or group.owner == self.user_of(who))

    def participants(self, channel):
        members = channel.members
        if channel.tree:
            members = {a for a in self.accounts if channel.anchor in [a, *self.above(a)]}
            members.add(self.user_of(channel.anchor))
        present = {member for member in members if self.is_in(member, channel.org)}
        return present | {self.user_of(member) for member in present}

    def takes_part(self, who, channel_id):
        return who in self.participants(self.channels[channel_id])

    def joined(self, who):
        return {channel for channel in self.channels if self.takes_part(who, channel)}

    def in_audience(self, who, channel):
        if channel.group:
            return self.sees_group(who, self.groups[channel.group])
        if channel.anchor:
            return who in self.owner_set(channel.anchor, channel.org)
        return self.is_in(who, channel.org)

    def sees_channel(self, who, channel):
        shown = channel.access != "PRIVATE" and self.in_audience(who, channel)
        return shown or who in self.participants(channel) or self.may_take_back(who, channel)

    def may_take_back(self, who, channel):
        return who == channel.last_user and self.is_in(who, channel.org)

    def settle_desertions(self, before):
        """`before` is the world as it was before the step."""
        for channel in self.channels.values():
            present, earlier = self.participants(channel), before.channels.get(channel.id)
            if not earlier or present == (had := before.participants(earlier)):
                continue
            is_direct = channel.kind == "DIRECT"
            if len(present & channel.founders) < 2 if is_direct else not present:
                if not channel.deserted:
                    channel.was_archived = channel.archived
                channel.deserted = channel.archived = True
                channel.last_user = None if is_direct else self.user_of(min(had))
            elif channel.deserted:
                channel.last_user = None
                if channel.kind != "CHANNEL" or channel.tree:
                    channel.deserted, channel.archived = False, channel.was_archived

    def seen_channels(self, who):
        return [channel for channel in self.channels.values() if self.sees_channel(who, channel)]

    def seen_accounts(self, who):
        seen = {who}
        for org in self.orgs(who):
            seen |= set(self.roles[org]) | self.owner_set(who, org)
        return seen.union(*map(self.participants, self.seen_channels(who)))

    def hears_of(self, who, other):
        """Those in an organization are also told of a user's removal from it."""
        was_colleague = any((org, other) in self.removed for org in self.orgs(who))
        return was_colleague or self.sees_account(who, other)

    def sees_account(self, who, other):
        """A retired agent is in no list, but its owner set still sees what became of it."""
        account = self.accounts[other]
        was_mine = account.retired and who in self.owner_set(other, account.org)
        return was_mine or other in self.seen_accounts(who)

    def seen_agents(self, who):
        return set(filter(self.is_agent, self.seen_accounts(who)))

    def may_answer(self, who, ask):
        invited = who in ask.to if ask.to else not self.is_agent(who)
        return invited and who != ask.author and self.takes_part(who, ask.channel)

    def is_closed_to(self, owner, channel):
        """Whether only a user may bring this owner in."""
        users_own = channel.user_wrote or (channel.creator and not self.is_agent(channel.creator))
        may_join = channel.access == "PUBLIC" and self.in_audience(owner, channel)
        return bool(users_own) and not may_join

    def mark_read(self, who, messages):
        """For a user that also acknowledges their mentions and answers."""
        for message in messages:
            message.read_by.add(who)
            if self.is_agent(who):
                continue
            if message.mentioned == who:
                message.mentioned = None
            for ask in self.asks.values():
                if (ask.author, ask.message) == (who, message.id):
                    ask.answer_unread = False

    def cancel_abandoned_asks(self, actor):
        for ask in self.asks.values():
            if ask.state != "PENDING":
                continue
            if not self.takes_part(ask.author, ask.channel):
                ask.cancel("AUTHOR_LEFT", actor)
            elif not any(self.may_answer(who, ask) for who in self.accounts):
                ask.cancel("NO_ANSWERER", actor)

    def is_ready(self, item):
        return item.state == "OPEN" and all(self.work[id].state == "DONE" for id in item.after)

    def seen_leases(self, who):
        return [
            lease
            for lease in self.leases.values()
            if who in self.owner_set(lease.holder, lease.org)
            or (lease.channel and self.takes_part(who, lease.channel))
        ]

    def free_abandoned_work(self):
        for item in self.work.values():
            is_held = item.assignee and item.state in ("OPEN", "CLAIMED")
            if is_held and not self.takes_part(item.assignee, item.channel):
                self.lines_due.append((item.channel, item.assignee, item.id))
                item.lost_by.add(item.assignee)
                item.state, item.assignee = "OPEN", None
        for lease in list(self.leases.values()):
            has_left = lease.channel and not self.takes_part(lease.holder, lease.channel)
            if has_left or not self.is_in(lease.holder, lease.org):
                del self.leases[lease.id]
