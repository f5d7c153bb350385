"""Random changes to groups, channels and their members."""

from tests.model.steps import (
    DENIED,
    FORBIDDEN_NOW,
    INVALID,
    MISSING_ID,
    NOT_FOUND,
    TAKEN,
    operation,
)
from tests.model.world import Channel, Group

NAMES = ["plans", "builds", "ops", "misc", "notes", "alerts"]


def _target(step, org, fits=lambda _: True):
    handle = step.account(lambda a: step.world.is_in(a, org) and fits(a))
    step.refuse(NOT_FOUND, not step.world.is_in(handle, org))
    return handle


def _invited(step, org):
    handle = _target(step, org, lambda a: step.world.is_agent(a) or not step.by_agent)
    step.refuse(DENIED, step.by_agent and not step.world.is_agent(handle))
    return handle


def is_taken(step, channel, name):
    def place(of):
        return of.kind, of.org, of.group, of.anchor

    return channel.kind == "CHANNEL" and any(
        other is not channel
        and not other.deserted
        and (place(other), other.name) == (place(channel), name)
        for other in step.world.seen_channels(step.me)
    )


def _refuse_taken_name(step, channel, name):
    step.refuse(TAKEN, is_taken(step, channel, name))


@operation(3)
def create_group(step):
    name, owner = f"group{step.number}", step.world.user_of(step.me)
    if step.chance(0.4):
        parent, named = step.group()
        org, shared, parent_id = parent.org, parent.shared, parent.id
        fields = {"parentRef" if step.by_agent else "parentId": named}
    else:
        org, shared, parent_id = step.org(), step.chance(0.5), None
        fields = {"organizationId": org, "visibility": "SHARED" if shared else "OWNER"}
    made = yield "createChannelGroup", "id", {"input": {"name": name, **fields}}
    step.world.groups[made["id"]] = Group(made["id"], name, org, owner, shared, parent_id)


@operation(9)
def create_channel(step):
    access = step.pick(["PUBLIC", "LISTED", "PRIVATE"])
    channel = Channel("", step.pick(NAMES), "", access, {step.me}, creator=step.me)
    match step.pick(["top", "group", "anchor"]):
        case "top":
            channel.org = step.org()
            fields = {"organizationId": channel.org, "access": access}
        case "group":
            group, named = step.group()
            channel.org, channel.group = group.org, group.id
            fields = {"groupRef" if step.by_agent else "groupId": named, "access": access}
        case "anchor":
            anchor = step.agent(step.is_mine)
            if not step.is_mine(anchor.handle):
                step.refusals |= {NOT_FOUND, DENIED}
            channel.org, channel.anchor, channel.access = anchor.org, anchor.handle, "LISTED"
            channel.tree = step.chance(0.7)
            fields = {"anchor": anchor.handle, "membership": "TREE" if channel.tree else "EXPLICIT"}
    if channel.tree:
        step.refuse(DENIED, step.me not in step.world.participants(channel))
    else:
        fields["members"] = [_invited(step, channel.org) for _ in range(step.pick(range(3)))]
        channel.members |= set(fields["members"])
    _refuse_taken_name(step, channel, channel.name)
    made = yield "createChannel", "id", {"input": {"name": channel.name, **fields}}
    channel.id = made["id"]
    step.world.channels[channel.id] = channel


@operation(3)
def update_channel(step):
    channel = step.channel(lambda c: c.kind == "CHANNEL")
    step.refuse(DENIED, step.by_agent)
    if channel.kind == "CHANNEL" and step.chance(0.5):
        name = step.pick([name for name in NAMES if name != channel.name])
        _refuse_taken_name(step, channel, name)
        yield "updateChannel", "id", {"id": channel.id, "name": name}
        channel.name = name
    else:
        # With false, the last to leave would take it back, which `join_channel` tries.
        archived = not channel.archived and step.chance(0.5)
        archived |= step.world.may_take_back(step.me, channel)
        if channel.deserted and not archived:
            step.refuse(FORBIDDEN_NOW, channel.kind == "DIRECT")
            _refuse_taken_name(step, channel, channel.name)
        yield "updateChannel", "id", {"id": channel.id, "archived": archived}
        channel.archived = archived
        channel.deserted &= archived


@operation(3)
def join_channel(step):
    world = step.world
    channel = step.pick(
        world.channels.values(),
        lambda c: (c.access != "PRIVATE" or c.deserted) and world.sees_channel(step.me, c),
    )
    step.hide(channel.id, MISSING_ID, not world.sees_channel(step.me, channel))
    takes_back = world.may_take_back(step.me, channel)
    is_open = takes_back or (channel.access == "PUBLIC" and world.in_audience(step.me, channel))
    if not is_open and not world.takes_part(step.me, channel.id):
        step.refusals |= {NOT_FOUND, DENIED}
    yield "joinChannel", "id", {"channelId": channel.id}
    if is_open:
        channel.members.add(step.me)
    if takes_back:
        channel.last_user = None
        if not is_taken(step, channel, channel.name):
            channel.deserted, channel.archived = False, channel.was_archived


def _editable(step, fits=lambda _: True):
    channel = step.channel(lambda c: not c.tree and c.kind != "DIRECT" and fits(c))
    step.refuse(FORBIDDEN_NOW, channel.tree or channel.kind == "DIRECT")
    return channel


@operation(8)
def add_member(step):
    channel = _editable(step)
    yield from _add(step, channel, _invited(step, channel.org))


@operation(6)
def add_agent_of_new_owner(step):
    world = step.world
    channel = _editable(step, lambda c: c.kind == "CHANNEL" and c.access != "PUBLIC")
    strangers = {a for a in world.seen_agents(step.me) if _brings_owner(world, a, channel)}
    yield from _add(step, channel, step.pick(sorted(strangers)))


def _brings_owner(world, handle, channel):
    is_new = not world.takes_part(world.user_of(handle), channel.id)
    return is_new and world.is_in(handle, channel.org)


def _add(step, channel, handle):
    step.refuse(DENIED, channel.kind == "HOME" and step.me != channel.creator)
    closed = step.by_agent and step.world.is_closed_to(step.world.user_of(handle), channel)
    step.refuse(DENIED, closed and _brings_owner(step.world, handle, channel))
    yield "updateChannelMembers", "id", {"channelId": channel.id, "add": [handle]}
    channel.members.add(handle)


@operation(7)
def remove_member(step):
    world, channel = step.world, _editable(step)
    handle = _target(step, channel.org, lambda a: world.takes_part(a, channel.id))
    step.refuse(FORBIDDEN_NOW, channel.kind == "HOME" and handle in channel.founders)
    yield "updateChannelMembers", "id", {"channelId": channel.id, "remove": [handle]}
    channel.members -= {handle} if world.is_agent(handle) else world.owner_set(handle, channel.org)


def _found(world, kind, org, founders):
    wanted = (kind, org, founders)
    return next((c for c in world.channels.values() if (c.kind, c.org, c.founders) == wanted), None)


@operation(4)
def open_direct_channel(step):
    world, org = step.world, step.org()

    def is_allowed(handle):
        return not step.by_agent or world.is_agent(handle) or handle == world.user_of(step.me)

    handles = [_target(step, org, is_allowed) for _ in range(step.pick([1, 1, 2]))]
    founders = frozenset({step.me, *handles})
    step.refuse(DENIED, not all(map(is_allowed, handles)))
    step.refuse(INVALID, len(founders) == 1)
    made = yield "openDirectChannel", "id", {"handles": handles, "organizationId": org}
    if existing := _found(world, "DIRECT", org, founders):
        assert made["id"] == existing.id
    else:
        name = "-".join(["dm", *sorted(founders)])
        world.channels[made["id"]] = Channel(
            made["id"], name, org, "PRIVATE", set(founders), "DIRECT", founders
        )


@operation(2)
def open_default_channel(step):
    step.free = True
    world, agent = step.world, step.agent()
    founders = frozenset({agent.handle, agent.owner})
    existing = _found(world, "DEFAULT", agent.org, founders)
    if not world.is_in(step.me, agent.org) or not (existing or step.me in founders):
        step.refusals |= {NOT_FOUND, DENIED}
    made = yield "openDefaultChannel", "id", {"agent": agent.handle}
    if existing:
        assert made["id"] == existing.id
    else:
        name = f"agent-{agent.handle}"
        world.channels[made["id"]] = Channel(
            made["id"], name, agent.org, "PUBLIC", set(founders), "DEFAULT", founders
        )


@operation(1)
def set_subscribed(step):
    step.free = True
    yield "setSubscribed", "id", {"channelId": step.channel().id, "subscribed": step.chance(0.7)}


@operation(1)
def release_held(step):
    step.refuse(DENIED, step.by_agent)
    yield "releaseHeld", "", {"channelId": step.channel().id}
