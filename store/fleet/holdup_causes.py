"""The stalls whose cause is a work item.

Each is filed under one agent that it concerns, so that it goes up that agent's tree like any other.
One that concerns no agent is a matter between people, and no stall.
"""

from crewline.core.kinds import StallKind, WorkState
from crewline.store.fleet.fleet_state import Agent, FleetState
from crewline.store.fleet.holdups import Holdup
from crewline.store.fleet.stall_causes import SETTLING, Cause, owner_knows_of

_STOPS = (StallKind.SILENT, StallKind.HALTED, StallKind.ENDED)


def find(fleet: FleetState, others: list[Cause]) -> list[Cause]:
    """`others`: the agents' own causes, which may already explain why work lies undone."""
    stopped = {one.agent.id for one in others if one.kind in _STOPS}
    causes: list[Cause | None] = []
    for holdup in fleet.holdups:
        if holdup.state in (WorkState.FAILED, WorkState.CANCELLED):
            causes.append(_dead_end(fleet, holdup))
        elif holdup.assignee_id:
            concerned = _unpaused(fleet, holdup.waiter_ids + holdup.taker_ids)
            for owner_id in dict.fromkeys(one.owner_id for one in concerned):
                causes.append(_with_user(fleet, holdup, owner_id))
        else:
            causes.append(_unclaimed(fleet, holdup, stopped))
    return [cause for cause in causes if cause and not cause.agent.paused]


def _dead_end(fleet: FleetState, holdup: Holdup) -> Cause | None:
    """The items' creators were told at once, and have had the limit to see to it."""
    item, has_failed = f"work item {holdup.item_id}", holdup.state == WorkState.FAILED
    if has_failed and (agent := fleet.agents.get(holdup.assignee_id or 0)):
        what = f"@{agent.handle} failed {item}"
    elif concerned := _unpaused(fleet, holdup.waiter_ids + holdup.taker_ids):
        agent = concerned[0]
        what = f"{item.capitalize()} {'has failed' if has_failed else 'was cancelled'}"
    else:
        return None
    kind = StallKind.WORK_FAILED if has_failed else StallKind.WORK_CANCELLED
    return _cause(fleet, holdup, agent, kind, f"{what}, so the items after it cannot start.")


def _with_user(fleet: FleetState, holdup: Holdup, owner_id: int) -> Cause | None:
    """One owner's agents wait for a user's item: hers, or a colleague's.

    A user's WORK item alerts nobody, and she has none for what she took on herself.
    """
    waiters = [one for one in _unpaused(fleet, holdup.waiter_ids) if one.owner_id == owner_id]
    takers = [one for one in _unpaused(fleet, holdup.taker_ids) if one.owner_id == owner_id]
    idle = [one for one in waiters if not _has_work(one)]
    idle += [] if any(map(_has_work, takers)) else takers
    on_boards = {wait.agent_id for wait in fleet.waits_on[owner_id] if wait.task_key}
    if not idle or any(owner_knows_of(one) or one.id in on_boards for one in idle):
        return None
    whose = "the owner's" if holdup.assignee_id == owner_id else "a colleague's"
    said = f"Work item {holdup.item_id} is {whose} to do, and agents wait for it."
    # Not an idle one, or the stall would be told anew whenever that changed.
    cause = _cause(fleet, holdup, (waiters + takers)[0], StallKind.WAIT_ON_OWNER, said)
    idle_since = min(one.ended_work_at or holdup.since for one in idle)
    cause.due_at = max(cause.due_at, idle_since + fleet.limit)
    return cause


def _unclaimed(fleet: FleetState, holdup: Holdup, stopped: set[int]) -> Cause | None:
    """One for a channel. A backlog is no stall while an agent there has work."""
    takers = _unpaused(fleet, holdup.taker_ids)
    if not takers or any(map(_has_work, takers)):
        return None
    said = f"Work item {holdup.item_id} is ready, and no agent in its channel has claimed it."
    cause = _cause(fleet, holdup, takers[0], StallKind.WORK_UNCLAIMED, said)
    worked_at = max(filter(None, (one.ended_work_at for one in takers)), default=None)
    cause.subject = f"{holdup.channel_id} {worked_at}"

    # What follows only puts the notice off. If it ended the stall, a lead's turn would hide it.
    quiet_since = max(filter(None, (holdup.channel_changed_at, worked_at, fleet.serving_since)))
    # An agent that sleeps on the offer is about to be reported itself.
    cause.due_at = quiet_since + fleet.limit * (2 if holdup.is_offer_unread else 1)
    for one in takers:
        is_working = one.in_turn or (one.working and one.last_seen_at > fleet.now - fleet.limit)
        if busy_at := fleet.now if is_working or one.id in stopped else one.turn_changed_at:
            cause.due_at = max(cause.due_at, busy_at + min(SETTLING, fleet.limit))
    return cause


def _cause(fleet: FleetState, holdup: Holdup, agent: Agent, kind: StallKind, said: str) -> Cause:
    return Cause(
        agent,
        kind,
        holdup.since,
        max(holdup.since, fleet.serving_since) + fleet.limit,
        said,
        subject=f"work item {holdup.item_id}",
        lead_id=next(iter(agent.above), None),
        channel_ids={holdup.channel_id},
    )


def _unpaused(fleet: FleetState, account_ids: list[int]) -> list[Agent]:
    agents = (fleet.agents[id] for id in account_ids if id in fleet.agents)
    return [one for one in agents if not one.paused]


def _has_work(agent: Agent) -> bool:
    return bool(agent.claimed_at or agent.ready_since)
