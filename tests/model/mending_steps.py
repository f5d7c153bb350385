"""Random renames of accounts, changes to groups, and channels left and taken back."""

from dataclasses import is_dataclass, replace

from tests.model.channel_steps import NAMES, is_taken
from tests.model.steps import DENIED, FORBIDDEN_NOW, INVALID, MISSING_ID, TAKEN, operation


def _with_handle(value, old, new):
    """Objects are changed in place. A home channel's name is a handle too."""
    if is_dataclass(value):
        vars(value).update({key: _with_handle(one, old, new) for key, one in vars(value).items()})
    elif isinstance(value, dict):
        return dict(_with_handle(list(value.items()), old, new))
    elif isinstance(value, list | tuple | set | frozenset):
        return type(value)(_with_handle(one, old, new) for one in value)
    return new if value == old else value


@operation(3)
def rename_account(step):
    """Often to a handle that another account has given up."""
    world = step.world
    old = step.account(lambda handle: world.user_of(handle) == step.me)
    live = [a.handle for a in world.accounts.values() if not a.retired and a.handle != old]
    new = step.pick([*live, "red", "green", "blue"], lambda handle: handle not in world.accounts)
    if new in world.accounts and new not in live:
        new = f"renamed{step.number}"
    step.refuse(DENIED, step.by_agent or world.user_of(old) != step.me)
    step.refuse(FORBIDDEN_NOW, old == "admin")
    step.refuse(TAKEN, new in live)
    yield "updateAccount", "id", {"handle": old, "newHandle": new}
    _with_handle(world, old, new)
    world.accounts[new].was_renamed = True
    for channel in world.channels.values():
        if channel.kind == "DIRECT":
            channel.name = "-".join(["dm", *sorted(channel.founders)])
        elif channel.name == f"agent-{old}":
            channel.name = f"agent-{new}"


def _group(step, fits=lambda _: True):
    world = step.world
    group = step.pick(world.groups.values(), lambda g: world.sees_group(step.me, g) and fits(g))
    step.hide(group.id, MISSING_ID, not world.sees_group(step.me, group))
    return group


def _managed_group(step):
    def manages(group):
        return step.me == group.owner or step.world.roles[group.org].get(step.me) == "ADMIN"

    group = _group(step, manages)
    step.refuse(DENIED, not manages(group))
    return group


def _subtree(world, top):
    children = [group for group in world.groups.values() if group.parent == top.id]
    return [top, *(group for child in children for group in _subtree(world, child))]


@operation(5)
def move_group(step):
    group = _managed_group(step)
    subtree, visibility = _subtree(step.world, group), step.pick(["SHARED", "OWNER", None])
    shared = visibility == "SHARED" if visibility else group.shared
    parent = _group(step, lambda g: g.org == group.org) if step.chance(0.5) else None
    if parent:
        step.refuse(INVALID, parent.org != group.org)
        step.refuse(FORBIDDEN_NOW, parent in subtree)
        step.refuse(INVALID if visibility else FORBIDDEN_NOW, shared != parent.shared)
    step.refuse(DENIED, shared != group.shared and any(g.owner != step.me for g in subtree))
    place = {"parentId": parent.id} if parent else {"toTop": True}
    yield "updateChannelGroup", "id", {"id": group.id, "visibility": visibility, **place}
    group.parent = parent and parent.id
    for each in subtree:
        each.shared = shared


@operation(2)
def delete_group(step):
    world, group, move_contents = step.world, _managed_group(step), step.chance(0.7)
    children = [child for child in world.groups.values() if child.parent == group.id]
    seen = [channel for channel in world.seen_channels(step.me) if channel.group == group.id]
    step.refuse(FORBIDDEN_NOW, (children or seen) and not move_contents)
    for channel in seen:
        moved_up = replace(channel, group=group.parent)
        step.refuse(TAKEN, not channel.deserted and is_taken(step, moved_up, channel.name))
    yield "deleteChannelGroup", "", {"id": group.id, "moveContents": move_contents}
    del world.groups[group.id]
    for child in children:
        child.parent = group.parent
    for channel in world.channels.values():
        if channel.group == group.id:
            channel.group = group.parent
            if not (group.parent or group.shared):
                channel.access = "PRIVATE"


@operation(4)
def leave_channel(step):
    """Mostly one that nobody else is left in."""
    world = step.world

    def is_last(channel):
        users = set(map(world.user_of, world.participants(channel)))
        return channel.kind == "CHANNEL" and not channel.tree and len(users) == 1

    channel = step.channel(is_last)
    is_at_home = channel.kind == "HOME" and step.me in channel.founders
    step.refuse(FORBIDDEN_NOW, channel.tree or channel.kind == "DIRECT" or is_at_home)
    yield "updateChannelMembers", "id", {"channelId": channel.id, "remove": [step.me]}
    channel.members -= {step.me} if step.by_agent else world.owner_set(step.me, channel.org)


@operation(3)
def take_back_channel(step):
    world = step.world
    deserted = [c for c in world.channels.values() if c.last_user and c.kind == "CHANNEL"]
    channel, name = step.pick(deserted, lambda c: c.last_user == step.me), step.pick(NAMES)
    step.hide(channel.id, MISSING_ID, not world.may_take_back(step.me, channel))
    step.refuse(TAKEN, is_taken(step, channel, name))
    yield "updateChannel", "id", {"id": channel.id, "name": name, "archived": False}
    channel.members.add(step.me)
    channel.name, channel.last_user = name, None
    channel.deserted = channel.archived = False
