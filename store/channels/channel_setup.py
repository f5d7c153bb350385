"""Creating, renaming and archiving channels, and taking back deserted ones."""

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
    if group := await groups.lock_parent(db, caller, group_id, group_ref, "group"):
        implied = group.organization_id
        audience_owner_id = group.owner_id if group.visibility == GroupVisibility.OWNER else None
    elif anchor is not None:
        agent, implied = await accounts.require_agent(db, caller, anchor)
        if agent.owner_id != caller.owner_id:
            raise denied("anchor must be an agent of your own owner set.")
        anchor_id, audience_owner_id = agent.id, caller.owner_id
    organization = await organizations.lock(db, caller.id, organization_id, implied)
    if anchor is not None:  # it may have been retired while this waited for the lock
        await accounts.require(db, caller, anchor)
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
    await require_free_names(db, caller, [channel.id])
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
    if archived is False and await channels.may_take_back(db, caller, before):
        await members.apply(db, caller, channel_id, add=[caller.id])
    await channels.lock(db, caller, channel_id)
    caller.require_user("rename or archive a channel")
    if before.kind == ChannelKind.DIRECT:
        if before.deserted and archived is False:
            await db.rows("SELECT refuse_if_archived(true, $channel)", channel=channel_id)
        title = name if display_name is None and name != before.name else display_name
        if title is not None:
            await _set_own_title(db, caller, channel_id, title or None)
        name = display_name = None
    name = name or before.name
    changed = await db.column(
        """
        UPDATE channels SET name = $name, name_key = $key, display_name = $display_name,
            archived = $archived, deserted = deserted AND $archived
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
    if fold(name) != fold(before.name) or channel.deserted != before.deserted:
        await require_free_names(db, caller, [channel_id])
    return channel


async def join(db: Db, caller: Caller, channel_id: int) -> Channel:
    """The last to leave a channel takes it back. It stays archived if its name has been taken."""
    channel = await channels.lock_organization_of(db, caller, channel_id)
    if await channels.may_take_back(db, caller, channel):
        await members.apply(db, caller, channel_id, add=[caller.id])
        if not await _taken_name(db, caller, [channel_id]):
            await db.rows(
                """
                UPDATE channels SET archived = was_archived, deserted = false
                WHERE id = $channel AND deserted
                """,
                channel=channel_id,
            )
    else:
        await members.join(db, caller, channel)
    return await channels.require(db, caller, channel_id)


async def require_free_names(db: Db, caller: Caller, channel_ids: list[int]) -> None:
    if name := await _taken_name(db, caller, channel_ids):
        raise taken(f"A channel named {name!r} is already there. Choose another name.")


async def _taken_name(db: Db, caller: Caller, channel_ids: list[int]) -> str | None:
    """Only channels that the caller sees count, so a clash reveals no private one."""
    name: str | None = await db.value(
        """
        SELECT own.name
        FROM channels own JOIN channels other USING (name_key, organization_id, kind)
        WHERE own.id = ANY ($channels) AND own.kind = 'CHANNEL' AND other.id <> own.id
            AND NOT other.deserted AND sees_channel($caller, other.id)
            AND (other.group_id, other.anchor_id) IS NOT DISTINCT FROM (own.group_id, own.anchor_id)
        LIMIT 1
        """,
        channels=channel_ids,
        caller=caller.id,
    )
    return name


async def _set_own_title(db: Db, caller: Caller, channel_id: int, title: str | None) -> None:
    changed = await db.column(
        """
        UPDATE participants SET title = $title
        WHERE channel_id = $channel AND account_id = $caller AND title IS DISTINCT FROM $title
        RETURNING channel_id
        """,
        channel=channel_id,
        caller=caller.id,
        title=title,
    )
    await emit(db, EventKind.OWN_CHANNEL_CHANGED, changed, scope_id=caller.id, actor_id=caller.id)
