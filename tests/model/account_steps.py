"""Random changes to organizations and agent trees."""

from tests.model.steps import DENIED, FORBIDDEN_NOW, MISSING_ID, NOT_FOUND, NothingToPick, operation
from tests.model.world import Account, Channel

MOST_LIVE_ACCOUNTS = 12


def _administered(step):
    world = step.world
    org = step.pick(world.roles, lambda org: world.roles[org].get(step.me) == "ADMIN")
    step.hide(org, MISSING_ID, not world.is_in(step.me, org))
    step.refuse(DENIED, world.roles[org].get(step.me) != "ADMIN")
    return org


def _own_agent(step):
    """For what only the owner may do."""
    agent = step.agent(lambda a: step.world.user_of(a) == step.me)
    if step.by_agent or agent.owner != step.me or not step.is_mine(agent.handle):
        step.refusals.add(DENIED)
    return agent


@operation(3)
def add_to_organization(step):
    world, org = step.world, _administered(step)
    users = [a for a in world.accounts if not world.is_agent(a)]
    user = step.pick(users, lambda user: user not in world.roles[org])
    role = step.pick(["MEMBER", "ADMIN", None])
    step.refuse(FORBIDDEN_NOW, (user, role) == ("admin", "MEMBER"))
    yield "addOrganizationMember", "id", {"organizationId": org, "handle": user, "role": role}
    had_role = world.roles[org].get(user)
    world.roles[org][user] = role or had_role or "MEMBER"
    if not had_role:
        for channel in world.channels.values():
            if channel.org == org and channel.kind == "DEFAULT" and not channel.archived:
                channel.members.add(user)


@operation(2)
def remove_from_organization(step):
    world, org = step.world, _administered(step)
    user = step.pick(world.roles[org], lambda user: user != "admin")
    step.refuse(FORBIDDEN_NOW, user == "admin")
    yield "removeOrganizationMember", "id", {"organizationId": org, "handle": user}
    for channel in world.channels.values():
        # Invitations end. Its own home, default and direct channels wait for its return.
        waits = channel.kind == "DIRECT" or channel.founders & world.owner_set(user, org)
        if channel.org == org and not waits:
            channel.members -= world.owner_set(user, org)
    del world.roles[org][user]
    world.removed.add((org, user))


@operation(4)
def create_agent(step):
    world = step.world
    if sum(not account.retired for account in world.accounts.values()) >= MOST_LIVE_ACCOUNTS:
        raise NothingToPick
    handle, owner = f"agent{step.number}", world.user_of(step.me)
    if step.by_agent:
        parent, org, fields = step.me, world.accounts[step.me].org, {}
        if not world.is_in(step.me, org):
            step.refusals |= {NOT_FOUND, DENIED, FORBIDDEN_NOW}
    elif step.chance(0.5):
        above = step.agent(step.is_mine)
        step.refuse(NOT_FOUND, not step.is_mine(above.handle))
        step.refuse(DENIED, not step.is_mine(above.handle))
        parent, org, fields = above.handle, above.org, {"parent": above.handle}
    else:
        parent, org = None, step.org()
        fields = {"organizationId": org}
    made = yield "createAgent", "apiKey { secret }", {"input": {"handle": handle, **fields}}
    world.accounts[handle] = Account(handle, owner, org, parent)
    pair = frozenset({handle, owner})
    world.channels[made["home"]] = Channel(
        made["home"], handle, org, "LISTED", set(pair), "HOME", pair, owner, anchor=handle
    )


@operation(5)
def move_agent(step):
    agent, parent = _own_agent(step), None
    if step.chance(0.75):
        above = step.agent(lambda a: a in step.world.owner_set(agent.handle, agent.org))
        parent = above.handle
        if (above.owner, above.org) != (agent.owner, agent.org):
            step.refusals |= {NOT_FOUND, DENIED}
        step.refuse(FORBIDDEN_NOW, agent.handle in [parent, *step.world.above(parent)])
    yield "reparentAgent", "id", {"handle": agent.handle, "parent": parent}
    agent.parent = parent


@operation(3)
def set_approval(step):
    agent = _own_agent(step)
    approved = not agent.approved or step.chance(0.4)
    yield "setAgentApproval", "id", {"handle": agent.handle, "approved": approved}
    agent.approved = approved


@operation(1)
def retire_agent(step, fits=lambda _: True):
    world = step.world

    def is_below_me(handle):
        return step.me in [world.user_of(handle), *world.above(handle)] and step.is_mine(handle)

    agent = step.agent(lambda handle: is_below_me(handle) and fits(handle))
    step.refuse(DENIED, not is_below_me(agent.handle))
    subtree = step.chance(0.3)
    yield "retireAgent", "id", {"handle": agent.handle, "subtree": subtree}
    below = [a for a in world.accounts.values() if agent.handle in world.above(a.handle)]
    leavers = [agent, *below] if subtree else [agent]
    for channel in world.channels.values():
        if channel.tree and channel.anchor in [leaver.handle for leaver in leavers]:
            channel.members, channel.tree = world.participants(channel), False
    for leaver in leavers:
        _retire(world, leaver)


@operation(2)
def retire_guest_agent(step):
    """One that is its owner's only way into another owner's channel."""
    world = step.world

    def is_guest(handle):
        own = world.owner_set(handle, world.accounts[handle].org)
        return any(c.members & own == {handle} != c.members for c in world.channels.values())

    return retire_agent(step, is_guest)


def _retire(world, agent):
    agent.retired = True
    for child in world.accounts.values():
        if child.parent == agent.handle:
            child.parent = agent.parent
            child.approved &= agent.approved
    for channel in world.channels.values():
        if agent.handle in channel.members:
            channel.members.remove(agent.handle)
            if not world.participants(channel):
                channel.members.add(agent.owner)  # or nobody could read what it wrote
        if channel.kind in ("HOME", "DEFAULT") and agent.handle in channel.founders:
            channel.archived = channel.was_archived = True


@operation(4)
def write_board(step):
    me, key = step.world.accounts[step.me], step.pick("abc")
    step.refuse(DENIED, not step.by_agent)
    task = {"key": key, "title": f"Step {step.number}"}
    patch = {"removeTaskKeys": [key]} if key in me.tasks else {"upsertTasks": [task]}
    yield "updateBoard", "focusTaskKey", {"patch": patch}
    me.tasks = [k for k in me.tasks if k != key] if key in me.tasks else [*me.tasks, key]


@operation(1)
def set_presence(step):
    step.free = True
    step.refuse(DENIED, not step.by_agent)
    yield "setPresence", "presence", {"working": step.chance(0.5), "activity": str(step.number)}


@operation(1)
def open_workspace(step):
    step.free = True
    agent = step.agent()
    [home] = [
        c for c in step.world.channels.values() if (c.kind, c.anchor) == ("HOME", agent.handle)
    ]
    step.refuse(NOT_FOUND, not step.world.takes_part(step.me, home.id))
    opened = yield "openAgentWorkspace", "homeChannel { id }", {"agent": agent.handle}
    assert opened["homeChannel"]["id"] == home.id
