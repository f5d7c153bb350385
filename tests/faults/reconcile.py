"""Holds what is stored, and what was delivered, against what was acknowledged."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from math import inf

FULL_BALANCE, PRICE = 10_000_000_000, 1_000

LOST = "acknowledged writes that are not stored as sent"
EXTRA = "messages stored twice, or never acknowledged"
MISCHARGED = "agents not charged exactly once a write"
UNDELIVERED = "events missed by someone entitled to them"
REPEATED = "events delivered twice"
DISORDERED = "events out of order"
LEAKED = "events delivered to someone not entitled to them"
UNANSWERED = "answers that did not reach their asker once"
SURPRISES = "unexpected replies"
PROMISES = [
    *(LOST, EXTRA, MISCHARGED),
    *(UNDELIVERED, REPEATED, DISORDERED, LEAKED),
    *(UNANSWERED, SURPRISES),
]


@dataclass
class Stored:
    messages: dict  # by id
    balances: dict  # by handle
    answer_items: Counter  # by handle and ask


async def read_back(actor, crowd):
    """Through the public API, as the run's own accounts."""

    async def everything(client, field, selection, **arguments):
        selection = f"nodes {{ {selection} }} pageInfo {{ hasNextPage endCursor }}"
        info = {"hasNextPage": True, "endCursor": None}
        while info["hasNextPage"]:
            page = await actor.call(
                client, "query", field, selection, first=200, after=info["endCursor"], **arguments
            )
            info = page["pageInfo"]
            for node in page["nodes"]:
                yield node

    message = """id channelId position text author { handle }
        blocks { ... on Ask { answeredBy { handle } questions { answer { text } } } }"""
    stored = Stored({}, {}, Counter())
    for room in crowd.rooms:
        async for node in everything(room.host, "messages", message, channelId=room.id):
            stored.messages[node["id"]] = node
    for agent in crowd.agents:
        viewer = await actor.call(agent, "query", "viewer", "tokenBalance")
        stored.balances[agent.handle] = viewer["tokenBalance"]
    for writer in crowd.writers:
        async for item in everything(writer, "inbox", "ask { id }", reasons=["ANSWER"]):
            stored.answer_items[writer.handle, item["ask"]["id"]] += 1
    return stored


def reconcile(ledger, stored):
    """For each promise, the cases that broke it."""
    findings = {promise: [] for promise in PROMISES} | {SURPRISES: ledger.surprises}
    for check in (_storage, _charges, _answers, _deliveries, _one_order):
        for promise, case in check(ledger, stored):
            findings[promise].append(case)
    return findings


def _storage(ledger, stored):
    for post in ledger.posts.values():
        found = stored.messages.get(post.id)
        facts = found and (found["channelId"], found["position"], found["text"], found["author"])
        if facts != (post.channel, post.position, post.text, {"handle": post.author}):
            yield LOST, f"{post} is stored as {found}"
    for id in stored.messages.keys() - ledger.posts.keys():
        yield EXTRA, str(stored.messages[id])


def _charges(ledger, stored):
    writes = Counter(answer.by for answer in ledger.answers)
    for post in ledger.posts.values():
        writes[post.author] += 1 + post.later_steps
    for agent, balance in stored.balances.items():
        if (paid := FULL_BALANCE - balance) != writes[agent] * PRICE:
            yield MISCHARGED, f"{agent} paid {paid} for {writes[agent]} writes"


def _answers(ledger, stored):
    for answer in ledger.answers:
        ask = {
            "answeredBy": {"handle": answer.by},
            "questions": [{"answer": {"text": answer.text}}],
        }
        if ask not in stored.messages.get(answer.post.id, {}).get("blocks", []):
            yield LOST, str(answer)
        items = stored.answer_items[answer.post.author, answer.ask]
        if answer.heard != answer.text or items != 1:
            yield UNANSWERED, f"{answer} left {items} inbox items"


def _deliveries(ledger, stored):
    posts, updated = defaultdict(list), defaultdict(list)
    for post in ledger.posts.values():
        posts[post.channel].append(post)
        if post.later_steps:
            updated[post.channel].append(post)
    for answer in ledger.answers:
        updated[answer.post.channel].append(answer.post)

    for handle in sorted(set().union(*ledger.members.values())):
        heard, left = defaultdict(list), defaultdict(list)
        for delivery in ledger.deliveries[handle]:
            if delivery.kind == "ChannelLeft":
                left[delivery.subject].append(delivery.at)
            elif post := ledger.posts.get(delivery.subject):
                heard[post.channel].append((delivery, post))
            elif delivery.subject not in stored.messages:
                yield LOST, f"{handle} got {delivery}, which is not stored"
        for channel, members in ledger.members.items():
            if handle in members:
                due = {("MessagePosted", post.id) for post in posts[channel]}
                due |= {("MessageUpdated", post.id) for post in updated[channel]}
            else:
                visits = ledger.visits.get((handle, channel), [])
                due = _due_to_visitor(visits, heard[channel], posts[channel])
                yield from _outside(handle, visits, heard[channel], left[channel])
            ledger.counts["deliveries that were due"] += len(due)
            yield from _once_and_in_order(handle, heard[channel], due)


def _due_to_visitor(visits, heard, posts):
    """Access is judged when the log is read, so a removal may cut off posts from just before it.

    What is due is every post of a stay up to the last one that arrived during it.
    """
    due = set()
    for visit in visits:
        arrived = (
            post.position
            for delivery, post in heard
            if delivery.kind == "MessagePosted" and delivery.at < visit.remove_sent
        )
        last = inf if visit.is_open else max(arrived, default=0)
        due.update(p.id for p in posts if p.first_sent > visit.added and p.position <= last)
    return {("MessagePosted", id) for id in due}


def _outside(handle, visits, heard, told_of_leaving):
    """Nothing posted during an absence may arrive before that absence ends."""
    starts = [-inf, *(visit.removed for visit in visits)]
    ends = [*(visit.add_sent for visit in visits), inf]
    for delivery, post in heard:
        if any(s < post.first_sent and delivery.at < e for s, e in zip(starts, ends, strict=True)):
            yield LEAKED, f"{handle} got {post}"
    gone = visits and not visits[-1].is_open
    if gone and max(told_of_leaving, default=-inf) < visits[-1].remove_sent:
        yield UNDELIVERED, f"{handle} got no ChannelLeft"


def _once_and_in_order(handle, heard, due):
    times = Counter((delivery.kind, post.id) for delivery, post in heard)
    for event in due - times.keys():
        yield UNDELIVERED, f"{handle} missed {event}"
    # Each step of a stream is an update, though several may be merged into one.
    steps = {("MessageUpdated", post.id): post.later_steps for _, post in heard}
    for event, count in times.items():
        if count > (steps.get(event) or 1):
            yield REPEATED, f"{handle} got {event} {count} times"
    posted = [post for delivery, post in heard if delivery.kind == "MessagePosted"]
    for earlier, later in pairwise(posted):
        if earlier.position > later.position:
            yield DISORDERED, f"{handle} got {earlier} before {later}"


def _one_order(ledger, _):
    """Some single order of all events must agree with what every subscriber saw."""
    before = defaultdict(set)
    for deliveries in ledger.deliveries.values():
        for earlier, later in pairwise(deliveries):
            before[later.cursor].add(earlier.cursor)
    try:
        TopologicalSorter(before).prepare()
    except CycleError as error:
        yield DISORDERED, f"Subscribers disagree on the order of {error.args[1][:5]}"
