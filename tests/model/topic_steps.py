"""Random merges, moves and read marks, and what each account then has unread."""

from tests.model.message_steps import TOPICS
from tests.model.reads import same
from tests.model.steps import FORBIDDEN_NOW, MISSING_ID, NOT_FOUND, operation
from tests.model.world import Topic

COUNTS = """{
    channels(first: 200, includeArchived: true) { nodes { id unreadCount } }
    searchTopics(name: "E") { id archived unreadCount }
    searchMessages(since: "2000-01-01T00:00:00Z", first: 200) { nodes { message { id } } }
}"""


def _named(world, channel, name):
    return next((t for t in world.topics.values() if (t.channel, t.name) == (channel, name)), None)


def _from_on(world, first, all_topics=False):
    same_channel = [m for m in world.messages.values() if m.channel == first.channel]
    later = [m for m in same_channel if int(m.id) >= int(first.id)]
    return [m for m in later if all_topics or m.topic == first.topic]


@operation(3)
def merge_topic(step):
    world = step.world
    source, name = step.content(world.topics), step.pick(TOPICS)
    target = _named(world, source.channel, name) or source
    step.refuse(FORBIDDEN_NOW, target != source and world.channels[source.channel].archived)
    made = yield "updateTopic", "id", {"id": source.id, "name": name, "merge": True}
    same(made["id"], target.id, "the merged topic")
    target.name = name
    if target == source:
        return
    target.archived &= source.archived
    world.merged[source.id] = world.topics.pop(source.id)
    for topic in world.merged.values():
        if source.id in (topic.id, topic.merged_into):
            topic.merged_into = target.id
    for message in world.messages.values():
        if message.topic == source.id:
            message.topic = target.id


@operation(5)
def move_messages(step):
    world = step.world
    first, name, and_later = step.content(world.messages), step.pick(TOPICS), step.chance(0.5)
    source = world.topics[first.topic]
    moving = [] if source.name == name else _from_on(world, first) if and_later else [first]
    step.refuse(FORBIDDEN_NOW, moving and world.channels[first.channel].archived)
    arguments = {"messageId": first.id, "topic": name, "andLater": and_later}
    made = yield "moveMessages", "count topic { id }", arguments
    same(made["count"], len(moving), "the number moved")
    if moving:
        target = made["topic"]["id"]
        known = _named(world, first.channel, name)
        assert target == known.id if known else target not in world.topics | world.merged
        world.topics[target] = Topic(target, first.channel, name)
        for message in moving:
            message.topic = target
        source.archived |= all(m.topic != source.id for m in world.messages.values())


@operation(5)
def mark_seen(step):
    step.free = True
    world, channel = step.world, step.channel()
    picked = [step.pick(world.messages.values(), lambda m: m.channel == channel.id) for _ in "ab"]
    seen = [message for message in picked if message.channel == channel.id]
    step.refuse(NOT_FOUND, not seen)
    ids = [*(message.id for message in picked), MISSING_ID[::-1]]
    yield "markSeen", "id", {"channelId": channel.id, "messageIds": ids}
    world.mark_read(step.me, seen)


@operation(3)
def mark_unread(step):
    step.free = True
    world, all_topics = step.world, step.chance(0.5)
    first = step.content(world.messages, lambda m: step.me in m.read_by)
    later = _from_on(world, first, all_topics)
    step.refuse(FORBIDDEN_NOW, not any(message.counts_for(step.me) for message in later))
    yield "markUnread", "id", {"messageId": first.id, "allTopics": all_topics}
    for message in later:
        message.read_by.discard(step.me)


async def check_unread(world, client):
    who, data = client.handle, await client.execute(COUNTS)
    joined = world.joined(who)
    readable = [message for message in world.messages.values() if message.channel in joined]
    unread = [m for m in readable if m.counts_for(who) and who not in m.read_by]
    for channel in data["channels"]["nodes"]:
        count = sum(message.channel == channel["id"] for message in unread)
        same(channel["unreadCount"], count, f"{who}'s unread in {channel}")

    topics = [
        {"id": t.id, "archived": t.archived, "unreadCount": sum(m.topic == t.id for m in unread)}
        for t in world.topics.values()
        if "e" in t.name and any(message.topic == t.id for message in readable)
    ]
    same(len(data["searchTopics"]), min(len(topics), 20), f"{who}'s number of topics found")
    assert all(found in topics for found in data["searchTopics"]), (who, data, topics)

    hits = {hit["message"]["id"] for hit in data["searchMessages"]["nodes"]}
    same(hits, {m.id for m in readable if m.state == "PUBLISHED"}, f"{who}'s search by date")
