"""Hides again, in the restored tables, the groups and channels hidden in the replaced ones."""

from crewline.core.errors import Refusal
from crewline.core.event_kinds import EventKind
from crewline.core.kinds import GroupVisibility
from crewline.server.backups.access import Access
from crewline.store.accounts.callers import Caller
from crewline.store.channels import group_changes
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.records import reader

_HIDDEN_SINCE = """
    SELECT id FROM channel_groups g JOIN crewline_replaced.channel_groups replaced USING (id)
    WHERE id = ANY ($changed) AND (g.visibility, replaced.visibility) = ('SHARED', 'OWNER')
"""


async def keep(db: Db, changed: list[int]) -> list[Access]:
    """Returns the channels that it has made private."""
    parents_first = f"{_HIDDEN_SINCE} ORDER BY cardinality(g.path_key), id"
    for group_id in await db.column(parents_first, changed=changed):
        await _hide(db, group_id)
    return await _close_channels(db, changed)


async def _hide(db: Db, group_id: int) -> None:
    """As its owner would. The backup may have it hold another user's group, which forbids that."""
    owner = await db.row(
        """
        SELECT a.id, handle, kind, a.owner_id, paused
        FROM channel_groups g JOIN accounts a ON a.id = g.owner_id
        WHERE g.id = $group AND g.visibility = 'SHARED'
        """,
        group=group_id,
    )
    if owner is None:  # it went with a group above it
        return
    await db.rows("SAVEPOINT hiding")
    try:
        await group_changes.update(
            db,
            Caller(**owner),
            group_id,
            name=None,
            parent_id=None,
            to_top=True,
            visibility=GroupVisibility.OWNER,
        )
    except Refusal:
        await db.rows("ROLLBACK TO hiding")


async def _close_channels(db: Db, changed: list[int]) -> list[Access]:
    """Those made private since, and those hidden by a group that is not there to hide them now."""
    records = await db.rows(
        f"""
        UPDATE channels c SET access = 'PRIVATE'
        FROM crewline_replaced.channels replaced, organizations o
        WHERE (replaced.id, replaced.created_at) = (c.id, c.created_at) AND c.id = ANY ($changed)
            AND o.id = c.organization_id AND c.access <> 'PRIVATE'
            AND (replaced.access = 'PRIVATE'
                OR c.audience_owner_id IS NULL AND replaced.audience_owner_id IS NOT NULL AND (
                    c.group_id IN ({_HIDDEN_SINCE})
                    OR c.group_id NOT IN (SELECT id FROM crewline_replaced.channel_groups)))
        RETURNING o.name AS holder, 'LISTING' AS kind, c.id::text AS id,
            'listing of channel ' || c.id AS description
        """,
        changed=changed,
    )
    closed = list(map(reader(Access), records))
    await emit(db, EventKind.CHANNEL_CHANGED, [int(one.id) for one in closed], actor_id=None)
    return closed
