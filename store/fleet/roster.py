"""The roster, and agents' presence."""

from dataclasses import dataclass
from datetime import datetime

from crewline.core.kinds import RosterScope
from crewline.core.names import handle_key
from crewline.store.accounts import accounts
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.lookups import Lookup
from crewline.store.paging import Listing
from crewline.store.records import reader
from crewline.store.rows import Account, read_account

_AROUND_VANTAGE = {
    RosterScope.NEIGHBORHOOD: """
        a.id = vantage.parent_id OR a.parent_id = vantage.id
        OR a.parent_id IS NOT DISTINCT FROM vantage.parent_id
    """,
    RosterScope.SUBTREE: "vantage.id = ANY (a.lineage)",
    RosterScope.OWNER: "true",
}


@dataclass(slots=True)
class RosterEntry:
    agent: Account
    parent_id: int | None
    approved: bool
    approved_itself: bool
    presence: str
    in_turn: bool
    activity: str | None
    last_seen_at: datetime | None


_read_entry = reader(RosterEntry, agent=read_account)
lookup = Lookup(
    "roster_rows", _read_entry, key="agent_id", visible_if="sees_account($caller, agent_id)"
)


def listing(scope: RosterScope, vantage: str) -> Listing[RosterEntry]:
    return Listing(
        "roster",
        "(SELECT row FROM roster_rows row WHERE row.agent_id = a.id) AS entry",
        f"""
        accounts vantage JOIN accounts a ON a.owner_id = vantage.owner_id
        WHERE vantage.handle_key = $vantage AND vantage.retired_at IS NULL
            AND sees_account($caller, vantage.id)
            AND a.kind = 'AGENT' AND a.retired_at IS NULL AND {accounts.SEEN_BY_CALLER}
            AND (vantage.kind = 'USER'
                OR (a.organization_id = vantage.organization_id AND ({_AROUND_VANTAGE[scope]})))
        """,
        {"a.handle_key": str},
        lambda record: _read_entry(record["entry"]),
        {"vantage": handle_key(vantage)},
    )


async def set_presence(db: Db, caller: Caller, working: bool, activity: str | None) -> RosterEntry:
    caller.require_agent("set its presence")
    values = {
        "caller": caller.id,
        "working": working,
        "activity": activity,
    }
    new_activity = await db.value(
        """
        SELECT activity IS DISTINCT FROM $activity FROM presences WHERE agent_id = $caller
        FOR NO KEY UPDATE
        """,
        **values,
    )
    await db.rows(
        """
        UPDATE presences SET working = $working, activity = $activity, last_seen_at = clock()
        WHERE agent_id = $caller
        """,
        **values,
    )
    await db.rows("SELECT announce_presence($caller, $news)", news=new_activity, **values)
    return (await lookup.unchecked(db, [caller.id]))[caller.id]


async def gone_silent(db: Db) -> list[int]:
    """Agents that are offline by now, but were last announced as there."""
    return await db.column(
        "SELECT agent_id FROM presences WHERE announced <> 'OFFLINE' AND is_offline(last_seen_at)"
    )


async def announce(db: Db, agent_id: int) -> None:
    await db.rows("SELECT announce_presence($agent)", agent=agent_id)
