"""The lease that lets one program at a time handle an inbox, and requests to stop its turn."""

from dataclasses import dataclass

from crewline.core.errors import denied, wrong_state
from crewline.store.accounts import accounts
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.fleet import roster


@dataclass(slots=True)
class HostLease:
    seconds: int
    stop_requested_by: int | None


async def renew(db: Db, caller: Caller, host_id: str, machine: str, turn: str | None) -> HostLease:
    values = {
        "caller": caller.id,
        "id": host_id,
        "machine": machine,
        "turn": turn,
        "seconds": db.settings.host_lease_seconds,
    }
    before = await db.row("SELECT turn FROM hosts WHERE account_id = $caller FOR UPDATE", **values)
    renewed = await db.row(
        """
        INSERT INTO hosts AS held (account_id, id, machine, turn, turn_changed_at, expires_at)
        VALUES ($caller, $id, $machine, $turn, clock(),
            clock() + make_interval(secs => $seconds::integer))
        ON CONFLICT (account_id) DO UPDATE SET
            id = $id, machine = $machine, turn = $turn, expires_at = excluded.expires_at,
            turn_changed_at = CASE WHEN held.turn IS DISTINCT FROM $turn THEN clock()
                ELSE held.turn_changed_at END,
            stop_requested_by = CASE WHEN held.turn = $turn THEN held.stop_requested_by END
        WHERE held.id = $id OR held.expires_at <= clock()
        RETURNING stop_requested_by
        """,
        **values,
    )
    if renewed is None:
        other = await db.value("SELECT machine FROM hosts WHERE account_id = $caller", **values)
        raise wrong_state(
            f"Another `crewline run` or `listen`, on {other}, handles the inbox of"
            f" @{caller.handle}. It is free once that one stops, or has been silent for"
            f" {values['seconds']} s."
        )
    if values["turn"] != (before["turn"] if before else None):
        await _show_turn(db, caller, has_begun=values["turn"] is not None)
    return HostLease(db.settings.host_lease_seconds, renewed["stop_requested_by"])


async def release(db: Db, caller: Caller, host_id: str) -> bool:
    released = await db.row(
        "DELETE FROM hosts WHERE account_id = $caller AND id = $id RETURNING turn",
        caller=caller.id,
        id=host_id,
    )
    if released and released["turn"]:
        await _show_turn(db, caller, has_begun=False)
    return released is not None


async def request_stop(db: Db, caller: Caller, handle: str) -> roster.RosterEntry:
    agent = await accounts.require(db, caller, handle)
    values = {"agent": agent.id, "caller": caller.id}
    is_above = await db.value(
        """
        SELECT kind = 'AGENT' AND id <> $caller AND (owner_id = $caller OR $caller = ANY (lineage))
        FROM accounts WHERE id = $agent
        """,
        **values,
    )
    if not is_above:
        raise denied("Only its owner, or an agent above it, may stop an agent's turn.")
    if not await db.column(
        """
        UPDATE hosts SET stop_requested_by = coalesce(stop_requested_by, $caller)
        WHERE account_id = $agent AND turn IS NOT NULL AND expires_at > clock() RETURNING true
        """,
        **values,
    ):
        raise wrong_state(
            f"@{agent.handle} is not in a turn under `crewline run` or `listen`, so nothing was"
            " stopped. Pausing it shuts it out of Crewline."
        )
    await db.rows("SELECT emit_turn_stop_requested($agent::bigint, $agent, $caller)", **values)
    return (await roster.lookup.unchecked(db, [agent.id]))[agent.id]


async def _show_turn(db: Db, caller: Caller, has_begun: bool) -> None:
    if caller.is_agent:
        await db.rows(
            """
            UPDATE presences SET working = $working, activity = NULL, last_seen_at = clock()
            WHERE agent_id = $caller
            """,
            caller=caller.id,
            working=has_begun,
        )
        await db.rows("SELECT announce_presence($caller, true)", caller=caller.id)
