"""Creating, renaming and archiving channels."""

from dataclasses import dataclass

from crewline.core.errors import denied, taken
from crewline.core.event_kinds import EventKind
from crewline.core.kinds import (
    ChannelAccess,
    ChannelKind,
    GroupVisibility,
    MembershipMode,
)
from crewline.core.names import fold
from crewline.store.accounts import accounts, organizations, wallets
from crewline.store.accounts.callers import Caller
from crewline.store.channels import channels, groups, members
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.rows import Channel


@dataclass(kw_only=True, slots=True)
class NewChannel:
    organization_id: int
    name: str
    kind: ChannelKind
    access: ChannelAccess
    member_ids: list[int]
    display_name: str | None = None
    membership: MembershipMode = MembershipMode.EXPLICIT
    group_id: int | None = None
    anchor_id: int | None = None
    audience_owner_id: int | None = None
    agent_id: int | None = None
    direct_ids: list[int] | None = None
    created_by_id: int | None = None


async def insert(db: Db, caller: Caller, new: NewChannel) -> Channel:
    """The caller must hold the organization's lock, from `organizations.lock`."""
    channel_id = await db.value(
        """
        INSERT INTO channels (organization_id, name, name_key, display_name, kind, access,
            membership, group_id, anchor_id, audience_owner_id, agent_id, direct_ids,
            created_by_id, created_at)
        VALUES ($organization_id, $name, $name_key, $display_name, $kind, $access,
            $membership, $group_id, $anchor_id, $audience_owner_id, $agent_id, $direct_ids,
            $created_by_id, clock())
        RETURNING id
        """,
        name_key=fold(new.name),
        **{field: getattr(new, field) for field in new.__slots__},
    )
    await members.apply(db, caller, channel_id, add=new.member_ids)
    return (await channels.lookup.unchecked(db, [channel_id]))[channel_id]


async def create(
    db: Db,
    caller: Caller,
    *,
    name: str,
    display_name: str | None,
    access: ChannelAccess | None,
    group_id: int | None,
    group_ref: str | None,
    anchor: str | None,
    membership: MembershipMode,
    member_handles: list[str],
    organization_id: int | None,
) -> Channel:
    is_tree = membership == MembershipMode.TREE

    anchor_id = audience_owner_id = implied = None
    if group := await groups.named_parent(db, caller, group_id, group_ref, "group"):
        implied = group.organization_id
        audience_owner_id = group.owner_id if group.visibility == GroupVisibility.OWNER else None
    elif anchor is not None:
        agent, implied = await accounts.require_agent(db, caller, anchor)
        if agent.owner_id != caller.owner_id:
            raise denied("anchor must be an agent of your own owner set.")
        anchor_id, audience_owner_id = agent.id, caller.owner_id
    organization = await organizations.lock(db, caller.id, organization_id, implied)
    invited = await members.require_addable(db, caller, organization.id, member_handles)

    channel = await insert(
        db,
        caller,
        NewChannel(
            organization_id=organization.id,
            name=name,
            display_name=display_name,
            kind=ChannelKind.CHANNEL,
            access=access or (ChannelAccess.LISTED if implied else ChannelAccess.PRIVATE),
            membership=membership,
            member_ids=[] if is_tree else [caller.id, *invited],
            group_id=group.id if group else None,
            anchor_id=anchor_id,
            audience_owner_id=audience_owner_id,
            created_by_id=caller.id,
        ),
    )
    if is_tree and not await channels.takes_part(db, caller, channel.id):
        raise denied("You must take part in a TREE channel: anchor it on yourself or above you.")
    await _require_free_name(db, caller, channel)
    await wallets.charge(db, caller)
    return channel


async def update(
    db: Db,
    caller: Caller,
    channel_id: int,
    name: str | None,
    display_name: str | None,
    archived: bool | None,
) -> Channel:
    before = await channels.lock_organization_of(db, caller, channel_id)
    await channels.lock(db, caller, channel_id)
    caller.require_user("rename or archive a channel")
    name = name or before.name
    changed = await db.column(
        """
        UPDATE channels
        SET name = $name, name_key = $key, display_name = $display_name, archived = $archived
        WHERE id = $channel
            AND (name, display_name, archived) IS DISTINCT FROM ($name, $display_name, $archived)
        RETURNING id
        """,
        channel=channel_id,
        name=name,
        key=fold(name),
        display_name=before.display_name if display_name is None else display_name or None,
        archived=before.archived if archived is None else archived,
    )
    await emit(db, EventKind.CHANNEL_CHANGED, changed, actor_id=caller.id)
    channel = await channels.require(db, caller, channel_id)
    if channel.kind == ChannelKind.CHANNEL and fold(name) != fold(before.name):
        await _require_free_name(db, caller, channel)
    return channel


async def _require_free_name(db: Db, caller: Caller, channel: Channel) -> None:
    """Only channels that the caller sees count, so a clash reveals no private one."""
    clash = await db.value(
        """
        SELECT true FROM channels own JOIN channels other USING (name_key, organization_id, kind)
        WHERE own.id = $channel AND other.id <> own.id AND sees_channel($caller, other.id)
            AND (other.group_id, other.anchor_id) IS NOT DISTINCT FROM (own.group_id, own.anchor_id)
        """,
        channel=channel.id,
        caller=caller.id,
    )
    if clash:
        raise taken(f"A channel named {channel.name!r} is already there. Choose another name.")
