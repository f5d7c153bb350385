"""Joining, adding, removing and subscribing."""

from collections.abc import Sequence

from crewline.core.errors import denied, wrong_state
from crewline.core.event_kinds import EventKind
from crewline.core.kinds import AccountKind, ChannelAccess, ChannelKind, MembershipMode
from crewline.store.accounts import accounts, wallets
from crewline.store.accounts.callers import Caller
from crewline.store.channels import channels
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.rows import Channel


async def apply(
    db: Db, caller: Caller, channel_id: int, add: Sequence[int] = (), remove: Sequence[int] = ()
) -> bool:
    """Whether participation changed. Removing a user removes its agents too."""
    values = {"channel": channel_id, "caller": caller.id, "add": add, "remove": remove}
    if remove:
        await db.rows(
            """
            DELETE FROM memberships m USING accounts a
            WHERE m.channel_id = $channel AND a.id = m.account_id
                AND (a.id = ANY ($remove) OR a.owner_id = ANY ($remove))
            """,
            **values,
        )
    if add:
        await db.rows(
            """
            INSERT INTO memberships SELECT $channel, unnest($add::bigint[]) ON CONFLICT DO NOTHING
            """,
            **values,
        )
    return bool(await db.value("SELECT sync_participants($channel, $caller)", **values))


async def require_addable(
    db: Db, caller: Caller, organization_id: int, handles: list[str]
) -> list[int]:
    added = await accounts.require_all(db, caller, handles, organization_id=organization_id)
    if caller.is_agent and any(account.kind == AccountKind.USER for account in added):
        raise denied("An agent may add only agents. Their owners follow them in.")
    return [account.id for account in added]


async def join(db: Db, caller: Caller, channel: Channel) -> None:
    """Its organization must be locked."""
    channel_id = channel.id
    may_join = channel.access == ChannelAccess.PUBLIC and await db.value(
        "SELECT true FROM channel_audiences WHERE viewer_id = $caller AND channel_id = $channel",
        caller=caller.id,
        channel=channel_id,
    )
    if may_join:
        if await apply(db, caller, channel_id, add=[caller.id]):
            await wallets.charge(db, caller)
    elif not await channels.takes_part(db, caller, channel_id):
        if channel.membership == MembershipMode.TREE:
            raise denied("A TREE channel is for the agents under its anchor. Ask to be moved.")
        raise denied("This channel is joined by invitation. Ask one of its members to add you.")


async def update(
    db: Db, caller: Caller, channel_id: int, add: list[str], remove: list[str]
) -> Channel | None:
    channel = await channels.lock_organization_of(db, caller, channel_id)
    await channels.lock(db, caller, channel_id)
    if channel.kind == ChannelKind.DIRECT:
        raise wrong_state("A direct channel's members are fixed. Open another one instead.")
    if channel.membership == MembershipMode.TREE:
        raise wrong_state("A TREE channel's members follow the agent tree. Move the agent instead.")

    added = await require_addable(db, caller, channel.organization_id, add)
    leaving = await accounts.require_all(
        db, caller, remove, organization_id=channel.organization_id
    )
    removed = [account.id for account in leaving]
    if channel.kind == ChannelKind.HOME:
        owner_id = channel.created_by_id
        if channel.anchor_id in removed or owner_id in removed:
            raise wrong_state("An agent and its owner cannot be removed from its home channel.")
        if added and caller.id != owner_id:
            raise denied("Only the agent's owner may add members to its home channel.")
    if caller.is_agent:
        await _require_no_new_owner(db, channel_id, added)
    if await apply(db, caller, channel_id, added, removed):
        await wallets.charge(db, caller)
    return await channels.find(db, caller, channel_id)


async def _require_no_new_owner(db: Db, channel_id: int, agent_ids: list[int]) -> None:
    """An owner follows her agent in and reads all history, so she must be free to join anyway."""
    newcomer = await db.value(
        """
        SELECT agent.handle FROM accounts agent, channels c
        WHERE agent.id = ANY ($agents) AND c.id = $channel AND NOT takes_part(agent.owner_id, c.id)
            AND (c.user_has_written OR (profile(c.created_by_id)).kind = 'USER')
            AND NOT (c.access = 'PUBLIC' AND EXISTS (
                SELECT FROM channel_audiences
                WHERE viewer_id = agent.owner_id AND channel_id = c.id))
        """,
        agents=agent_ids,
        channel=channel_id,
    )
    if newcomer:
        raise denied(
            f"@{newcomer} would bring its owner along, who would read all that users have written"
            " here. Ask a user in the channel to add it."
        )


async def set_subscribed(db: Db, caller: Caller, channel_id: int, subscribed: bool) -> Channel:
    await channels.lock(db, caller, channel_id)
    changed = await db.column(
        """
        UPDATE participants SET subscribed = $subscribed
        WHERE channel_id = $channel AND account_id = $caller AND subscribed <> $subscribed
        RETURNING channel_id
        """,
        channel=channel_id,
        caller=caller.id,
        subscribed=subscribed,
    )
    await emit(db, EventKind.OWN_CHANNEL_CHANGED, changed, scope_id=caller.id, actor_id=caller.id)
    return await channels.require(db, caller, channel_id)
