"""What the check for stalls reads: every wait, and the agents that may be in trouble.

It is read with no caller, so whoever words a notice from it must mind what its recipient may see.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from crewline.core.kinds import BlockerReason, HaltKind, InboxReason
from crewline.store.database import Db
from crewline.store.fleet import holdups
from crewline.store.fleet.holdups import Holdup
from crewline.store.records import reader


@dataclass(slots=True)
class Wait:
    agent_id: int
    reason: BlockerReason
    since: datetime
    on_id: int | None  # null for something outside, for several accounts, and for an absent one
    absent_handle: str | None
    absent_is_retired: bool
    channel_id: int | None  # where it is recorded, if only participants may know of it
    task_key: str | None
    what: str | None
    done_ref: str | None  # its ref, if the awaited agent's tasks about that are all done


@dataclass(slots=True)
class Agent:
    id: int
    handle: str
    owner_id: int
    lineage: list[int]
    paused: bool
    last_seen_at: datetime
    working: bool
    has_active_task: bool
    halt_kind: HaltKind | None
    halt_reason: str | None
    halted_at: datetime | None
    claimed_at: datetime | None  # of the last item that it took and has not finished
    ready_since: datetime | None  # of the oldest item that is its to claim
    ended_work_at: datetime | None
    in_turn: bool
    turn_changed_at: datetime | None  # null unless `crewline run` or `listen` hosts it
    unread_since: datetime | None
    addressed_since_halt: datetime | None
    asks_owner: bool
    answered_at: datetime | None

    @property
    def above(self) -> list[int]:
        """The nearest first."""
        return self.lineage[-2::-1]


@dataclass(slots=True)
class FleetState:
    now: datetime
    limit: timedelta
    serving_since: datetime
    agents: dict[int, Agent]
    waits: list[Wait]
    waits_on: defaultdict[int | None, list[Wait]]
    holdups: list[Holdup]


_WAITS = """
    SELECT b.agent_id, 'WAITING' AS reason, (wait ->> 'since')::timestamptz AS since,
        CASE wait ->> 'on' WHEN 'OPERATOR' THEN a.owner_id ELSE awaited.id END AS on_id,
        CASE WHEN awaited.id IS NULL THEN named.handle END AS absent_handle,
        awaited.id IS NULL AND is_retired_handle(a.owner_id, named.handle) AS absent_is_retired,
        NULL::bigint AS channel_id, task ->> 'key' AS task_key, wait ->> 'what' AS what,
        CASE WHEN wait ->> 'ref' IS NOT NULL AND (
            SELECT bool_and(theirs ->> 'state' = 'DONE')
            FROM boards, jsonb_array_elements(tasks) theirs
            WHERE agent_id = awaited.id AND theirs -> 'all_refs' ? (wait ->> 'ref')
        ) THEN wait ->> 'ref' END AS done_ref
    FROM boards b JOIN accounts a ON a.id = b.agent_id,
        jsonb_path_query(b.tasks, '$[*] ? (@.state != "DONE" && exists(@.waiting[*]))') task,
        jsonb_array_elements(task -> 'waiting') wait,
        LATERAL (
            SELECT CASE wait ->> 'on' WHEN 'AGENT' THEN lower(wait ->> 'agent') END AS handle
        ) named
        LEFT JOIN LATERAL (
            SELECT id FROM accounts
            WHERE handle_key = named.handle AND retired_at IS NULL AND sees_account(a.id, id)
            OFFSET 0
        ) awaited ON true
    WHERE a.retired_at IS NULL AND b.tasks @? '$[*].waiting[*]'
    UNION ALL
    SELECT author_id, 'ASK', ask.created_at, CASE cardinality(to_ids) WHEN 1 THEN to_ids[1] END,
        NULL, false, channel_id, NULL, NULL, NULL
    FROM asks ask JOIN accounts author ON author.id = author_id
    WHERE state = 'PENDING' AND ask_state(state, expires_at) = 'PENDING' AND author.kind = 'AGENT'
    UNION ALL
    SELECT later.assignee_id, 'WORK',
        greatest(held.updated_at, later.updated_at, last_ended_work_at(later.assignee_id),
            last_lost_work_at(later.assignee_id)),
        held.assignee_id, NULL, false, held.channel_id, NULL, NULL, NULL
    FROM work_items held, LATERAL (
        SELECT w.* FROM work_dependencies JOIN work_items w ON w.id = item_id
        WHERE after_id = held.id AND w.state = 'OPEN' AND w.assignee_id IS NOT NULL OFFSET 0) later
    WHERE held.state = 'CLAIMED' AND ready_work_since(later.assignee_id) IS NULL
        AND later.assignee_id NOT IN (SELECT assignee_id FROM work_items WHERE state = 'CLAIMED')
    UNION ALL
    SELECT queued.holder_id, 'LEASE', queued.created_at, ahead.holder_id,
        NULL, false, queued.channel_id, NULL, NULL, NULL
    FROM leases queued JOIN leases ahead ON ahead.id = ANY (queued.behind_ids)
    WHERE NOT queued.granted
"""
# A notice of a stall is not among the unread items, or it could cause the next one.
_AGENTS = """
    WITH claims AS MATERIALIZED (
        SELECT agent_id AS id, max(claimed_at) AS claimed_at FROM unfinished_claims GROUP BY 1
    ), candidates AS MATERIALIZED (
        SELECT a.id, a.handle, a.owner_id, a.lineage, a.paused, p.working,
            coalesce(p.last_seen_at, a.created_at) AS last_seen_at,
            b.tasks @? '$[*] ? (@.state == "ACTIVE")' AS has_active_task,
            b.halt ->> 'kind' AS halt_kind, b.halt ->> 'reason' AS halt_reason,
            (b.halt ->> 'since')::timestamptz AS halted_at,
            h.turn IS NOT NULL AS in_turn, h.turn_changed_at
        FROM presences p JOIN accounts a ON a.id = p.agent_id JOIN boards b ON b.agent_id = a.id
        LEFT JOIN hosts h ON h.account_id = a.id AND h.expires_at > clock()
        WHERE a.retired_at IS NULL AND (
            a.id IN (SELECT unnest($named::bigint[])) OR a.id IN (SELECT id FROM claims)
            OR h.account_id IS NOT NULL AND ready_work_since(a.id) IS NOT NULL
            OR b.halt ->> 'kind' <> 'DONE' OR (b.halt ->> 'since')::timestamptz > $halted_after
            OR (b.halt IS NOT NULL OR coalesce(p.last_seen_at, a.created_at) <= $silent_before)
                AND (p.working OR ready_work_since(a.id) IS NOT NULL
                    OR EXISTS (
                        SELECT FROM inbox_items WHERE account_id = a.id AND state = 'UNREAD')))
    )
    SELECT a.*, unread.*, claims.claimed_at, ready_work_since(a.id) AS ready_since,
        last_ended_work_at(a.id) AS ended_work_at,
        EXISTS (
            SELECT FROM asks WHERE author_id = a.id AND state = 'PENDING'
                AND (to_ids = '{}' OR a.owner_id = ANY (to_ids)) OFFSET 0) AS asks_owner,
        (SELECT max(answered_at) FROM asks WHERE author_id = a.id) AS answered_at
    FROM candidates a LEFT JOIN claims USING (id), LATERAL (
        SELECT min(oldest.created_at) AS unread_since,
            min(oldest.created_at) FILTER (
                WHERE oldest.created_at > a.halted_at
                    AND queue.reason IN ('ASK', 'ANSWER', 'MENTION', 'REPLY', 'DIRECT')
            ) AS addressed_since_halt
        FROM inbox_queues(a.id, $reasons) queue, LATERAL (
            SELECT created_at FROM queued_items(a.id, queue.reason, queue.source_id)
            ORDER BY id LIMIT 1) oldest
        WHERE a.halt_kind IS NOT NULL OR a.last_seen_at <= $silent_before
    ) unread
"""
_read_wait, _read_agent = reader(Wait), reader(Agent)


async def read(
    db: Db, now: datetime, serving_since: datetime, halted_after: datetime
) -> FleetState:
    """An agent with no wait, work or unread item is left out, unless it has just halted."""
    limit = timedelta(seconds=db.settings.stall_seconds)
    waits = [_read_wait(record) for record in await db.rows(_WAITS)]
    held_up = await holdups.read(db)
    concerned = {id for one in held_up for id in (one.assignee_id, *one.waiter_ids, *one.taker_ids)}
    concerned |= {one for wait in waits for one in (wait.agent_id, wait.on_id)}
    records = await db.rows(
        _AGENTS,
        named=list(filter(None, concerned)),
        halted_after=halted_after,
        silent_before=now - limit,
        reasons=[reason for reason in InboxReason if reason != InboxReason.STALLED],
    )
    agents = {record["id"]: _read_agent(record) for record in records}
    waits = sorted((one for one in waits if one.agent_id in agents), key=lambda one: one.since)
    waits_on = defaultdict(list)
    for wait in waits:
        waits_on[wait.on_id].append(wait)
    return FleetState(now, limit, serving_since, agents, waits, waits_on, held_up)
