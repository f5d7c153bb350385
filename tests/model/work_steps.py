"""Random work items and leases, and what each account then sees of them."""

from tests.model.reads import same
from tests.model.steps import DENIED, FORBIDDEN_NOW, INVALID, MISSING_HANDLE, MISSING_ID, operation
from tests.model.world import Lease, Message, Topic, WorkItem

# Each glob, with the files that it stands for.
COVERS = {"src/**": {1, 2}, "src/a.py": {1}, "**/*.md": {2, 3}, "docs/*": {3, 4}}
LISTS = """{
    workItems(first: 200) { totalCount nodes { id state ready assignee { handle } after { id } } }
    leases { id holder { handle } paths }
}"""


def _item(step, fits):
    item = step.content(step.world.work, fits)
    step.refuse(FORBIDDEN_NOW, step.world.channels[item.channel].archived)
    return item


def _assignee(step, channel):
    if step.chance(0.5):
        return None
    world = step.world
    handle = step.pick(world.accounts, lambda a: world.takes_part(a, channel))
    step.hide(handle, MISSING_HANDLE, handle not in world.seen_accounts(step.me))
    step.refuse(FORBIDDEN_NOW, not world.takes_part(handle, channel))
    return handle


def _earlier(step, channel):
    if not step.world.work or step.chance(0.4):
        return []
    earlier = step.content(step.world.work, lambda one: one.channel == channel)
    step.refuse(INVALID, earlier.channel != channel and earlier.id not in step.hidden)
    return [earlier.id]


def _manages(step, item):
    return not step.by_agent or step.me == item.creator


def _refuse_other_holder(step, item):
    step.refuse(FORBIDDEN_NOW if step.me in item.lost_by else DENIED, True)


def _change(step, item, state, assignee):
    item.state, item.assignee = state, assignee
    step.world.lines_due.append((item.channel, step.me, item.id))
    step.world.channels[item.channel].user_wrote |= not step.by_agent


@operation(5)
def add_work(step):
    channel = step.channel(lambda c: not c.archived)
    step.refuse(FORBIDDEN_NOW, channel.archived)
    assignee, after = _assignee(step, channel.id), _earlier(step, channel.id)
    fields = {"channelId": channel.id, "title": "words", "assignee": assignee, "after": after}
    made = yield "createWorkItem", "id", {"input": fields}
    item = step.world.work[made["id"]] = WorkItem(made["id"], channel.id, step.me, after)
    _change(step, item, "OPEN", assignee)


@operation(4)
def claim_next(step):
    world = step.world
    mine = [i for i in world.work.values() if world.is_ready(i) and i.assignee in (None, step.me)]
    channel = step.channel(lambda c: any(item.channel == c.id for item in mine))
    item = next((item for item in mine if item.channel == channel.id), None)
    step.refuse(FORBIDDEN_NOW, item and channel.archived)
    claimed = yield "claimWorkItem", "id", {"channelId": channel.id}
    same(claimed, item and {"id": item.id}, f"{step.me}'s claim")
    if item:
        _change(step, item, "CLAIMED", step.me)


@operation(3)
def end_work(step):
    item = _item(step, lambda i: (i.state, i.assignee) == ("CLAIMED", step.me))
    state = step.pick(["DONE", "DONE", "FAILED"])
    step.refuse(FORBIDDEN_NOW, item.state != "CLAIMED")
    if item.assignee != step.me:
        _refuse_other_holder(step, item)
    yield "updateWorkItem", "id", {"id": item.id, "state": state}
    _change(step, item, state, step.me)


@operation(1)
def cancel_work(step):
    item = _item(step, lambda i: _manages(step, i))
    step.refuse(DENIED, not _manages(step, item))
    step.refuse(FORBIDDEN_NOW, item.state in ("DONE", "CANCELLED"))
    yield "updateWorkItem", "id", {"id": item.id, "state": "CANCELLED"}
    item.lost_by.add(item.assignee)
    _change(step, item, "CANCELLED", item.assignee)


@operation(2)
def pass_work_on(step):
    item = _item(step, lambda i: i.state != "DONE")
    assignee, has_ended = _assignee(step, item.channel), item.state in ("FAILED", "CANCELLED")
    is_others = not has_ended and item.assignee != step.me
    step.refuse(FORBIDDEN_NOW, item.state == "DONE" or (has_ended and not _manages(step, item)))
    step.refuse(FORBIDDEN_NOW, (item.state, item.assignee) == ("OPEN", assignee))
    if is_others and not _manages(step, item):
        _refuse_other_holder(step, item)
    yield "updateWorkItem", "id", {"id": item.id, "state": "OPEN", "assignee": assignee or ""}
    if is_others:
        item.lost_by.add(item.assignee)
    _change(step, item, "OPEN", assignee)


@operation(2)
def reorder_work(step):
    work, item = step.world.work, _item(step, lambda i: i.state == "OPEN" and _manages(step, i))
    after = _earlier(step, item.channel)

    def leads_back(id):
        return id == item.id or any(map(leads_back, work[id].after))

    step.refuse(DENIED, not _manages(step, item))
    step.refuse(FORBIDDEN_NOW, item.state in ("DONE", "CLAIMED") or after == item.after)
    step.refuse(FORBIDDEN_NOW, any(map(leads_back, after)))
    yield "updateWorkItem", "id", {"id": item.id, "after": after}
    item.after = after
    _change(step, item, item.state, item.assignee)


@operation(4)
def take_lease(step):
    world, glob = step.world, step.pick(COVERS)
    channel = step.channel() if step.chance(0.4) else None
    org, shared = (channel.org, channel.id) if channel else (step.org(), None)
    for other in world.seen_leases(step.me):
        is_in_the_way = other.org == org and COVERS[other.glob] & COVERS[glob]
        step.refuse(FORBIDDEN_NOW, is_in_the_way and other.holder != step.me)
    place = {"channelId": shared} if shared else {"organizationId": org}
    made = yield "acquireLease", "id", {"scope": "repo", "paths": [glob], **place}
    world.leases[made["id"]] = Lease(made["id"], org, step.me, glob, shared, step.number)


@operation(2)
def release_lease(step):
    world, seen = step.world, step.world.seen_leases(step.me)
    lease = step.pick(world.leases.values(), lambda one: one in seen)
    step.hide(lease.id, MISSING_ID, lease not in seen)
    allowed = [lease.holder, world.user_of(lease.holder), *world.above(lease.holder)]
    step.refuse(DENIED, lease in seen and step.me not in allowed)
    yield "releaseLease", "", {"id": lease.id}
    del world.leases[lease.id]


async def adopt_lines(world, players):
    """Each change must have posted one line. From then on that is a message like any other."""
    for id in {channel for channel, _, _ in world.lines_due}:
        users = [one for one in world.participants(world.channels[id]) if not world.is_agent(one)]
        if not users:
            continue
        selection = "id text author { handle } topic { id name }"
        page = await players[users[0]].client.nodes("messages", selection, channelId=id, first=200)
        lines = [one for one in reversed(page) if one["id"] not in world.messages]
        due = [one for one in world.lines_due if one[0] == id]
        for line, (_, author, item) in zip(lines, due, strict=True):
            topic = Topic(line["topic"]["id"], id, "work")
            same((line["author"]["handle"], line["topic"]["name"]), (author, "work"), "a line")
            assert f"work item {item}" in line["text"]
            world.topics[topic.id] = topic
            world.messages[line["id"]] = Message(line["id"], id, topic.id, author, line["text"])
        world.lines_due = [one for one in world.lines_due if one[0] != id]


async def check_work(world, client):
    who, data = client.handle, await client.execute(LISTS)
    items = [
        {
            "id": item.id,
            "state": item.state,
            "ready": world.is_ready(item),
            "assignee": item.assignee and {"handle": item.assignee},
            "after": [{"id": id} for id in item.after],
        }
        for item in world.work.values()
        if world.takes_part(who, item.channel)
    ]
    same(data["workItems"], {"totalCount": len(items), "nodes": items}, f"{who}'s work items")
    leases = [
        {"id": one.id, "holder": {"handle": one.holder}, "paths": [one.glob]}
        for one in world.seen_leases(who)
    ]
    same(data["leases"], leases, f"{who}'s leases")
