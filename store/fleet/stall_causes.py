"""What counts as a stall, when it is due to be reported, and to which agents."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from crewline.core.cycles import components
from crewline.core.kinds import BlockerReason, HaltKind, StallKind
from crewline.store.fleet.fleet_state import Agent, FleetState, Wait

# An agent does things in several calls: it halts and then finishes its item, or notes a wait and
# then asks. What lasts for less than this is a step on the way.
SETTLING = timedelta(seconds=30)
_MOST_NAMED = 10
_TOLD_TO_WAITERS = {
    StallKind.SILENT: "has gone silent",
    StallKind.HALTED: "has halted",
    StallKind.ENDED: "has ended with work left",
}


@dataclass(slots=True)
class Cause:
    agent: Agent
    kind: StallKind
    since: datetime
    due_at: datetime
    description: str
    subject: str = ""
    lead_id: int | None = None  # the agent that has time to clear it before the owner is told
    others: dict[int, str] = field(default_factory=dict)  # further agents, and what each is told
    channel_ids: set[int] = field(default_factory=set)  # an agent is told only if it is in them all
    is_being_tried: bool = False  # its agent is in a turn, so the owner is not told just now

    @property
    def key(self) -> tuple[int, str, str]:
        return self.agent.id, self.kind, self.subject


def find(fleet: FleetState) -> list[Cause]:
    """Also those not yet due. A paused agent has none: its owner stopped it herself."""
    waiting = {wait.agent_id for wait in fleet.waits}
    causes = [
        cause
        for agent in fleet.agents.values()
        for cause in _stops(fleet, agent, agent.id in waiting)
    ]
    stopped = {cause.agent.id for cause in causes}
    causes += filter(
        None, (_idleness(fleet, one) for one in hosted_with_work(fleet) if one.id not in stopped)
    )
    for cause in causes:
        told = f"@{cause.agent.handle}, which you wait on, {_TOLD_TO_WAITERS[cause.kind]}."
        cause.others = {wait.agent_id: told for wait in fleet.waits_on[cause.agent.id]}
        cause.others.pop(cause.agent.id, None)
    causes += filter(None, (_hopeless_wait(fleet, wait) for wait in fleet.waits))
    for cause in causes:
        cause.lead_id = next(iter(cause.agent.above), None)
    causes += _cycles(fleet)
    oldest = {cause.key: cause for cause in reversed(causes) if not cause.agent.paused}
    return list(oldest.values())


def hosted_with_work(fleet: FleetState) -> list[Agent]:
    """Those that have work or are waited on, with no excuse. A host keeps them from silence."""
    excused = {wait.agent_id for wait in fleet.waits}
    excused |= {lead for one in fleet.agents.values() if one.claimed_at for lead in one.above}
    return [
        one
        for one in fleet.agents.values()
        if one.turn_changed_at
        and (one.claimed_at or one.ready_since or oldest_wait_on(fleet, one))
        and one.halt_kind in (None, HaltKind.DONE)
        and not one.paused
        and one.id not in excused
    ]


def oldest_wait_on(fleet: FleetState, agent: Agent) -> Wait | None:
    """Of those that it alone can end. A halt as DONE ends the others, but releases no lease."""
    for wait in fleet.waits_on[agent.id]:
        # Another owner's agent cannot make a sleeping one a stall merely by naming it on a board.
        is_own = fleet.agents[wait.agent_id].owner_id == agent.owner_id
        if wait.reason == BlockerReason.LEASE or (is_own and not agent.halted_at):
            return wait
    return None


def idle_since(fleet: FleetState, agent: Agent) -> datetime:
    """For an agent that is `hosted_with_work`, and between turns."""
    wait = oldest_wait_on(fleet, agent)
    needed_since = agent.claimed_at or agent.ready_since or (wait.since if wait else None)
    return max(filter(None, (agent.turn_changed_at, needed_since, fleet.serving_since)))


def owner_knows_of(agent: Agent) -> bool:
    """Whether its ask or its halt has already alerted her."""
    return agent.asks_owner or agent.halt_kind not in (None, HaltKind.DONE)


def with_detail(sentence: str, detail: str | None) -> str:
    """The detail is an agent's own words, so it is quoted."""
    return f"{sentence}: “{detail}”" if detail else f"{sentence}."


def _stops(fleet: FleetState, agent: Agent, is_waiting: bool) -> Iterator[Cause]:
    halted_at = agent.halted_at
    if halted_at and agent.halt_kind != HaltKind.DONE:
        state = "is blocked" if agent.halt_kind == HaltKind.BLOCKED else "is waiting for its owner"
        said = with_detail(f"@{agent.handle} has halted, and {state}", agent.halt_reason)
        yield Cause(agent, StallKind.HALTED, halted_at, halted_at, said)
        # Its halt explains its silence, until somebody responds and it does not wake.
        if agent.addressed_since_halt:
            yield from _silence(fleet, agent, [(agent.addressed_since_halt, "has unread items")])
        return
    if halted_at and (ended := _end(fleet, agent, halted_at)):
        yield ended
        return
    said_working = agent.working and agent.has_active_task and not halted_at
    awaited = None if is_waiting else oldest_wait_on(fleet, agent)
    duties = [
        (agent.claimed_at, "has unfinished work"),
        (agent.last_seen_at if said_working else None, "had a task in hand"),
        *_calls(agent),
        (awaited.since if awaited else None, "is waited on"),
    ]
    yield from _silence(fleet, agent, [(since, duty) for since, duty in duties if since])


def _calls(agent: Agent) -> list[tuple[datetime, str]]:
    """What should wake it, and since when."""
    calls = [(agent.ready_since, "has work to claim"), (agent.unread_since, "has unread items")]
    return [(since, call) for since, call in calls if since]


def _silence(
    fleet: FleetState, agent: Agent, duties: list[tuple[datetime, str]]
) -> Iterator[Cause]:
    if duties and agent.last_seen_at <= fleet.now - fleet.limit:
        since = max(agent.last_seen_at, min(duties)[0])
        due_at = max(since, fleet.serving_since) + fleet.limit
        said = f"@{agent.handle} has gone silent, and {duties[0][1]}."
        yield Cause(agent, StallKind.SILENT, since, due_at, said)


def _end(fleet: FleetState, agent: Agent, halted_at: datetime) -> Cause | None:
    """An agent that has taken an item since, or is in a turn, has only left its halt standing."""
    if agent.claimed_at and agent.claimed_at <= halted_at:
        due_at = max(halted_at, fleet.serving_since) + min(SETTLING, fleet.limit)
        left = "has unfinished work"
    elif (calls := _calls(agent)) and not agent.working and not agent.claimed_at:
        since, left = min(calls)
        due_at = max(halted_at, since, fleet.serving_since) + fleet.limit
    else:
        return None
    return Cause(agent, StallKind.ENDED, halted_at, due_at, f"@{agent.handle} ended, but {left}.")


def _idleness(fleet: FleetState, agent: Agent) -> Cause | None:
    """It outlasts a short turn that ends no item, or a lead could prod it for ever, unreported."""
    since = idle_since(fleet, agent)
    if agent.in_turn and fleet.now >= since + fleet.limit:
        return None
    left = "has work to claim" if agent.ready_since else "is waited on"
    left = "has unfinished work" if agent.claimed_at else left
    said = f"@{agent.handle} ended its turn, but {left}."
    cause = Cause(agent, StallKind.ENDED, since, since + fleet.limit, said)
    cause.subject, cause.is_being_tried = str(agent.ended_work_at), agent.in_turn
    return cause


def _hopeless_wait(fleet: FleetState, wait: Wait) -> Cause | None:
    """A wait on a board that nobody who could end it knows of."""
    agent, due_at = fleet.agents[wait.agent_id], wait.since + min(SETTLING, fleet.limit)
    if wait.absent_handle:
        state = "is retired" if wait.absent_is_retired else "does not exist"
        said = f"@{agent.handle} waits on @{wait.absent_handle}, which {state}"
        said = with_detail(said, wait.what)
        cause = Cause(agent, StallKind.WAIT_ON_NOBODY, wait.since, due_at, said, wait.absent_handle)
        cause.others = {agent.id: said}
        return cause
    if wait.task_key is None or wait.on_id != agent.owner_id or owner_knows_of(agent):
        return None
    if agent.answered_at and agent.answered_at > wait.since:
        due_at = agent.answered_at + fleet.limit  # time to act on the answer, and drop the wait
    said = with_detail(f"@{agent.handle} waits on its owner", wait.what)
    return Cause(agent, StallKind.WAIT_ON_OWNER, wait.since, due_at, said, wait.task_key)


def _cycles(fleet: FleetState) -> Iterator[Cause]:
    """One for each cycle and owner. It names only that owner's agents."""
    between = [(wait, wait.on_id) for wait in fleet.waits if wait.on_id in fleet.agents]
    component = components({(wait.agent_id, on) for wait, on in between})
    cycles = defaultdict(list)
    for wait, on in between:
        if component[wait.agent_id] == component[on]:
            cycles[component[on]].append(wait)
    for waits in cycles.values():
        members = [fleet.agents[one] for one in dict.fromkeys(wait.agent_id for wait in waits)]
        for owner_id in {one.owner_id for one in members}:
            yield _cycle(fleet, waits, members, owner_id)


def _cycle(fleet: FleetState, waits: list[Wait], members: list[Agent], owner_id: int) -> Cause:
    own = [one for one in members if one.owner_id == owner_id]
    names = [f"@{one.handle}" for one in own[:_MOST_NAMED]]
    names += ["others"] if len(members) > len(names) else []
    said = f"{', '.join(names[:-1])} and {names[-1]} wait on each other."
    said = said if len(members) > 1 else f"{names[0]} waits on itself."
    # It closed when the last of its members began to wait.
    since = max({wait.agent_id: wait.since for wait in reversed(waits)}.values())
    # A lead that waits on its worker and is asked by it is in a cycle only until it answers.
    has_ask = any(wait.reason == BlockerReason.ASK for wait in waits)
    patience = fleet.limit if has_ask else min(SETTLING, fleet.limit)
    inside = {one.id for one in members}
    return Cause(
        own[0],
        StallKind.CYCLE,
        since,
        max(since, fleet.serving_since) + patience,
        said,
        lead_id=next((id for one in own for id in one.above if id not in inside), None),
        others={one.id: said for one in own},
        channel_ids={wait.channel_id for wait in waits if wait.channel_id},
    )
