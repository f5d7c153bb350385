"""Reading the stalls that `stall_check` has found."""

from dataclasses import dataclass
from datetime import datetime

from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.records import reader
from crewline.store.rows import Account, read_account


@dataclass(slots=True)
class Stall:
    agent: Account
    id: int
    kind: str
    since: datetime
    description: str


_read_stall = reader(Stall, agent=read_account)
# An agent reads what it was told: the stall may since have spread to a channel that it is not in.
_VISIBLE = """
    SELECT profile(s.agent_id) AS agent, s.id, s.kind, s.since,
        CASE WHEN $caller::bigint = $owner::bigint THEN s.description ELSE told.notice END
            AS description
    FROM stalls s JOIN accounts a ON a.id = s.agent_id
    LEFT JOIN fleet_notices told ON told.stall_id = s.id AND told.recipient_id = $caller
    WHERE a.owner_id = $owner AND sees_account($caller, a.id)
        AND ($caller = $owner OR told.id IS NOT NULL)
"""


async def list_all(db: Db, caller: Caller) -> list[Stall]:
    """Oldest first. A user has those of her agents, and an agent those that it was told of."""
    ordered = f"{_VISIBLE} ORDER BY s.since, s.id"
    return list(map(_read_stall, await db.rows(ordered, caller=caller.id, owner=caller.owner_id)))


async def by_id(db: Db, caller: Caller, ids: list[int]) -> dict[int, Stall]:
    records = await db.rows(
        f"{_VISIBLE} AND s.id = ANY ($ids)", caller=caller.id, owner=caller.owner_id, ids=ids
    )
    return {record["id"]: _read_stall(record) for record in records}
