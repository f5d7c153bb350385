"""Who is to be woken: an agent's lead and waiters when it is done, and itself when it is not."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from crewline.core.kinds import BlockerReason, HaltKind
from crewline.store.database import Db
from crewline.store.fleet.fleet_state import Agent, FleetState, Wait
from crewline.store.fleet.stall_causes import (
    SETTLING,
    hosted_with_work,
    idle_since,
    oldest_wait_on,
    with_detail,
)


@dataclass(slots=True)
class Wake:
    recipient_id: int
    agent_id: int
    once_since: datetime  # it is not given if the recipient has had one about the agent since
    sentence: str


async def find(db: Db, fleet: FleetState, halted_after: datetime) -> list[Wake]:
    on_boards = [one for one in fleet.waits if one.task_key and one.on_id in fleet.agents]
    awaited = [(wait, fleet.agents[wait.on_id or 0]) for wait in on_boards]
    awaited = [(wait, agent) for wait, agent in awaited if agent.id != wait.agent_id]
    return [
        *filter(None, (_for_waiter(fleet, wait, agent) for wait, agent in awaited)),
        *await _for_finished_items(db, [wait for wait, agent in awaited if not agent.claimed_at]),
        *_for_leads(fleet, halted_after),
        *_reminders(fleet),
    ]


def _for_waiter(fleet: FleetState, wait: Wait, agent: Agent) -> Wake | None:
    who = f"@{agent.handle}, which you wait on,"
    if wait.done_ref:
        return Wake(wait.agent_id, agent.id, wait.since, f"{who} has finished {wait.done_ref}.")
    if not agent.halted_at or agent.halt_kind != HaltKind.DONE:
        return None
    # A halt from before the wait may be left over from its last job, so it has time to start.
    is_starting = agent.working or agent.claimed_at or fleet.now < wait.since + fleet.limit
    if agent.halted_at < wait.since and is_starting:
        return None
    said = with_detail(f"{who} is done", agent.halt_reason)
    return Wake(wait.agent_id, agent.id, wait.since, said)


async def _for_finished_items(db: Db, waits: list[Wait]) -> list[Wake]:
    """An item's creator is left out, since finishing it has told that account already."""
    if not waits:
        return []
    records = await db.rows(
        """
        SELECT wait.waiter, wait.awaited, (profile(wait.awaited)).handle, item.*
        FROM unnest($waiters::bigint[], $awaited::bigint[], $since::timestamptz[])
            wait (waiter, awaited, since), LATERAL (
            SELECT id, updated_at, channel_id, created_by_id FROM work_items
            WHERE assignee_id = wait.awaited AND state = 'DONE' AND updated_at > wait.since
            ORDER BY updated_at DESC LIMIT 1) item
        WHERE item.created_by_id <> wait.waiter AND takes_part(wait.waiter, item.channel_id)
        """,
        waiters=[wait.agent_id for wait in waits],
        awaited=[wait.on_id for wait in waits],
        since=[wait.since for wait in waits],
    )
    said = "@{handle}, which you wait on, has finished work item {id}."
    return [
        Wake(one["waiter"], one["awaited"], one["updated_at"], said.format_map(one))
        for one in records
    ]


def _for_leads(fleet: FleetState, halted_after: datetime) -> Iterator[Wake]:
    for agent in fleet.agents.values():
        is_done = agent.halt_kind == HaltKind.DONE and not agent.claimed_at
        if is_done and agent.above and agent.halted_at and agent.halted_at > halted_after:
            said = with_detail(f"@{agent.handle} is done", agent.halt_reason)
            yield Wake(agent.above[0], agent.id, agent.halted_at, said)


def _reminders(fleet: FleetState) -> Iterator[Wake]:
    """Only an inbox item starts a turn. One is given for each step that its work makes."""
    for agent in hosted_with_work(fleet):
        if agent.in_turn or fleet.now < idle_since(fleet, agent) + min(SETTLING, fleet.limit / 2):
            continue
        steps = [agent.claimed_at, agent.ready_since, agent.ended_work_at]
        said = "You have a work item that is not finished. Go on with it, fail or release it"
        if not (agent.claimed_at or agent.ready_since) and (wait := oldest_wait_on(fleet, agent)):
            steps.append(wait.since)
            said = "Another agent waits on you, by its board or an ask. Respond to it"
            if wait.reason == BlockerReason.LEASE:
                said = "Another agent is queued for a lease of yours. Release it"
        said += ", or put on your board what you are waiting for."
        yield Wake(agent.id, agent.id, max(filter(None, steps)), said)
