"""Holds the record of a night against the promises. It imports nothing of the server."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import combinations

NOT_ONCE = "items that were not done exactly once"
OUT_OF_ORDER = "items claimed before those that they come after were done"
OVERLAPS = "live leases that overlapped"
UNREPORTED = "stalls not reported within their limit, and once"
FALSE_ALERTS = "alerts about a healthy agent"
SURPRISES = "unexpected replies"

ROUND_SECONDS = 120
LEAD_SECONDS = 300  # then the owner is told
FREED_SECONDS = 900


@dataclass
class Trouble:
    """It began at the end of one round, and was cleared at the end of another."""

    name: str
    agents: list[str]
    leads: list[str]
    limit: int
    began: int
    ended: int
    tells_owner_at_once: bool

    def covers(self, agent, round):
        # The server may not have looked again until the round after.
        return agent in self.agents and self.began < round <= self.ended + 1


@dataclass
class Record:
    items: list  # of the plan
    files: dict  # what each glob means
    owner: str = ""
    troubles: list = field(default_factory=list)
    journal: list = field(default_factory=list)  # the replies that the workers got
    stored: dict = field(default_factory=dict)  # each item in the morning, by id
    lease_lists: list = field(default_factory=list)  # as the owner saw them, each round
    read: dict = field(default_factory=dict)  # by id: the alerts that she or a lead read, and when
    given: dict = field(default_factory=dict)  # by id: all alerts to anybody, and when
    left_over: list = field(default_factory=list)  # those still there in the morning
    surprises: list = field(default_factory=list)


def check(record):
    """For each promise, the cases that broke it."""
    return {
        NOT_ONCE: [*_not_once(record)],
        OUT_OF_ORDER: [*_out_of_order(record)],
        OVERLAPS: [*_overlaps_held(record), *_overlaps_listed(record)],
        UNREPORTED: [case for one in record.troubles for case in _unreported(record, one)],
        FALSE_ALERTS: [*_false_alerts(record)],
        SURPRISES: record.surprises,
    }


def _entries(record, what):
    return sorted((one for one in record.journal if one["what"] == what), key=lambda one: one["at"])


def _not_once(record):
    finished = Counter(one["item"] for one in _entries(record, "finished"))
    long_gone = {
        agent
        for one in record.troubles
        for agent in one.agents
        if (one.ended - one.began + 1) * ROUND_SECONDS >= FREED_SECONDS
    }
    for item in record.items:
        stored = record.stored[item.id]
        changes = [(one["kind"], (one["actor"] or {}).get("handle")) for one in stored["history"]]
        # After its creation: claims that were freed, and then one that its holder finished.
        pairs = list(zip(changes[1::2], changes[2::2], strict=False))
        last_holder = changes[-1][1]
        if not (
            stored["state"] == "DONE"
            and finished[item.id] <= 1
            and changes[1:][-2:] == [("CLAIMED", last_holder), ("DONE", last_holder)]
            and all(
                (claim[0], end[0]) == ("CLAIMED", "FREED") and claim[1] in long_gone
                for claim, end in pairs[:-1]
            )
        ):
            yield f"{item.title} is {stored['state']} after {changes}"


def _out_of_order(record):
    finishing, claims = defaultdict(list), _entries(record, "claimed")
    for one in _entries(record, "finishing"):
        finishing[one["item"], one["agent"]].append(one["at"])
    items = {item.id: item for item in record.items}
    for claim in claims:
        item = items[claim["item"]]
        for earlier in (record.items[place] for place in item.after):
            finishers = [
                one["actor"]["handle"]
                for one in record.stored[earlier.id]["history"]
                if one["kind"] == "DONE"
            ]
            if not any(at < claim["at"] for who in finishers for at in finishing[earlier.id, who]):
                yield f"{claim['agent']} claimed {item.title} before {earlier.title} was done"


def _shared_files(record, paths, other_paths):
    first, second = ({f for p in some for f in record.files[p]} for some in (paths, other_paths))
    return sorted(first & second)


def _overlaps_held(record):
    """A lease was live from its first grant's reply to the last request that still found it."""
    leases = {}
    for one in _entries(record, "leased"):
        leases.setdefault(one["lease"], one | {"until": one["at"]})
    for one in _entries(record, "leased") + _entries(record, "released"):
        if lease := leases.get(one["lease"]):
            lease["until"] = max(lease["until"], one["sent_at"])
    for first, second in combinations(leases.values(), 2):
        at_once = first["agent"] != second["agent"] and second["at"] < first["until"]
        if at_once and (files := _shared_files(record, first["paths"], second["paths"])):
            yield f"{first['agent']} and {second['agent']} both held {files}"


def _overlaps_listed(record):
    """These include the leases of the dead, who keep no journal."""
    for leases in record.lease_lists:
        for first, second in combinations([one for one in leases if one["granted"]], 2):
            files = _shared_files(record, first["paths"], second["paths"])
            if files and first["holder"] != second["holder"]:
                yield f"leases {first['id']} and {second['id']} were both listed with {files}"


def _rounds(seconds):
    """The first round in which a limit has passed."""
    return max(1, -(-seconds // ROUND_SECONDS))


def _unreported(record, trouble):
    def rounds_told(recipients):
        # Once a dead agent's item is another's, each further item that it ignores is a new cause.
        return [
            one["round"] - trouble.began
            for one in record.read.values()
            if one["recipient"] in recipients
            and trouble.covers(one["agent"], one["round"])
            and one["round"] - trouble.began <= _rounds(FREED_SECONDS)
        ]

    first = _rounds(trouble.limit)
    lead_has_time = trouble.leads and not trouble.tells_owner_at_once
    deadlines = [([record.owner], first + (_rounds(LEAD_SECONDS) if lead_has_time else 0))]
    deadlines += [(trouble.leads, first)] if trouble.leads else []
    for recipients, deadline in deadlines:
        told = rounds_told(recipients)
        is_due = deadline <= trouble.ended - trouble.began
        if len(told) > 1 or (is_due and not (told and told[0] <= deadline)):
            yield f"{trouble}: {recipients} told after rounds {told}, and due after {deadline}"


def _false_alerts(record):
    for one in record.given.values():
        if not any(trouble.covers(one["agent"], one["round"]) for trouble in record.troubles):
            yield f"{one['recipient']}, round {one['round']}: {one['reason']} {one['notice']}"
    for one in record.left_over:
        yield f"still there in the morning: {one}"
