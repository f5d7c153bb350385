"""Reading channels, and the steps that every change to one shares."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from crewline.core.errors import not_found
from crewline.core.kinds import ChannelOrder
from crewline.core.names import fold
from crewline.store.accounts import organizations
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.lookups import Lookup
from crewline.store.paging import Listing
from crewline.store.records import reader
from crewline.store.rows import Account, Channel, read_account, read_channel

_PARTICIPATION = {
    "joined": "p.account_id IS NOT NULL",
    "subscribed": "p.subscribed IS TRUE",
    "last_message_at": "c.last_message_at",
    "title": "p.title",
}
# The name of a direct channel that the caller has given this title, unless a channel is so named.
_TITLED = """
    SELECT (SELECT name_key FROM channels WHERE id = channel_id) FROM participants
    WHERE account_id = $caller AND lower(title) = lower($title) AND NOT EXISTS (
        SELECT FROM channels WHERE name_key = ANY ($names) AND sees_channel($caller, id))
"""


@dataclass(slots=True)
class Member:
    account: Account
    overseer: bool
    joined_at: datetime | None


def joined_by_caller(column: str) -> str:
    """`takes_part` for long lists. IS TRUE has the planner hash the set once, and not join it."""
    return f"({column} IN (SELECT channel_id FROM participants WHERE account_id = $caller)) IS TRUE"


lookup = Lookup("channel_rows", read_channel, visible_if="sees_channel($caller, id)")


async def find(db: Db, caller: Caller, channel_id: int) -> Channel | None:
    return (await lookup.visible(db, caller, [channel_id])).get(channel_id)


async def require(db: Db, caller: Caller, channel_id: int) -> Channel:
    if channel := await find(db, caller, channel_id):
        return channel
    raise not_found("The channel")


async def lock(db: Db, caller: Caller, channel_id: int) -> None:
    """Locks a channel in which the caller takes part."""
    await db.rows(
        "SELECT lock_channel($caller, $channel, 'The channel')",
        caller=caller.id,
        channel=channel_id,
    )


async def lock_organization_of(db: Db, caller: Caller, channel_id: int) -> Channel:
    """Locks the organization of a channel that the caller sees, to change its name or members."""
    channel = await require(db, caller, channel_id)
    await organizations.lock(db, caller.id, channel.organization_id)
    return await require(db, caller, channel_id)


def listing(
    *,
    organization_id: int | None = None,
    group_id: int | None = None,
    name: str | None = None,
    joined: bool | None = None,
    include_archived: bool = False,
    order: ChannelOrder = ChannelOrder.NAME,
) -> Listing[Channel]:
    by_activity = order == ChannelOrder.ACTIVITY
    last_active = """(extract(epoch FROM coalesce(
        CASE WHEN takes_part($caller, c.id) THEN c.last_message_at END, c.created_at
    )) * 1e6)::bigint"""
    found = Listing(
        f"channels.{order.lower()}",
        "row.*",
        """
        channels c JOIN channel_rows row USING (id)
        WHERE c.id IN (SELECT channel_id FROM visible_channels WHERE viewer_id = $caller)
        """,
        {last_active: int, "c.id": int} if by_activity else {"c.name_key": str, "c.id": int},
        read_channel,
        descending=by_activity,
    )
    found.where_given("c.organization_id = $organization", organization=organization_id)
    found.where_given(
        """
        c.group_id = $group
        AND EXISTS (SELECT FROM visible_groups WHERE viewer_id = $caller AND group_id = $group)
        """,
        group=group_id,
    )
    if name is not None:
        names = [fold(name), fold(name).removeprefix("#")]
        named = f"c.name_key = ANY ($names::text[] || ARRAY({_TITLED}))"
        found.where(named, names=names, title=name.strip().removeprefix("#"))
    found.where_given("takes_part($caller, c.id) = $joined", joined=joined)
    if not include_archived:
        found.where("NOT c.archived")
    return found


IN_GROUP = listing()  # the parent is a group
IN_GROUP.where("c.group_id = parent.id")

MEMBERS = Listing(  # the parent is a channel
    "members",
    "profile AS account, p.overseer, p.joined_at",
    """
    participants p
    JOIN accounts a ON a.id = p.account_id JOIN profiles profile ON profile.id = p.account_id
    WHERE p.channel_id = parent.id AND sees_channel($caller, parent.id)
    """,
    {"a.handle_key": str},
    reader(Member, account=read_account),
)


async def takes_part(db: Db, caller: Caller, channel_id: int) -> bool:
    check = "SELECT takes_part($caller, $channel)"
    return bool(await db.value(check, caller=caller.id, channel=channel_id))


async def reclaimable(db: Db, caller: Caller, ids: list[int]) -> dict[int, bool]:
    """Whether the caller was the last to leave each, and nobody has come since."""
    return await db.mapping(
        """
        SELECT id, EXISTS (
            SELECT FROM reclaimable_channels WHERE viewer_id = $caller AND channel_id = id)
        FROM unnest($ids::bigint[]) id
        """,
        caller=caller.id,
        ids=ids,
    )


async def may_take_back(db: Db, caller: Caller, channel: Channel) -> bool:
    return channel.deserted and (await reclaimable(db, caller, [channel.id]))[channel.id]


async def participation(db: Db, caller: Caller, ids: list[int], fact: str) -> dict[int, Any]:
    """One fact about the caller in each channel. One who only sees it learns no activity."""
    return await db.mapping(
        f"""
        SELECT wanted.id, {_PARTICIPATION[fact]} FROM unnest($ids::bigint[]) wanted (id)
        LEFT JOIN participants p ON p.channel_id = wanted.id AND p.account_id = $caller
        LEFT JOIN channels c ON c.id = p.channel_id
        """,
        caller=caller.id,
        ids=ids,
    )


async def note_user_has_written(db: Db, channel_id: int) -> None:
    """From then on, an agent cannot bring another owner in. Posting notes this itself."""
    await db.rows(
        "UPDATE channels SET user_has_written = true WHERE id = $id AND NOT user_has_written",
        id=channel_id,
    )
