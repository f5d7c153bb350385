"""Random posts, edits, attachments, reactions, pins, asks and answers."""

from tests.model.steps import (
    DENIED,
    FORBIDDEN_NOW,
    INVALID,
    MISSING_HANDLE,
    MISSING_ID,
    TAKEN,
    UPLOAD,
    operation,
)
from tests.model.world import Ask, Message, Topic, Upload

TOPICS = ["general", "deploy", "review"]
POSTED = "id topic { id } blocks { ... on Ask { id } }"


def _writable(step):
    channel = step.channel(lambda c: not c.archived)
    step.refuse(FORBIDDEN_NOW, channel.archived)
    return channel


def _post(step, channel, text, **fields):
    world, topic = step.world, step.pick(TOPICS)
    if world.messages and step.chance(0.3):
        answered = step.content(world.messages, lambda m: m.channel == channel)
        step.refuse(INVALID, answered.channel != channel and answered.id not in step.hidden)
        fields["replyTo"], topic = answered.id, world.topics[answered.topic].name
    fields.setdefault("text", None if "blocks" in fields else text)
    made = yield "postMessage", POSTED, {"input": {"channelId": channel, "topic": topic, **fields}}
    known = [t.id for t in world.topics.values() if (t.channel, t.name) == (channel, topic)]
    topic_id = made["topic"]["id"]
    assert topic_id == known[0] if known else topic_id not in world.topics
    world.topics[topic_id] = Topic(topic_id, channel, topic)
    world.messages[made["id"]] = Message(
        made["id"], channel, topic_id, step.me, text, reply_to=fields.get("replyTo")
    )
    world.channels[channel].user_wrote |= not step.by_agent
    return world.messages[made["id"]], made["blocks"]


def _text(step):
    return f"words of step {step.number}"


@operation(12)
def post(step):
    channel = _writable(step)
    named = step.pick(step.world.accounts, lambda a: step.world.takes_part(a, channel.id))
    message, _ = yield from _post(step, channel.id, f"{_text(step)} for @{named}")
    if named != step.me and step.world.takes_part(named, channel.id):
        message.mentioned = named


@operation(4)
def upload(step):
    content = f"bytes of step {step.number}".encode()
    made = yield UPLOAD, "", {"content": content}
    step.world.uploads[made["id"]] = Upload(made["id"], step.me, content)


@operation(6)
def post_attachment(step):
    world = step.world
    file = step.pick(world.uploads.values(), lambda u: u.uploader == step.me and not u.message)
    is_gone = file.message and world.messages[file.message].state == "DELETED"
    step.hide(file.id, MISSING_ID, file.uploader != step.me or is_gone)
    step.refuse(FORBIDDEN_NOW, file.message and file.id not in step.hidden)
    blocks = [{"text": _text(step)}, {"attachment": file.id}]
    message, _ = yield from _post(step, _writable(step).id, _text(step), blocks=blocks)
    file.message = message.id


@operation(6)
def react(step):
    message = step.content(step.world.messages)
    reaction = (step.pick("👍👀"), step.me)
    was_on = reaction in message.reactions
    on = step.chance(0.3 if was_on else 0.9)
    is_closed = step.world.channels[message.channel].archived or message.state == "DELETED"
    step.refuse(FORBIDDEN_NOW, on != was_on and is_closed)
    yield "setReaction", "id", {"messageId": message.id, "emoji": reaction[0], "on": on}
    if on != was_on:
        (message.reactions.append if on else message.reactions.remove)(reaction)


@operation(2)
def pin(step):
    message = step.content(step.world.messages)
    pinned = step.chance(0.3 if message.pinned else 0.9)
    is_closed = step.world.channels[message.channel].archived or message.state != "PUBLISHED"
    step.refuse(FORBIDDEN_NOW, pinned != message.pinned and is_closed)
    yield "setPinned", "id", {"messageId": message.id, "pinned": pinned}
    message.pinned = pinned


@operation(2)
def start_stream(step):
    step.refuse(DENIED, not step.by_agent)
    message, _ = yield from _post(step, _writable(step).id, _text(step), streaming=True)
    message.state = "STREAMING"


@operation(4)
def go_on_streaming(step):
    message = step.content(
        step.world.messages, lambda m: m.author == step.me and m.state == "STREAMING"
    )
    step.refuse(DENIED, not step.by_agent or message.author != step.me)
    step.refuse(FORBIDDEN_NOW, message.state != "STREAMING")
    done = message.state == "STREAMING" and step.chance(0.5)
    yield "streamMessage", "id", {"input": {"id": message.id, "append": " more", "done": done}}
    message.text += " more"
    message.state = "PUBLISHED" if done else "STREAMING"


@operation(3)
def edit(step):
    world = step.world
    fixed = {one.message for one in [*world.asks.values(), *world.uploads.values()]}
    plain = {id: message for id, message in world.messages.items() if id not in fixed}
    message = step.content(plain, lambda m: m.author == step.me)
    step.refuse(DENIED, step.by_agent or message.author != step.me)
    step.refuse(FORBIDDEN_NOW, message.state == "DELETED")
    step.refuse(FORBIDDEN_NOW, world.channels[message.channel].archived)
    text = f"{message.text} and edit {step.number}"
    yield "editMessage", "id", {"id": message.id, "text": text}
    message.text = text


@operation(3)
def delete(step):
    world = step.world
    message = step.content(world.messages)
    channel = world.channels[message.channel]
    is_admin = world.roles[channel.org].get(step.me) == "ADMIN"
    allowed = is_admin or step.me in (message.author, channel.creator)
    step.refuse(DENIED, step.by_agent or not allowed)
    yield "deleteMessage", "id", {"id": message.id}
    message.state, message.text, message.mentioned = "DELETED", "", None
    message.pinned, message.reactions = False, []
    for ask in world.asks.values():
        if ask.message == message.id and ask.state in ("PENDING", "ANSWERED"):
            ask.cancel("MESSAGE_DELETED", step.me)


@operation(1)
def mark_read(step):
    step.free = True
    world, last = step.world, step.content(step.world.messages)
    yield "markRead", "id", {"messageId": last.id}
    in_topic = [m for m in world.messages.values() if m.topic == last.topic]
    world.mark_read(step.me, [m for m in in_topic if int(m.id) <= int(last.id)])


@operation(2)
def rename_topic(step):
    topics = step.world.topics
    topic, name = step.content(topics), step.pick(TOPICS)
    for other in topics.values():
        step.refuse(TAKEN, other != topic and (other.channel, other.name) == (topic.channel, name))
    yield "updateTopic", "id", {"id": topic.id, "name": name}
    topic.name = name


@operation(7)
def ask(step):
    world, channel = step.world, _writable(step)
    to = []
    if step.chance(0.5):
        others = [a for a in world.accounts if a != step.me]
        to = [step.pick(others, lambda a: world.takes_part(a, channel.id))]
        step.hide(to[0], MISSING_HANDLE, to[0] not in world.seen_accounts(step.me))
    asked = Ask("", channel.id, "", step.me, to)
    step.refuse(FORBIDDEN_NOW, not any(world.may_answer(a, asked) for a in world.accounts))
    blocks = [{"text": _text(step)}, {"ask": {"questions": [{"text": "Ship?"}], "to": to}}]
    message, made = yield from _post(step, channel.id, _text(step), blocks=blocks)
    asked.id, asked.message = made[1]["id"], message.id
    world.asks[asked.id] = asked


@operation(4)
def answer(step):
    asked = step.content(step.world.asks, lambda a: a.state == "PENDING")
    step.refuse(DENIED, not step.world.may_answer(step.me, asked))
    step.refuse(FORBIDDEN_NOW, asked.state != "PENDING")
    answers = [{"questionKey": "q1", "text": "Yes"}]
    yield "respondToAsk", "id", {"askId": asked.id, "answers": answers}
    asked.state, asked.answer_unread = "ANSWERED", True
    step.world.channels[asked.channel].user_wrote |= not step.by_agent


@operation(2)
def cancel_ask(step):
    asked = step.content(step.world.asks, lambda a: a.state == "PENDING")
    step.refuse(DENIED, step.me not in (asked.author, step.world.user_of(asked.author)))
    step.refuse(FORBIDDEN_NOW, asked.state == "ANSWERED")
    yield "cancelAsk", "id", {"askId": asked.id}
    if asked.state == "PENDING":
        asked.cancel("WITHDRAWN", step.me)
