"""The first user takes over the agents that were made before there was anyone to own them."""

from crewline.core.event_kinds import EventKind
from crewline.store.accounts.callers import Caller
from crewline.store.channels import direct_channels, group_changes
from crewline.store.database import Db
from crewline.store.events.log import emit
from crewline.store.rows import Account


async def take_over_agents(db: Db, admin: Caller, user: Account, organization_id: int) -> None:
    """Puts a new user in the bootstrap admin's place. The organization must be locked."""
    values = {"admin": admin.id, "user": user.id, "organization": organization_id}
    if not (admin.is_bootstrap_admin and await _is_first_person(db, admin, user)):
        return
    agents = await db.column(
        """
        UPDATE accounts SET owner_id = $user
        WHERE owner_id = $admin AND organization_id = $organization RETURNING id
        """,
        **values,
    )
    if not agents:
        return
    await db.rows(
        "UPDATE organization_members SET owner_id = $user WHERE account_id = ANY ($agents)",
        agents=agents,
        **values,
    )
    await emit(db, EventKind.ACCOUNT_CHANGED, agents, actor_id=admin.id)
    channels = await _move_channels(db, admin, user, organization_id)
    await _move_groups(db, admin, user, organization_id)
    # Before the admin leaves the channels, which would cancel the asks that name only it.
    await db.rows(
        """
        UPDATE asks SET to_ids = array_replace(to_ids, $admin, $user)
        WHERE channel_id = ANY ($channels) AND state = 'PENDING'
        """,
        channels=channels,
        **values,
    )
    await db.rows("SELECT sync_channels($channels, $admin)", channels=channels, **values)
    await db.rows(
        """
        UPDATE inbox_items SET account_id = $user
        WHERE account_id = $admin AND state = 'UNREAD' AND from_id = ANY ($agents)
        """,
        agents=agents,
        **values,
    )
    await db.rows("SELECT announce_inboxes(ARRAY[$admin, $user]::bigint[], $admin)", **values)


async def _is_first_person(db: Db, admin: Caller, user: Account) -> bool:
    """Someone who has worked as the admin is a person too, and keeps what is theirs."""
    await db.rows("SELECT FROM accounts WHERE id = $admin FOR NO KEY UPDATE", admin=admin.id)
    return not await db.value(
        """
        SELECT EXISTS (SELECT FROM accounts WHERE kind = 'USER' AND id NOT IN ($admin, $user))
            OR EXISTS (SELECT FROM accounts WHERE id = $admin AND password_hash IS NOT NULL)
            OR EXISTS (SELECT FROM messages WHERE author_id = $admin)
            OR EXISTS (SELECT FROM asks WHERE answered_by_id = $admin)
        """,
        admin=admin.id,
        user=user.id,
    )


async def _move_groups(db: Db, admin: Caller, user: Account, organization_id: int) -> None:
    await db.rows(
        "UPDATE channel_groups SET owner_id = $user WHERE organization_id = $organization",
        user=user.id,
        organization=organization_id,
    )
    await group_changes.follow_handle(db, admin, user.id)


async def _move_channels(db: Db, admin: Caller, user: Account, organization_id: int) -> list[int]:
    values = {"admin": admin.id, "user": user.id, "organization": organization_id}
    # The user's id is the newest, so it goes last in the sorted `direct_ids`.
    channels = await db.column(
        """
        UPDATE channels SET
            audience_owner_id = CASE WHEN audience_owner_id = $admin THEN $user::bigint END,
            created_by_id = CASE created_by_id WHEN $admin THEN $user ELSE created_by_id END,
            last_user_id = CASE WHEN last_user_id = $admin THEN $user::bigint END,
            direct_ids = CASE WHEN $admin = ANY (direct_ids)
                THEN array_remove(direct_ids, $admin) || $user::bigint ELSE direct_ids END
        WHERE organization_id = $organization RETURNING id
        """,
        **values,
    )
    await db.rows(
        """
        WITH dropped AS (
            DELETE FROM memberships WHERE account_id = $admin AND channel_id = ANY ($channels)
            RETURNING channel_id)
        INSERT INTO memberships SELECT channel_id, $user FROM dropped ON CONFLICT DO NOTHING
        """,
        channels=channels,
        **values,
    )
    await direct_channels.follow_handle(db, admin, user.id)
    return channels
